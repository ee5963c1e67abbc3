//! The probability of a rare violation, by importance sampling.
//!
//! De Boer, Kroese, Mannor and Rubinstein, "A tutorial on the cross-entropy method", Annals of Operations
//! Research 134, 2005. Each level shifts the proposal distribution towards the elite, the tenth of the simulations
//! with the lowest robustness, until a tenth violate. The estimate comes from new simulations, each weighted by its
//! likelihood ratio.

use std::ops::Range;

use super::confidence_sequence::ConfidenceSequence;
use super::measurement::{ProbabilityMeasurement, VerdictCounts, ViolatingInput};
use super::mixture::NormalMixture;
use super::monte_carlo::count_violations;
use super::numerics::compute_critical_value;
use super::proposal::{MAX_VARIATES, ProposalDistribution};
use super::sampling::{InputDistribution, SeedStream};
use super::stopping_rule::StoppingRule;
use crate::engine::{SampleEvaluation, Sampler};
use crate::error::{Error, Result};
use crate::statistics::{QuantileMethod, compute_quantile};
use crate::stl::Verdict;

/// A level has this many simulations for each variate and at least `MIN_BATCH_SIZE`, but at most the budget over
/// `LEVEL_BUDGET_DIVISOR`.
const SIMULATIONS_PER_VARIATE: usize = 100;
const LEVEL_BUDGET_DIVISOR: usize = 10;

/// A batch of the final estimate is the simulation count so far over the divisor, within the limits.
const BATCH_SIZE_DIVISOR: usize = 8;
const MIN_BATCH_SIZE: usize = 1_000;
const MAX_BATCH_SIZE: usize = 1 << 16;

const ELITE_FRACTION: f64 = 0.1;
const MIN_ELITE_SIZE: usize = 10;

/// Fitting ends after this many consecutive levels that are not lower than an earlier one.
const MAX_STALLED_LEVELS: usize = 3;

/// Fitting also ends if the remaining budget is less than this many levels.
const MIN_REMAINING_LEVELS: usize = 3;

/// The normal approximation is not used with fewer violations.
const MIN_VIOLATIONS: usize = 100;

/// The prior mean of the confidence sequence for the unweighted simulations of the first level.
const FALLBACK_PRIOR_MEAN: f64 = 1e-3;

/// It separates the streams of the levels from those of a search for the choices.
const FIRST_ROUND_INDEX: usize = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub(crate) struct RareEventOptions {
    /// The requested half-width, as a fraction of the estimate.
    pub relative_error: f64,
    pub alpha: f64,
    pub budget: usize,
    pub seed: u64,
}

#[derive(Debug, thiserror::Error)]
enum RareEventError {
    #[error(
        "importance sampling has no distribution to shift: this simulator derives its own noise from the seed, and \
         no input or parameter is sampled without constraints. Pass the noise in as inputs or parameters"
    )]
    NothingToShift,
    #[error(
        "a simulation draws {variate_count} random numbers; the limit for a rare event is {MAX_VARIATES}"
    )]
    TooManyVariates { variate_count: usize },
}

impl From<RareEventError> for Error {
    fn from(error: RareEventError) -> Self {
        Self::Argument(error.to_string())
    }
}

/// Measures the requirement at `requirement_index`.
pub(crate) fn measure_rare_event(
    sampler: &mut Sampler,
    requirement_index: usize,
    inputs: &InputDistribution,
    options: RareEventOptions,
) -> Result<ProbabilityMeasurement> {
    let space = &sampler.task.space;
    let can_shift_decisions = matches!(inputs, InputDistribution::Uniform) && !space.is_constrained();
    let decision_count = if can_shift_decisions { space.dimension() } else { 0 };
    if decision_count == 0 && !sampler.can_shift_noise() {
        return Err(RareEventError::NothingToShift.into());
    }
    let stream = SeedStream::for_search(options.seed, FIRST_ROUND_INDEX);
    let mut estimator = RareEventEstimator {
        max_simulation_count: sampler.simulation_count().saturating_add(options.budget),
        sampler,
        requirement_index,
        options,
        proposal: ProposalDistribution {
            space,
            inputs,
            decision_count,
            mixture: NormalMixture::standard(),
            stream,
        },
        first_violation: None,
    };
    let measurement = estimator.measure_probability()?;
    Ok(ProbabilityMeasurement { first_violation: estimator.first_violation, ..measurement })
}

struct RareEventEstimator<'a, 'task> {
    sampler: &'a mut Sampler<'task>,
    requirement_index: usize,
    options: RareEventOptions,
    /// The simulation count of `sampler` at which the budget is used up.
    max_simulation_count: usize,
    proposal: ProposalDistribution<'a>,
    /// Only a simulation whose noise was not shifted can be reproduced from its seed and input.
    first_violation: Option<ViolatingInput>,
}

