//! The covariance kernel of the Gaussian processes.
//!
//! The kernel is causal: a literal value depends only on the decision variables that have begun to act, and
//! the weight of those that have ceased to act decays. Literal values that depend on the same variables form
//! a phase.

use std::ops::RangeInclusive;

use rand::RngExt;

use super::{ActiveVariables, Encoder, GridFormula, Rng};
use falsum_stl::expr::F32x16;

/// If variables begin to act at more distinct steps than this, neighbouring phases are merged.
const MAX_PHASE_COUNT: usize = 24;
/// In an input with at most this many variables, their weights are also perturbed individually.
const MAX_INDIVIDUALLY_WEIGHTED_VARIABLES: usize = 6;

/// The initial value of a hyperparameter, and the rule by which the random search changes it.
struct HyperparameterPrior {
    initial_value: f64,
    /// The largest change of its logarithm in one perturbation.
    max_log_step: f64,
    range: RangeInclusive<f64>,
}

const LENGTH_PRIOR: HyperparameterPrior =
    HyperparameterPrior { initial_value: 1.5, max_log_step: 0.8, range: 0.4..=6.0 };
const NOISE_PRIOR: HyperparameterPrior =
    HyperparameterPrior { initial_value: 1e-4, max_log_step: 3.0, range: 1e-6..=0.3 };
const DECAY_RATE_PRIOR: HyperparameterPrior =
    HyperparameterPrior { initial_value: 1.0, max_log_step: 1.5, range: 0.2..=40.0 };
const WEIGHT_PRIOR: HyperparameterPrior =
    HyperparameterPrior { initial_value: 1.0, max_log_step: 0.8, range: 0.01..=10.0 };
/// The largest change of the logarithm of one variable's weight, besides that of its whole input.
const MAX_INDIVIDUAL_LOG_STEP: f64 = 0.7;

impl HyperparameterPrior {
    fn perturb_value(&self, value: f64, rng: &mut Rng) -> f64 {
        self.clamp_value(value * sample_factor(self.max_log_step, rng))
    }

    fn clamp_value(&self, value: f64) -> f64 {
        value.clamp(*self.range.start(), *self.range.end())
    }
}

/// Returns 1 with probability one half, and otherwise a log-uniform factor.
fn sample_factor(max_log_step: f64, rng: &mut Rng) -> f64 {
    if rng.random() { 1.0 } else { (max_log_step * rng.random_range(-1.0..1.0)).exp() }
}

/// The hyperparameters of the kernel.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// The length scale, in units of the mean distance between samples.
    pub length_scale: f64,
    /// The noise variance, as a fraction of the signal variance.
    pub noise: f64,
    /// Over all steps that the formula reads, a variable's weight decays by the factor `exp(-decay_rate)`.
    decay_rate: f64,
    /// The weight of each active variable.
    weights: Vec<f64>,
}

/// Variables that begin to act together, and the literal values from then until the next such group.
#[derive(Clone)]
pub(super) struct KernelPhase {
    /// The factor on the decaying part of the distance accumulated so far.
    decay_factor: f32,
    pub variables: Vec<WeightedVariable>,
    pub value_indices: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct WeightedVariable {
    pub index: usize,
    pub weight: f32,
    /// Whether it acts until the last step, so that its weight never decays.
    is_persistent: bool,
}

impl Kernel {
    /// Creates the initial kernel, in which all `active_variables` have the same weight.
    pub fn new(active_variables: &ActiveVariables) -> Self {
        Self {
            length_scale: LENGTH_PRIOR.initial_value,
            noise: NOISE_PRIOR.initial_value,
            decay_rate: DECAY_RATE_PRIOR.initial_value,
            weights: vec![WEIGHT_PRIOR.initial_value; active_variables.count()],
        }
    }

    /// Returns a kernel in which each hyperparameter is either unchanged or multiplied by a random factor.
    pub fn sample_neighbor(&self, active_variables: &ActiveVariables, rng: &mut Rng) -> Self {
        let length = LENGTH_PRIOR.perturb_value(self.length_scale, rng);
        let noise = NOISE_PRIOR.perturb_value(self.noise, rng);
        let decay_rate = DECAY_RATE_PRIOR.perturb_value(self.decay_rate, rng);
        let mut weights = self.weights.clone();
        let mut remaining_weights = weights.iter_mut();
        for block in &active_variables.blocks {
            let block_factor = sample_factor(WEIGHT_PRIOR.max_log_step, rng);
            let is_individual = block.len() <= MAX_INDIVIDUALLY_WEIGHTED_VARIABLES;
            let max_log_step = if is_individual { MAX_INDIVIDUAL_LOG_STEP } else { 0.0 };
            for weight in remaining_weights.by_ref().take(block.len()) {
                *weight = WEIGHT_PRIOR.clamp_value(*weight * block_factor * sample_factor(max_log_step, rng));
            }
        }
        Self { length_scale: length, noise, decay_rate, weights }
    }

