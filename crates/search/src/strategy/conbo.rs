//! Conjunctive Bayesian optimisation in its large-scale form, conBO-LS, which its authors entered in ARCH-COMP
//! (Khandait et al., ARCH-COMP 2025 falsification report, EPiC Series in Computing 108).
//!
//! Each conjunct of each requirement has its own Gaussian process, so that no conjunct masks another. A
//! classifier selects the few conjuncts that most often have the minimum robustness. The next input maximises
//! the expected improvement of the minimum of two conjuncts, summed over all pairs and weighted by each pair's
//! probability of improvement.

use std::ops::Range;

use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use super::random::{LatinHypercube, sample_uniform};
use super::{Options, Rng, Round, Strategy, options};
use crate::solve::{maximize_acquisition, sample_uniform_batch};
use crate::surrogate::{
    ActiveVariables, Encoder, GaussianProcess, GridFormula, Kernel, Normal, NormalGradient, TrainingSet,
};
use falsum_core::history::{History, Sample};
use falsum_core::signal::Trace;
use falsum_stl::error::Result;
use falsum_stl::expr::LANE_COUNT;
use falsum_stl::stl::{Formula, Verdict};

/// A requirement with more conjuncts than this is modelled as one conjunct.
const MAX_CONJUNCTS: usize = 256;

/// The nearest-neighbour classifier uses this many of the newest samples.
const CLASSIFIER_SAMPLE_COUNT: usize = 48;
/// The number of uniform points at which the classifier is evaluated.
const CLASSIFIER_QUERY_COUNT: usize = 48;
/// Added to each selection weight, so that the weights never sum to 0.
const MIN_SELECTION_WEIGHT: f64 = 1e-9;

/// The number of SIMD batches of uniform points over which a probability of improvement is summed.
const IMPROVEMENT_BATCH_COUNT: usize = 3;
/// Added to each summed probability of improvement, so that no pair of conjuncts has weight 0.
const MIN_IMPROVEMENT_WEIGHT: f64 = 1e-12;

/// A fit tries `KERNEL_TUNING_BUDGET / sample_count` kernel variations, up to `MAX_KERNEL_VARIATIONS`: with more
/// samples, a fit costs more and the best kernel changes less.
const KERNEL_TUNING_BUDGET: usize = 240;
const MAX_KERNEL_VARIATIONS: usize = 8;
/// If `sample_count` is a multiple of this, a fit tries at least one kernel variation.
const KERNEL_TUNING_PERIOD: usize = 3;

#[derive(Serialize, Deserialize)]
struct ConboOptions {
    /// The number of samples in the initial Latin hypercube.
    #[serde(rename = "initial")]
    initial_sample_count: usize,
    /// The number of conjuncts that are modelled in one round.
    #[serde(rename = "top")]
    selected_conjunct_count: usize,
    /// The total selection weight of the conjuncts that the classifier votes for. The others share the rest.
    #[serde(rename = "bias")]
    classifier_weight: f64,
}

const DEFAULT_OPTIONS: ConboOptions =
    ConboOptions { initial_sample_count: 12, selected_conjunct_count: 3, classifier_weight: 0.8 };

struct Conbo {
    options: ConboOptions,
    initial_design: LatinHypercube,
    conjuncts: Vec<Conjunct>,
    /// For each requirement, whether a sample violates it.
    is_falsified: Vec<bool>,
}

struct Conjunct {
    requirement_index: usize,
    formula: Formula,
    active_variables: ActiveVariables,
    kernel: Kernel,
    /// One value for each sample. It is infinite if the simulation failed or the conjunct is undefined.
    robustness: Vec<f64>,
}

/// The Gaussian process of one conjunct, and the sample with that conjunct's lowest robustness.
struct ConjunctFit<'a> {
    process: GaussianProcess,
    incumbent: &'a [f64],
}

pub(super) fn create_strategy(overrides: &Options, history: &History) -> Result<Box<dyn Strategy>> {
    let options = options::apply_overrides(DEFAULT_OPTIONS, overrides)?;
    options::check_range("initial", options.initial_sample_count, 2, 10_000)?;
    options::check_range("top", options.selected_conjunct_count, 1, 16)?;
    options::check_range("bias", options.classifier_weight, 0.0, 1.0)?;
    Ok(Box::new(Conbo {
        initial_design: LatinHypercube::new(history.task.space.dimension(), options.initial_sample_count),
        conjuncts: split_requirements(history),
        is_falsified: vec![false; history.task.requirements.len()],
        options,
    }))
}

fn split_requirements(history: &History) -> Vec<Conjunct> {
    let encoder = Encoder::new(history);
    let mut conjuncts = Vec::new();
    for (requirement_index, requirement) in history.task.requirements.iter().enumerate() {
        let mut nodes = requirement.find_conjuncts();
        if nodes.len() > MAX_CONJUNCTS {
            nodes = vec![requirement.root()];
        }
        for node in nodes {
            let formula = requirement.with_root(node);
            let active_variables =
                ActiveVariables::new(&history.task.space, &encoder, &GridFormula::new(history, &formula));
            let kernel = Kernel::new(&active_variables);
            let robustness = Vec::new();
            conjuncts.push(Conjunct { requirement_index, formula, active_variables, kernel, robustness });
        }
    }
    conjuncts
}