impl RareEventEstimator<'_, '_> {
    fn get_remaining_budget(&self) -> usize {
        self.max_simulation_count - self.sampler.simulation_count()
    }

    /// Simulates the `indices` of the current proposal distribution.
    fn simulate_range(&mut self, indices: Range<usize>) -> Result<Vec<SampleEvaluation>> {
        let evaluations = self.sampler.sample_range(indices.clone(), &[self.requirement_index], |index| {
            Ok(self.proposal.generate_sample(index)?.into_request())
        })?;
        if self.first_violation.is_none()
            && let Some(offset) =
                evaluations.iter().position(|evaluation| evaluation.verdict == Verdict::Violated)
        {
            let sample = self.proposal.generate_sample(indices.start + offset)?;
            self.first_violation = sample.noise_means.is_empty().then(|| sample.input.into());
        }
        Ok(evaluations)
    }

    fn measure_probability(&mut self) -> Result<ProbabilityMeasurement> {
        let max_level_size = self.options.budget / LEVEL_BUDGET_DIVISOR;
        let mut evaluations = self.simulate_range(0..MIN_BATCH_SIZE.min(max_level_size))?;
        let noise_variate_count =
            evaluations.iter().map(|evaluation| evaluation.variate_count as usize).max();
        let variate_count = self.proposal.decision_count + noise_variate_count.unwrap_or(0);
        if variate_count > MAX_VARIATES {
            return Err(RareEventError::TooManyVariates { variate_count }.into());
        }
        let violated_fraction = VerdictCounts::from_evaluations(&evaluations).compute_violated_fraction();
        if let Some(fraction) = violated_fraction.filter(|&fraction| fraction > ELITE_FRACTION) {
            return self.measure_frequent_event(fraction);
        }
        let level_size = (SIMULATIONS_PER_VARIATE * variate_count).max(MIN_BATCH_SIZE).min(max_level_size);
        evaluations.extend(self.simulate_range(evaluations.len()..level_size)?);
        let fallback = measure_unweighted(&evaluations, self.options.alpha);
        if !self.fit_proposal(evaluations, level_size)? {
            return Ok(fallback);
        }
        Ok(self.measure_weighted(level_size)?.unwrap_or(fallback))
    }

    /// Uses plain Monte Carlo, with the requested precision for a probability of half the `violated_fraction`.
    fn measure_frequent_event(&mut self, violated_fraction: f64) -> Result<ProbabilityMeasurement> {
        let RareEventOptions { relative_error, alpha, seed, .. } = self.options;
        let half_width = relative_error * violated_fraction / 2.0;
        let rule = StoppingRule::new(half_width, alpha, None, self.get_remaining_budget());
        Ok(count_violations(self.sampler, &[self.requirement_index], self.proposal.inputs, &rule, seed)?
            .remove(0))
    }

    /// Fits the proposal distribution level by level, from the `evaluations` of the first level. Returns `false` if
    /// an elite is too small or sampling has stopped.
    fn fit_proposal(&mut self, mut evaluations: Vec<SampleEvaluation>, level_size: usize) -> Result<bool> {
        let mut min_threshold = f64::INFINITY;
        let mut stalled_level_count = 0;
        for round_index in FIRST_ROUND_INDEX + 1.. {
            let elite = Elite::select(&evaluations);
            if elite.threshold < min_threshold {
                min_threshold = elite.threshold;
                stalled_level_count = 0;
            } else {
                stalled_level_count += 1;
            }
            if elite.indices.len() < MIN_ELITE_SIZE || self.sampler.stop_reason.is_some() {
                return Ok(false);
            }
            let points = elite
                .indices
                .iter()
                .map(|&index| self.proposal.regenerate_variates(index, &evaluations[index]));
            let points = points.collect::<Result<Vec<_>>>()?;
            self.proposal.stream = SeedStream::for_search(self.options.seed, round_index);
            // No simulation has this index.
            let (_, mut rng) = self.proposal.stream.derive_randomness(usize::MAX);
            self.proposal.mixture = self.proposal.mixture.fit_conditional(&points, &mut rng);
            if elite.threshold == f64::NEG_INFINITY
                || stalled_level_count == MAX_STALLED_LEVELS
                || self.get_remaining_budget() < MIN_REMAINING_LEVELS * level_size
            {
                break;
            }
            evaluations = self.simulate_range(0..level_size)?;
        }
        Ok(true)
    }

