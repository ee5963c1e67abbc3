//! The search distribution of CMA-ES and its update, in the notation of Hansen, "The CMA evolution strategy: a
//! tutorial", arXiv:1604.00772, with positive weights only.
//!
//! Steps are clipped as in Hansen, "Injecting external solutions into CMA-ES", arXiv:1110.4181, so that a point
//! that was not sampled from the current distribution cannot destabilise it.

use std::ops::ControlFlow;

use faer::Col;
use faer::linalg::solvers::LltError;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::covariance::Covariance;
use super::interface::ScoredPoint;
use crate::strategy::Rng;
use falsum_core::statistics::{QuantileMethod, compute_quantile};

/// The distribution has converged when its largest standard deviation falls to this value.
const MIN_STANDARD_DEVIATION: f64 = 1e-5;
const MAX_STANDARD_DEVIATION: f64 = 0.5;

/// The maximum number of consecutive flat generations. A generation is flat if its best quarter is tied.
const MAX_FLAT_GENERATIONS: usize = 5;
/// After a flat generation, `ln(sigma)` increases by this value plus `c_sigma / d_sigma`.
const FLAT_LOG_SIGMA_INCREMENT: f64 = 0.2;

pub struct SearchDistribution {
    mean: Col<f64>,
    sigma: f64,
    covariance: Covariance,
    sigma_path: Col<f64>,
    covariance_path: Col<f64>,
    generation_count: usize,
    consecutive_flat_count: usize,
    min_value: f64,
    /// The value of `generation_count` when `min_value` last decreased.
    last_improved_generation: usize,
}

/// The default strategy parameters, from table 1 of the tutorial.
struct AdaptationParameters {
    /// The recombination weights of the better half of a generation.
    weights: Vec<f64>,
    /// The variance effective selection mass.
    mu_eff: f64,
    /// The learning rate of `sigma_path`.
    c_sigma: f64,
    /// The damping of the update of `sigma`.
    d_sigma: f64,
    /// The learning rate of `covariance_path`.
    c_c: f64,
    /// The learning rate of the rank-one update.
    c_1: f64,
    /// The learning rate of the rank-μ update.
    c_mu: f64,
}

impl AdaptationParameters {
    /// `n` is the dimension and `lambda` the population size. `rate_factor` multiplies `c_1` and `c_mu`.
    fn new(n: f64, lambda: usize, rate_factor: f64) -> Self {
        let raw_weights = (1..=lambda / 2).map(|rank| ((lambda as f64 + 1.0) / 2.0 / rank as f64).ln());
        let weight_sum: f64 = raw_weights.clone().sum();
        let weights: Vec<f64> = raw_weights.map(|weight| weight / weight_sum).collect();
        let mu_eff = 1.0 / weights.iter().map(|weight| weight * weight).sum::<f64>();
        let c_sigma = (mu_eff + 2.0) / (n + mu_eff + 5.0);
        let d_sigma = 1.0 + 2.0 * (((mu_eff - 1.0) / (n + 1.0)).sqrt() - 1.0).max(0.0) + c_sigma;
        let c_c = (4.0 + mu_eff / n) / (n + 4.0 + 2.0 * mu_eff / n);
        let c_1 = rate_factor * 2.0 / ((n + 1.3).powi(2) + mu_eff);
        let c_mu = rate_factor * 2.0 * (mu_eff - 2.0 + 1.0 / mu_eff) / ((n + 2.0).powi(2) + mu_eff);
        Self { weights, mu_eff, c_sigma, d_sigma, c_c, c_1, c_mu: c_mu.min(1.0 - c_1) }
    }
}

impl SearchDistribution {
    pub fn new(mean: &[f64], sigma: f64) -> Self {
        let dimension = mean.len();
        Self {
            mean: Col::from_fn(dimension, |i| mean[i]),
            sigma,
            covariance: Covariance::identity(dimension),
            sigma_path: Col::zeros(dimension),
            covariance_path: Col::zeros(dimension),
            generation_count: 0,
            consecutive_flat_count: 0,
            min_value: f64::INFINITY,
            last_improved_generation: 0,
        }
    }

    pub fn sample_point(&self, rng: &mut Rng) -> Vec<f64> {
        let standard_normal = Col::from_fn(self.mean.nrows(), |_| rng.sample(StandardNormal));
        let step = self.covariance.correlate_vector(&standard_normal);
        self.mean.iter().zip(step.iter()).map(|(mean, step)| mean + self.sigma * step).collect()
    }