impl Strategy for Conbo {
    fn observe(&mut self, history: &History, trace: Option<&Trace>) {
        for conjunct in &mut self.conjuncts {
            if let Some(trace) = trace
                && let Ok(evaluation) = conjunct.formula.judge(trace)
            {
                conjunct.robustness.push(history.compute_objective(&conjunct.formula, trace, evaluation));
                self.is_falsified[conjunct.requirement_index] |= evaluation.verdict == Verdict::Violated;
            } else {
                conjunct.robustness.push(f64::INFINITY);
            }
        }
    }

    fn propose(&mut self, round: &mut Round) -> Vec<f64> {
        if round.history.samples.len() + round.pending.len() < self.options.initial_sample_count {
            return self.initial_design.sample_point(&mut round.rng);
        }
        let selected_indices = self.select_conjuncts(round).into_iter();
        let mut fits: Vec<ConjunctFit> =
            selected_indices.filter_map(|index| self.conjuncts[index].fit_process(round)).collect();
        fits.sort_by(|lhs, rhs| lhs.process.min_value.total_cmp(&rhs.process.min_value));
        let Some(&ConjunctFit { incumbent, .. }) = fits.first() else {
            return sample_uniform(round.history.task.space.dimension(), &mut round.rng);
        };
        let processes: Vec<GaussianProcess> = fits.into_iter().map(|fit| fit.process).collect();
        maximize_joint_improvement(&processes, incumbent, &mut round.rng)
    }
}

impl Conjunct {
    fn fit_process<'a>(&mut self, round: &mut Round<'a>) -> Option<ConjunctFit<'a>> {
        let samples = &round.history.samples;
        let points = samples.iter().map(|sample| &sample.decisions[..]);
        let training_set = TrainingSet {
            samples: points.zip(self.robustness.iter().copied()).collect(),
            pending: round.pending,
        };
        let sample_count = self.robustness.len();
        let incumbent_index = find_argmin(0..sample_count, |index| self.robustness[index])?;
        let min_variation_count = usize::from(sample_count.is_multiple_of(KERNEL_TUNING_PERIOD));
        let variation_count =
            (KERNEL_TUNING_BUDGET / sample_count).clamp(min_variation_count, MAX_KERNEL_VARIATIONS);
        let rng = &mut round.rng;
        let process = GaussianProcess::fit(
            &training_set,
            &self.active_variables,
            &mut self.kernel,
            variation_count,
            rng,
        )?;
        Some(ConjunctFit { process, incumbent: &samples[incumbent_index].decisions })
    }

    /// Returns the largest finite absolute robustness of the samples in `sample_range`. It is positive.
    fn compute_scale(&self, sample_range: Range<usize>) -> f64 {
        let finite_values = self.robustness[sample_range].iter().filter(|value| value.is_finite());
        finite_values.map(|value| value.abs()).fold(f64::MIN_POSITIVE, f64::max)
    }
}

impl Conbo {
    /// Returns the indices of the conjuncts to model. At least one belongs to the target requirement.
    fn select_conjuncts(&self, round: &mut Round) -> Vec<usize> {
        let is_target = |index: usize| self.conjuncts[index].requirement_index == round.requirement;
        let eligible_indices: Vec<usize> = (0..self.conjuncts.len())
            .filter(|&index| is_target(index) || !self.is_falsified[self.conjuncts[index].requirement_index])
            .collect();
        if eligible_indices.len() <= self.options.selected_conjunct_count {
            return eligible_indices;
        }
        let vote_counts = self.count_votes(&eligible_indices, &round.history.samples, &mut round.rng);
        let weights = self.compute_selection_weights(&vote_counts);
        let mut candidates: Vec<(usize, f64)> = eligible_indices.into_iter().zip(weights).collect();
        let mut selected_indices = Vec::new();
        while selected_indices.len() < self.options.selected_conjunct_count {
            let selection = candidates.choose_weighted(&mut round.rng, |&(index, weight)| {
                if selected_indices.is_empty() && !is_target(index) { 0.0 } else { weight }
            });
            let &(selected_index, _) = selection.expect("a candidate has a positive weight");
            candidates.retain(|&(index, _)| index != selected_index);
            selected_indices.push(selected_index);
        }
        selected_indices
    }