    /// Samples until the interval is precise or sampling must end. Returns `None` if there are too few violations at
    /// that point, or after `level_size` simulations.
    fn measure_weighted(&mut self, level_size: usize) -> Result<Option<ProbabilityMeasurement>> {
        let RareEventOptions { relative_error, alpha, seed, .. } = self.options;
        self.proposal.stream = SeedStream::for_measurement(seed, 1);
        let mut counts = VerdictCounts::default();
        let mut violated_sums = WeightSums::default();
        let mut unsatisfied_sums = WeightSums::default();
        loop {
            let batch_size = (counts.total / BATCH_SIZE_DIVISOR).clamp(MIN_BATCH_SIZE, MAX_BATCH_SIZE);
            let batch_end = counts.total + batch_size.min(self.get_remaining_budget());
            for evaluation in self.simulate_range(counts.total..batch_end)? {
                if evaluation.verdict != Verdict::Satisfied {
                    let weight = self.proposal.compute_weight(counts.total, &evaluation)?;
                    unsatisfied_sums.add_weight(weight);
                    if evaluation.verdict == Verdict::Violated {
                        violated_sums.add_weight(weight);
                    }
                }
                counts.add_verdict(evaluation.verdict);
            }

            let must_end = self.sampler.stop_reason.is_some() || self.get_remaining_budget() == 0;
            if counts.violated < MIN_VIOLATIONS {
                if must_end || counts.total >= level_size {
                    return Ok(None);
                }
                continue;
            }
            let lower = violated_sums.estimate_mean(counts.total, alpha);
            if must_end || lower.half_width <= relative_error * lower.mean {
                let upper = unsatisfied_sums.estimate_mean(counts.total, alpha);
                let interval = [lower.mean - lower.half_width, upper.mean + upper.half_width];
                let width = (upper.mean - lower.mean) + (lower.half_width + upper.half_width);
                return Ok(Some(ProbabilityMeasurement {
                    interval: interval.map(|bound| bound.clamp(0.0, 1.0)),
                    estimate: Some(lower.mean.min(1.0)),
                    counts,
                    is_exact: false,
                    is_precise: width <= 2.0 * relative_error * lower.mean,
                    first_violation: None,
                }));
            }
        }
    }
}

/// The simulations of a level that have the lowest robustness.
struct Elite {
    /// The quantile of robustness at `ELITE_FRACTION`, where a violation counts as negative infinity.
    threshold: f64,
    indices: Vec<usize>,
}

impl Elite {
    fn select(evaluations: &[SampleEvaluation]) -> Self {
        let scores = evaluations.iter().map(|evaluation| match evaluation.verdict {
            Verdict::Violated => f64::NEG_INFINITY,
            _ => evaluation.robustness,
        });
        let threshold =
            compute_quantile(scores.clone(), ELITE_FRACTION, QuantileMethod::Upper).unwrap_or(f64::INFINITY);
        // Scores at a finite threshold are excluded, as it may be a plateau that contains nearly all.
        let elite = scores.enumerate().filter(|&(_, score)| score < threshold.max(f64::MIN));
        Self { threshold, indices: elite.map(|(index, _)| index).collect() }
    }
}

/// The likelihood ratios of the simulations in an event.
#[derive(Default)]
struct WeightSums {
    sum: f64,
    squared_sum: f64,
}

/// A confidence interval from the normal approximation.
struct MeanEstimate {
    mean: f64,
    half_width: f64,
}

impl WeightSums {
    fn add_weight(&mut self, weight: f64) {
        self.sum += weight;
        self.squared_sum += weight * weight;
    }

    fn estimate_mean(&self, simulation_count: usize, alpha: f64) -> MeanEstimate {
        let count = simulation_count as f64;
        let variance = (self.squared_sum - self.sum * self.sum / count).max(0.0) / (count - 1.0);
        MeanEstimate {
            mean: self.sum / count,
            half_width: compute_critical_value(alpha) * (variance / count).sqrt(),
        }
    }
}

/// The exact interval from `evaluations` that were sampled without a shift.
fn measure_unweighted(evaluations: &[SampleEvaluation], alpha: f64) -> ProbabilityMeasurement {
    let counts = VerdictCounts::from_evaluations(evaluations);
    let sequence = ConfidenceSequence::new(alpha, FALLBACK_PRIOR_MEAN);
    let [low, _] = sequence.compute_interval(counts.total, counts.violated);
    let [_, high] = sequence.compute_interval(counts.total, counts.count_unsatisfied());
    ProbabilityMeasurement {
        interval: [low, high],
        estimate: counts.compute_violated_fraction(),
        counts,
        is_exact: true,
        is_precise: false,
        first_violation: None,
    }
}
