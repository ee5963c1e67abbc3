//! Simulated annealing with hit-and-run proposals: Abbas, Fainekos, Sankaranarayanan, Ivančić and Gupta,
//! "Probabilistic temporal logic falsification of cyber-physical systems", ACM TECS 12, 2013.
//!
//! The energy is a weighted sum of `N` terms. Each term is normalised by the geometric mean of its absolute
//! change between steps, so the search does not depend on units.

use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use super::interface::{Optimizer, ScoredPoint};
use crate::strategy::random::sample_uniform;
use crate::strategy::{Rng, options};
use falsum_stl::error::Result;

/// The inverse temperature and the step size adapt while the acceptance rate is outside these limits.
const MIN_ACCEPTANCE_RATE: f64 = 0.45;
const MAX_ACCEPTANCE_RATE: f64 = 0.55;

const INVERSE_TEMPERATURE_FACTOR: f64 = 1.5;
const MIN_INVERSE_TEMPERATURE: f64 = 1e-9;
const MAX_INVERSE_TEMPERATURE: f64 = 1e9;

const STEP_SIZE_FACTOR: f64 = 1.1;
const MIN_STEP_SIZE: f64 = 0.01;
const MAX_STEP_SIZE: f64 = 0.99;

/// The effective number of steps in the moving average of a term's scale.
const SCALE_WINDOW: f64 = 50.0;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct AnnealingOptions {
    #[serde(rename = "beta")]
    initial_inverse_temperature: f64,
    /// As a fraction of the maximum step length in the sampled direction.
    #[serde(rename = "step")]
    initial_step_size: f64,
    #[serde(rename = "period")]
    steps_per_adaptation: usize,
    #[serde(rename = "restart")]
    steps_per_restart: usize,
    #[serde(rename = "walls")]
    bound_handling: BoundHandling,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum BoundHandling {
    /// A step ends before the first decision reaches a bound.
    Stop,
    /// A decision that reaches a bound is clamped, and the others continue.
    Slide,
}

impl AnnealingOptions {
    pub const DEFAULT: Self = Self {
        initial_inverse_temperature: 15.0,
        initial_step_size: 0.75,
        steps_per_adaptation: 50,
        steps_per_restart: 2500,
        bound_handling: BoundHandling::Slide,
    };

    pub fn check_ranges(&self) -> Result<()> {
        options::check_range("beta", self.initial_inverse_temperature, 0.001, 1000.0)?;
        options::check_range("step", self.initial_step_size, MIN_STEP_SIZE, MAX_STEP_SIZE)?;
        options::check_range("period", self.steps_per_adaptation, 1, 100_000)?;
        options::check_range("restart", self.steps_per_restart, 1, 1_000_000)
    }
}

/// The moving geometric mean of the absolute changes of one energy term.
#[derive(Clone, Copy, Default)]
struct TermScale {
    mean_log_change: f64,
    /// The number of finite non-zero changes, up to [`SCALE_WINDOW`].
    change_count: f64,
}

impl TermScale {
    fn record_change(&mut self, change: f64) {
        let log_change = change.abs().ln();
        if log_change.is_finite() {
            self.change_count = SCALE_WINDOW.min(self.change_count + 1.0);
            self.mean_log_change += (log_change - self.mean_log_change) / self.change_count;
        }
    }

    /// Until a scale is known, a finite change counts as 1 or -1.
    fn normalize_change(self, change: f64) -> f64 {
        if self.change_count > 0.0 || change.is_infinite() {
            change / self.mean_log_change.exp()
        } else {
            change.signum()
        }
    }
}

pub struct Annealer<const N: usize> {
    dimension: usize,
    options: AnnealingOptions,
    term_weights: [f64; N],
    term_scales: [TermScale; N],
    current: Option<ScoredPoint<[f64; N]>>,
    inverse_temperature: f64,
    step_size: f64,
    /// The number of steps since the last restart.
    step_count: usize,
    /// The number of accepted steps since the last adaptation.
    accepted_count: usize,
}

impl<const N: usize> Annealer<N> {
    pub fn new(dimension: usize, options: AnnealingOptions, term_weights: [f64; N]) -> Self {
        Self {
            dimension,
            options,
            term_weights,
            term_scales: [TermScale::default(); N],
            current: None,
            inverse_temperature: options.initial_inverse_temperature,
            step_size: options.initial_step_size,
            step_count: 0,
            accepted_count: 0,
        }
    }

    /// Returns the energy of `terms` minus that of the current point. An unchanged term contributes 0, even if
    /// it is infinite.
    fn compute_energy_change(&self, terms: [f64; N]) -> f64 {
        let current_terms = self.current.as_ref().map_or([f64::INFINITY; N], |current| current.value);
        (0..N)
            .filter(|&i| self.term_weights[i] > 0.0 && terms[i] != current_terms[i])
            .map(|i| self.term_weights[i] * self.term_scales[i].normalize_change(terms[i] - current_terms[i]))
            .sum()
    }

    /// Cools and lengthens the steps if the acceptance rate is too high, and the reverse if it is too low.
    fn adapt_schedule(&mut self) {
        let acceptance_rate = self.accepted_count as f64 / self.options.steps_per_adaptation as f64;
        self.accepted_count = 0;
        let exponent = i32::from(acceptance_rate > MAX_ACCEPTANCE_RATE)
            - i32::from(acceptance_rate < MIN_ACCEPTANCE_RATE);
        self.inverse_temperature = (self.inverse_temperature * INVERSE_TEMPERATURE_FACTOR.powi(exponent))
            .clamp(MIN_INVERSE_TEMPERATURE, MAX_INVERSE_TEMPERATURE);
        self.step_size =
            (self.step_size * STEP_SIZE_FACTOR.powi(exponent)).clamp(MIN_STEP_SIZE, MAX_STEP_SIZE);
    }

    /// Returns the largest multiple of `direction` that a step from `point` may take.
    fn compute_max_step_length(&self, point: &[f64], direction: &[f64]) -> f64 {
        let limits = point.iter().zip(direction).map(|(&decision, &component)| {
            let max_distance = match self.options.bound_handling {
                BoundHandling::Stop if component > 0.0 => 1.0 - decision,
                BoundHandling::Stop => decision,
                BoundHandling::Slide => 1.0,
            };
            max_distance / component.abs()
        });
        limits.fold(f64::INFINITY, f64::min)
    }
}

impl<const N: usize> Optimizer for Annealer<N> {
    type Value = [f64; N];

    fn ask(&mut self, rng: &mut Rng) -> Vec<f64> {
        let Some(ScoredPoint { point, .. }) = &self.current else {
            return sample_uniform(self.dimension, rng);
        };
        let direction: Vec<f64> = point.iter().map(|_| rng.sample(StandardNormal)).collect();
        let length = self.compute_max_step_length(point, &direction) * self.step_size * rng.random::<f64>();
        let components = point.iter().zip(direction);
        components.map(|(decision, component)| (decision + length * component).clamp(0.0, 1.0)).collect()
    }

    fn tell(&mut self, point: Vec<f64>, terms: [f64; N], rng: &mut Rng) {
        let Some(current) = &self.current else { return self.inject(&point, terms) };
        for (i, scale) in self.term_scales.iter_mut().enumerate() {
            scale.record_change(terms[i] - current.value[i]);
        }
        let acceptance_probability = (-self.inverse_temperature * self.compute_energy_change(terms)).exp();
        if rng.random::<f64>() < acceptance_probability {
            self.current = Some(ScoredPoint { point, value: terms });
            self.accepted_count += 1;
        }
        self.step_count += 1;
        if self.step_count == self.options.steps_per_restart {
            *self = Self::new(self.dimension, self.options, self.term_weights);
        } else if self.step_count.is_multiple_of(self.options.steps_per_adaptation) {
            self.adapt_schedule();
        }
    }

    fn inject(&mut self, point: &[f64], terms: [f64; N]) {
        if self.compute_energy_change(terms) < 0.0 {
            self.current = Some(ScoredPoint { point: point.to_vec(), value: terms });
        }
    }
}