    fn compute_selection_weights(&self, vote_counts: &[usize]) -> Vec<f64> {
        let classifier_weight = self.options.classifier_weight;
        let unvoted_count = vote_counts.iter().filter(|&&vote_count| vote_count == 0).count();
        let weights = vote_counts.iter().map(|&vote_count| match vote_count {
            0 => (1.0 - classifier_weight) / unvoted_count as f64,
            _ => classifier_weight * vote_count as f64 / CLASSIFIER_QUERY_COUNT as f64,
        });
        weights.map(|weight| weight + MIN_SELECTION_WEIGHT).collect()
    }

    /// For each of `conjunct_indices`, counts the uniform points whose nearest sample has its minimum normalised
    /// robustness in that conjunct.
    fn count_votes(&self, conjunct_indices: &[usize], samples: &[Sample], rng: &mut Rng) -> Vec<usize> {
        let conjuncts: Vec<&Conjunct> =
            conjunct_indices.iter().map(|&index| &self.conjuncts[index]).collect();
        let recent_range = samples.len().saturating_sub(CLASSIFIER_SAMPLE_COUNT)..samples.len();
        let scales: Vec<f64> =
            conjuncts.iter().map(|conjunct| conjunct.compute_scale(recent_range.clone())).collect();
        let mut vote_counts = vec![0; conjuncts.len()];
        let Some(first_sample) = samples.first() else { return vote_counts };
        for _ in 0..CLASSIFIER_QUERY_COUNT {
            let point = sample_uniform(first_sample.decisions.len(), rng);
            let nearest_index = find_argmin(recent_range.clone(), |sample_index| {
                compute_squared_distance(&samples[sample_index].decisions, &point)
            })
            .expect("`samples` is not empty");
            let voted_index =
                find_argmin(0..conjuncts.len(), |i| conjuncts[i].robustness[nearest_index] / scales[i])
                    .expect("`conjunct_indices` is not empty");
            vote_counts[voted_index] += 1;
        }
        vote_counts
    }
}

fn compute_squared_distance(lhs: &[f64], rhs: &[f64]) -> f64 {
    lhs.iter().zip(rhs).map(|(lhs, rhs)| (lhs - rhs).powi(2)).sum()
}

/// Returns the first of `indices` with the minimum `key`.
fn find_argmin(indices: Range<usize>, key: impl Fn(usize) -> f64) -> Option<usize> {
    let keyed_indices = indices.map(|index| (index, key(index)));
    keyed_indices.min_by(|(_, lhs), (_, rhs)| lhs.total_cmp(rhs)).map(|(index, _)| index)
}

/// Returns the point that maximises the acquisition function. `processes[0]` has the lowest training value,
/// which it takes at `incumbent`.
fn maximize_joint_improvement(processes: &[GaussianProcess], incumbent: &[f64], rng: &mut Rng) -> Vec<f64> {
    let threshold = processes[0].min_value;
    let weights = estimate_improvement_weights(processes, threshold, incumbent.len(), rng);
    let acquisition = |posteriors: &[Normal], gradients: &mut [NormalGradient]| {
        evaluate_acquisition(posteriors, &weights, threshold, gradients)
    };
    maximize_acquisition(processes, incumbent, acquisition, rng).decisions
}

/// For each process, returns a weight proportional to its probability of a value below `threshold` at a
/// uniform point.
fn estimate_improvement_weights(
    processes: &[GaussianProcess],
    threshold: f64,
    dimension: usize,
    rng: &mut Rng,
) -> Vec<f64> {
    let mut weights = vec![MIN_IMPROVEMENT_WEIGHT; processes.len()];
    // With at most one pair, the weights do not affect the maximiser.
    if processes.len() <= 2 {
        return weights;
    }
    for _ in 0..IMPROVEMENT_BATCH_COUNT {
        let points = sample_uniform_batch(dimension, rng);
        for (weight, process) in weights.iter_mut().zip(processes) {
            let posterior = process.predict(&points);
            *weight +=
                (0..LANE_COUNT).map(|lane| posterior.get_lane(lane).compute_cdf(threshold)).sum::<f64>();
        }
    }
    weights
}

/// Returns the weighted sum of the joint expected improvements of all pairs of `posteriors`, or the expected
/// improvement of the only one. Adds its derivatives to `gradients`, which must be zero.
fn evaluate_acquisition(
    posteriors: &[Normal],
    weights: &[f64],
    threshold: f64,
    gradients: &mut [NormalGradient],
) -> f64 {
    if let [posterior] = posteriors {
        let (improvement, gradient) = posterior.compute_expected_improvement(threshold);
        gradients[0] = gradient;
        return improvement;
    }
    let mut total = 0.0;
    for i in 0..posteriors.len() {
        for j in 0..i {
            let (improvement, pair_gradients) =
                Normal::compute_joint_improvement([posteriors[i], posteriors[j]], threshold);
            let pair_weight = weights[i] + weights[j];
            total += pair_weight * improvement;
            for (index, [by_mean, by_deviation]) in [i, j].into_iter().zip(pair_gradients) {
                gradients[index][0] += pair_weight * by_mean;
                gradients[index][1] += pair_weight * by_deviation;
            }
        }
    }
    total
}