    /// Builds one phase with every active variable, for a quantity that belongs to no step.
    pub(super) fn build_single_phase(&self, active_variables: &ActiveVariables) -> KernelPhase {
        let variables = active_variables.iter().zip(&self.weights).map(|(index, &weight)| WeightedVariable {
            index,
            weight: weight as f32,
            is_persistent: true,
        });
        KernelPhase { decay_factor: 1.0, variables: variables.collect(), value_indices: Vec::new() }
    }

    /// Builds the phases of the literal values of `formula` that read an output, in order of time.
    pub(super) fn build_phases(
        &self,
        encoder: &Encoder,
        active_variables: &ActiveVariables,
        formula: &GridFormula,
    ) -> Vec<KernelPhase> {
        let first_steps = find_phase_starts(encoder, active_variables, formula.step_count);
        let find_phase = |step: usize| first_steps.partition_point(|&first_step| first_step <= step) - 1;
        let decay_factor = (-self.decay_rate / first_steps.len() as f64).exp() as f32;
        let empty_phase = KernelPhase { decay_factor, variables: Vec::new(), value_indices: Vec::new() };
        let mut phases = vec![empty_phase; first_steps.len()];
        for (index, &weight) in active_variables.iter().zip(&self.weights) {
            let steps = &encoder.affected_steps[index];
            let is_persistent = steps.end >= formula.step_count;
            let variable = WeightedVariable { index, weight: weight as f32, is_persistent };
            phases[find_phase(steps.start)].variables.push(variable);
        }
        for range in formula.iter_inexact_literals() {
            for (step, index) in range.steps.clone().zip(range.indices.clone()) {
                phases[find_phase(step)].value_indices.push(index);
            }
        }
        phases
    }
}

/// Returns the first step of each phase, in ascending order from 0.
fn find_phase_starts(encoder: &Encoder, active_variables: &ActiveVariables, step_count: usize) -> Vec<usize> {
    let mut is_onset = vec![false; step_count];
    is_onset[0] = true;
    for variable in active_variables.iter() {
        let step = encoder.affected_steps[variable].start;
        is_onset.resize(is_onset.len().max(step + 1), false);
        is_onset[step] = true;
    }
    let onsets: Vec<usize> = (0..is_onset.len()).filter(|&step| is_onset[step]).collect();
    let stride = onsets.len().div_ceil(MAX_PHASE_COUNT);
    onsets.into_iter().step_by(stride).collect()
}

/// The squared distances from each sample to the candidate in each lane, accumulated phase by phase.
pub(super) struct Distances {
    decaying: Vec<F32x16>,
    persistent: Vec<F32x16>,
}

impl Distances {
    pub fn new(sample_count: usize) -> Self {
        Self { decaying: vec![F32x16::ZERO; sample_count], persistent: vec![F32x16::ZERO; sample_count] }
    }

    /// Adds the variables of `phase`. `samples` is indexed by variable, then by sample.
    #[inline(always)]
    pub fn add_phase(&mut self, phase: &KernelPhase, samples: &[Vec<f32>], candidates: &[F32x16]) {
        for distance in &mut self.decaying {
            *distance = *distance * phase.decay_factor;
        }
        for &WeightedVariable { index, weight, is_persistent } in &phase.variables {
            let sums = if is_persistent { &mut self.persistent } else { &mut self.decaying };
            for (sum, &sample) in sums.iter_mut().zip(&samples[index]) {
                let difference = candidates[index] - sample;
                *sum += difference * difference * weight;
            }
        }
    }

    #[inline(always)]
    pub fn get_squared_distance(&self, sample_index: usize) -> F32x16 {
        self.decaying[sample_index] + self.persistent[sample_index]
    }
}

/// The correlation at distance `r`: `(1 + 4 s) / (1 + s)^4` with `s = 2 r / 3`. This is the Matern 3/2 kernel
/// averaged over length scales, so it is equally rough, has a heavier tail and needs no exponential. It is a
/// macro because it applies both to `f64` and to SIMD vectors.
macro_rules! correlation {
    ($distance:expr) => {{
        let s = $distance * (2.0 / 3.0);
        let square = (s + 1.0) * (s + 1.0);
        (s * 4.0 + 1.0) / (square * square)
    }};
}
pub(super) use correlation;

/// Returns the derivative of the correlation by the square of `distance`.
#[inline(always)]
pub(super) fn compute_correlation_derivative(distance: F32x16) -> F32x16 {
    let base = distance * (2.0 / 3.0) + 1.0;
    let square = base * base;
    F32x16::from_scalar(-8.0 / 3.0) / (square * square * base)
}