    /// Updates the distribution from one generation. Breaks if it has converged, stalled or degenerated.
    pub fn advance_generation(&mut self, mut population: Vec<ScoredPoint>) -> ControlFlow<()> {
        sort_by_value(&mut population);
        let min_value = population[0].value;
        let is_flat = min_value == population[population.len().div_ceil(4)].value;
        self.generation_count += 1;
        self.consecutive_flat_count = if is_flat { self.consecutive_flat_count + 1 } else { 0 };
        if min_value < self.min_value {
            self.min_value = min_value;
            self.last_improved_generation = self.generation_count;
        }
        self.apply_bound_penalty(&mut population);
        if self.adapt_parameters(&population, is_flat).is_err() {
            return ControlFlow::Break(());
        }

        let max_unscaled_deviation = self.covariance.to_variances().norm_max().sqrt();
        self.sigma = self.sigma.min(MAX_STANDARD_DEVIATION / max_unscaled_deviation);
        if self.sigma * max_unscaled_deviation > MIN_STANDARD_DEVIATION && !self.is_stalled(population.len())
        {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    }

    fn is_stalled(&self, population_size: usize) -> bool {
        let max_stalled_generations = 10 + 30 * self.mean.nrows() / population_size;
        self.consecutive_flat_count >= MAX_FLAT_GENERATIONS
            || self.generation_count - self.last_improved_generation > max_stalled_generations
    }

    /// If the mean is outside the unit cube, adds a quadratic penalty to the points outside it, and sorts
    /// `population` again. See Hansen, Niederberger, Guzzella and Koumoutsakos, IEEE Transactions on
    /// Evolutionary Computation 13, 2009.
    fn apply_bound_penalty(&self, population: &mut [ScoredPoint]) {
        if compute_squared_distance_to_cube(self.mean.iter()) == 0.0 {
            return;
        }
        let Some(interquartile_range) = compute_interquartile_range(population) else { return };
        let total_variance = self.sigma.powi(2) * self.covariance.to_variances().sum();
        for ScoredPoint { point, value } in population.iter_mut() {
            let squared_distance = compute_squared_distance_to_cube(point.iter());
            *value += interquartile_range * (2.0 * squared_distance / total_variance);
        }
        sort_by_value(population);
    }

    /// Updates the mean, the evolution paths, `sigma` and the covariance from the sorted `population`.
    fn adapt_parameters(&mut self, population: &[ScoredPoint], is_flat: bool) -> Result<(), LltError> {
        let dimension = self.mean.nrows();
        let n = dimension as f64;
        let AdaptationParameters { weights, mu_eff, c_sigma, d_sigma, c_c, c_1, c_mu } =
            AdaptationParameters::new(n, population.len(), self.covariance.get_learning_rate_factor());

        let mut mean_step = Col::<f64>::zeros(dimension);
        let mut update_vectors = Vec::new();
        for (member, weight) in population.iter().zip(weights) {
            let step = self.compute_clipped_step(&member.point);
            mean_step += &step * weight;
            update_vectors.push(step * (c_mu * weight).sqrt());
        }
        self.mean += &mean_step * self.sigma;

        let sigma_path_gain = (c_sigma * (2.0 - c_sigma) * mu_eff).sqrt();
        self.sigma_path =
            &self.sigma_path * (1.0 - c_sigma) + self.covariance.whiten_vector(&mean_step) * sigma_path_gain;
        let expected_norm = n.sqrt() * (1.0 - 1.0 / (4.0 * n) + 1.0 / (21.0 * n * n));
        let relative_path_length = self.sigma_path.norm_l2() / expected_norm;

        let bias_correction = (1.0 - (1.0 - c_sigma).powf(2.0 * self.generation_count as f64)).sqrt();
        let h_sigma = f64::from(relative_path_length / bias_correction < 1.4 + 2.0 / (n + 1.0));
        let covariance_path_gain = (c_c * (2.0 - c_c) * mu_eff).sqrt();
        self.covariance_path =
            &self.covariance_path * (1.0 - c_c) + mean_step * (h_sigma * covariance_path_gain);
        update_vectors.push(&self.covariance_path * c_1.sqrt());

        let flat_increment = if is_flat { FLAT_LOG_SIGMA_INCREMENT + c_sigma / d_sigma } else { 0.0 };
        self.sigma *= ((c_sigma / d_sigma * (relative_path_length - 1.0)).min(1.0) + flat_increment).exp();
        let decay = 1.0 - c_1 - c_mu + c_1 * (1.0 - h_sigma) * c_c * (2.0 - c_c);
        self.covariance.add_outer_products(decay, &update_vectors)
    }

    /// Returns `(point - mean) / sigma`, shortened if its Mahalanobis norm is implausibly large.
    fn compute_clipped_step(&self, point: &[f64]) -> Col<f64> {
        let n = point.len() as f64;
        let max_norm = n.sqrt() + 2.0 * n / (n + 2.0);
        let mut step = Col::from_fn(point.len(), |i| (point[i] - self.mean[i]) / self.sigma);
        step *= (max_norm / self.covariance.whiten_vector(&step).norm_l2()).min(1.0);
        step
    }
}

fn sort_by_value(population: &mut [ScoredPoint]) {
    population.sort_by(|lhs, rhs| lhs.value.total_cmp(&rhs.value));
}

/// Ignores infinite values, and returns `None` if there are no others.
fn compute_interquartile_range(population: &[ScoredPoint]) -> Option<f64> {
    let finite_values = population.iter().map(|member| member.value).filter(|value| value.is_finite());
    let lower_quartile = compute_quantile(finite_values.clone(), 0.25, QuantileMethod::Upper)?;
    let upper_quartile = compute_quantile(finite_values, 0.75, QuantileMethod::Upper)?;
    Some(upper_quartile - lower_quartile)
}

fn compute_squared_distance_to_cube<'a>(point: impl Iterator<Item = &'a f64>) -> f64 {
    point.map(|decision| (decision - decision.clamp(0.0, 1.0)).powi(2)).sum()
}
