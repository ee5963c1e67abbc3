//! Random variations of the best samples, for systems that are too rough or chaotic for a surrogate.

use std::ops::Range;

use rand::RngExt;
use rand_distr::StandardNormal;

use super::{OperatorShare, Proposal, ProposalOperator, ProposalRequest};
use crate::OptionReader;
use crate::ranking::select_k_smallest;
use crate::strategy::refine::RefinementContext;
use crate::surrogate::Rng;
use falsum_stl::error::Result;

struct VariationOptions {
    /// The operator is inactive with fewer samples, because a few global searches falsify most requirements.
    min_sample_count: usize,
    /// Parents and neighbours are taken from this many best samples.
    elite_size: usize,
    /// The probability of a Gaussian step that is shaped like the parent's neighbours, which follows ridges.
    ridge_step_probability: f64,
    /// The limits on the number of neighbours in that step.
    min_neighbor_count: usize,
    max_neighbor_count: usize,
    /// The median factor on the differences from those neighbours.
    ridge_step_size: f64,
    /// The probability that any other variation repeats the segments before the critical step.
    motif_probability: f64,
    /// The shortest period of that repetition, in segments. Only inputs with more segments are repeated.
    min_motif_length: usize,
    /// The longest period is this fraction of the input's segments.
    max_motif_fraction: f64,
    /// The probability of a crossover, if no segments are repeated.
    crossover_probability: f64,
    /// The probability that the variables are moved away from the centre, by a factor in `contrast_range`.
    contrast_probability: f64,
    contrast_range: Range<f64>,
    /// The largest standard deviation of the noise that is added last.
    max_noise_deviation: f64,
    /// The natural logarithm of the factor on that deviation is uniform from this to 0.
    min_log_noise_factor: f64,
    /// Sparse noise changes this many variables on average, but at most the fraction `max_sparse_fraction`.
    sparse_variable_count: f64,
    max_sparse_fraction: f64,
    /// The factor on the deviation of sparse noise.
    sparse_noise_factor: f64,
    /// Each active variable is scaled towards 0.5 by a random factor of at most this, so that a corner point
    /// is not rejected as a duplicate and a chaotic system follows a different trajectory.
    max_jitter: f64,
}

impl Default for VariationOptions {
    fn default() -> Self {
        Self {
            min_sample_count: 7,
            elite_size: 60,
            ridge_step_probability: 0.5,
            min_neighbor_count: 3,
            max_neighbor_count: 12,
            ridge_step_size: 0.2,
            motif_probability: 0.55,
            min_motif_length: 2,
            max_motif_fraction: 0.5,
            crossover_probability: 0.2,
            contrast_probability: 0.7,
            contrast_range: 1.0..3.0,
            max_noise_deviation: 0.2,
            min_log_noise_factor: -4.0,
            sparse_variable_count: 2.0,
            max_sparse_fraction: 0.5,
            sparse_noise_factor: 4.0,
            max_jitter: 1e-7,
        }
    }
}

struct VariationOperator {
    options: VariationOptions,
}

pub(super) fn create_operator(_reader: &mut OptionReader) -> Result<Box<dyn ProposalOperator>> {
    Ok(Box::new(VariationOperator { options: VariationOptions::default() }))
}

impl ProposalOperator for VariationOperator {
    fn compute_share(&self, context: &RefinementContext, configured_share: f64) -> OperatorShare {
        if context.sample_count() >= self.options.min_sample_count {
            OperatorShare::Adaptive(configured_share)
        } else {
            OperatorShare::Inactive
        }
    }

    fn propose_candidate(&mut self, request: &ProposalRequest, rng: &mut Rng) -> Option<Proposal> {
        let context = &request.context;
        let elite = context.samples.select_best_samples(self.options.elite_size);
        let parent_index = sample_parent(context, &elite, rng)?;
        let variation = Variation { options: &self.options, context, elite, parent_index };
        Some(Proposal::new(request.safe_region.clamp_point(&variation.generate_child(rng))))
    }
}

/// Draws one of the best `sqrt(n)` of `n` samples from `elite`; a better one is more likely.
fn sample_parent(context: &RefinementContext, elite: &[usize], rng: &mut Rng) -> Option<usize> {
    let rank_count = (context.sample_count() as f64).sqrt().min(elite.len() as f64);
    elite.get((rank_count * rng.random::<f64>().powi(2)) as usize).copied()
}

/// The variation of one parent.
struct Variation<'a> {
    options: &'a VariationOptions,
    context: &'a RefinementContext<'a>,
    /// The best samples, best first.
    elite: Vec<usize>,
    parent_index: usize,
}

impl Variation<'_> {
    fn generate_child(&self, rng: &mut Rng) -> Vec<f64> {
        let options = self.options;
        let mut child = self.context.get_decisions(self.parent_index).to_vec();
        if self.elite.len() >= options.min_neighbor_count && rng.random_bool(options.ridge_step_probability) {
            self.add_ridge_step(&mut child, rng);
        } else {
            if self.iter_repeatable_blocks().next().is_some() && rng.random_bool(options.motif_probability) {
                self.repeat_motif(&mut child, rng);
            } else if rng.random_bool(options.crossover_probability) {
                self.apply_crossover(&mut child, rng);
            }
            self.add_contrast_and_noise(&mut child, rng);
        }
        for variable in self.context.active_variables.iter() {
            let factor = 1.0 - options.max_jitter * rng.random::<f64>();
            child[variable] = 0.5 + (child[variable].clamp(0.0, 1.0) - 0.5) * factor;
        }
        child
    }

    /// Adds a Gaussian combination of the parent's differences from its nearest neighbours in the elite.
    fn add_ridge_step(&self, child: &mut [f64], rng: &mut Rng) {
        let Self { options, context, parent_index, .. } = *self;
        let distances =
            self.elite.iter().map(|&index| (context.compute_squared_distance(parent_index, index), index));
        let neighbors = select_k_smallest(distances.collect(), options.max_neighbor_count);
        let parent = context.get_decisions(parent_index);
        let step_size = options.ridge_step_size * rng.random_range(-1.0..1.0f64).exp();
        for &neighbor_index in &neighbors[..rng.random_range(options.min_neighbor_count..=neighbors.len())] {
            let neighbor = context.get_decisions(neighbor_index);
            let weight = step_size * rng.sample::<f64, _>(StandardNormal);
            for variable in context.active_variables.iter() {
                child[variable] += weight * (parent[variable] - neighbor[variable]);
            }
        }
    }

    fn iter_repeatable_blocks(&self) -> impl Iterator<Item = &Range<usize>> {
        self.context
            .active_variables
            .blocks
            .iter()
            .filter(|block| block.len() > self.options.min_motif_length)
    }

    /// Repeats the segments before the parent's critical step over the complete horizon, so that one simulation
    /// makes several attempts at the violation.
    fn repeat_motif(&self, child: &mut [f64], rng: &mut Rng) {
        let Self { options, context, parent_index, .. } = *self;
        let parent = context.get_decisions(parent_index);
        let critical_step = context.samples.get_critical_point(parent_index).map_or(0, |point| point.step);
        let length_exponent = rng.random::<f64>().powi(2);
        let min_period = options.min_motif_length as f64;
        for block in self.iter_repeatable_blocks() {
            let max_period_ratio = (block.len() as f64 * options.max_motif_fraction / min_period).max(1.0);
            let period = (min_period * max_period_ratio.powf(length_exponent)).round() as usize;
            let last = block
                .clone()
                .rfind(|&variable| self.get_onset(variable) <= critical_step)
                .unwrap_or(block.start);
            let first = (last + 1).saturating_sub(period).max(block.start);
            for variable in block.clone() {
                child[variable] = parent[first + (variable + period - first % period) % period];
            }
        }
    }

    /// Takes from another good sample its inputs after a random step, and each parameter with probability 1/2.
    fn apply_crossover(&self, child: &mut [f64], rng: &mut Rng) {
        let active_variables = self.context.active_variables;
        let donor_index = sample_parent(self.context, &self.elite, rng).expect("the elite holds the parent");
        let donor = self.context.get_decisions(donor_index);
        let last_onset = active_variables.iter().map(|variable| self.get_onset(variable)).max().unwrap_or(0);
        let crossover_step = rng.random_range(0..=last_onset);
        for block in &active_variables.blocks {
            for variable in block.clone() {
                let is_copied =
                    if block.len() == 1 { rng.random() } else { self.get_onset(variable) > crossover_step };
                if is_copied {
                    child[variable] = donor[variable];
                }
            }
        }
    }

    /// Moves the variables towards their bounds, and adds Gaussian noise to all of them or to a few.
    fn add_contrast_and_noise(&self, child: &mut [f64], rng: &mut Rng) {
        let options = self.options;
        let active_variables = self.context.active_variables;
        let contrast = if rng.random_bool(options.contrast_probability) {
            rng.random_range(options.contrast_range.clone())
        } else {
            1.0
        };
        let dense_deviation =
            options.max_noise_deviation * (options.min_log_noise_factor * rng.random::<f64>()).exp();
        let is_sparse = rng.random::<bool>();
        let sparse_probability = (options.sparse_variable_count / active_variables.count() as f64)
            .min(options.max_sparse_fraction);
        for variable in active_variables.iter() {
            let deviation = match is_sparse {
                false => dense_deviation,
                true if rng.random_bool(sparse_probability) => options.sparse_noise_factor * dense_deviation,
                true => 0.0,
            };
            let contrasted = (0.5 + contrast * (child[variable] - 0.5)).clamp(0.0, 1.0);
            child[variable] = contrasted + deviation * rng.sample::<f64, _>(StandardNormal);
        }
    }

    /// Returns the first step at which `variable` acts.
    fn get_onset(&self, variable: usize) -> usize {
        self.context.encoder.affected_steps[variable].start
    }
}
