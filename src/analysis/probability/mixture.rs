//! A mixture of shifted standard normal distributions, over sequences of variates that may differ in length.
//!
//! It is fitted by expectation-maximisation, and a component is split while Schwarz's criterion improves. A single
//! component would sample only one of two failure modes, and underestimate the probability.

use rand::{Rng, RngExt};

const MAX_COMPONENTS: usize = 8;

/// The number of steps of expectation-maximisation after a split.
const EM_STEPS: usize = 16;

/// A split moves the two means by this fraction of the way towards a point and away from it.
const SPLIT_STEP: f64 = 0.1;

/// The weight of a prior observation at 0, which regularises the mean of a variate that few points have.
const PRIOR_WEIGHT: f64 = 1.0;

/// The lower limit of the logarithm of the sample size in Schwarz's criterion, at which it equals Akaike's.
const MIN_LOG_SAMPLE_SIZE: f64 = 2.0;

#[derive(Clone, Debug)]
struct MixtureComponent {
    weight: f64,
    /// The means of the first variates. Later ones have mean 0.
    means: Vec<f64>,
}

impl MixtureComponent {
    fn fit_points(points: &[Vec<f64>], point_weights: impl Iterator<Item = f64>) -> Self {
        let variate_count = points.iter().map(Vec::len).max().unwrap_or(0);
        let mut weight = 0.0;
        let mut value_sums = vec![0.0; variate_count];
        let mut weight_sums = vec![PRIOR_WEIGHT; variate_count];
        for (point, point_weight) in points.iter().zip(point_weights) {
            weight += point_weight;
            for ((value_sum, weight_sum), value) in value_sums.iter_mut().zip(&mut weight_sums).zip(point) {
                *value_sum += point_weight * value;
                *weight_sum += point_weight;
            }
        }
        let means = value_sums.iter().zip(weight_sums).map(|(value_sum, weight_sum)| value_sum / weight_sum);
        Self { weight, means: means.collect() }
    }

    /// The logarithm of its weighted density at `point` over the standard normal density.
    fn compute_log_ratio(&self, point: &[f64]) -> f64 {
        let terms = self.means.iter().zip(point).map(|(mean, value)| mean * (value - mean / 2.0));
        self.weight.ln() + terms.sum::<f64>()
    }

    /// A copy with half the weight, whose means are moved by the fraction `step` of the way to `point`.
    fn split_towards(&self, point: &[f64], step: f64) -> Self {
        let mut means = self.means.clone();
        for (mean, value) in means.iter_mut().zip(point) {
            *mean += step * (value - *mean);
        }
        Self { weight: self.weight / 2.0, means }
    }
}

#[derive(Clone, Debug)]
pub(super) struct NormalMixture {
    components: Vec<MixtureComponent>,
}

impl NormalMixture {
    pub fn standard() -> Self {
        Self { components: vec![MixtureComponent { weight: 1.0, means: Vec::new() }] }
    }

    /// Normalises the weights of the `components`.
    fn from_components(mut components: Vec<MixtureComponent>) -> Self {
        let total_weight: f64 = components.iter().map(|component| component.weight).sum();
        for component in &mut components {
            component.weight /= total_weight;
        }
        Self { components }
    }

    /// The means of a component that is sampled by weight.
    pub fn sample_means(&self, rng: &mut impl Rng) -> &[f64] {
        let mut remaining_weight: f64 = rng.random();
        for component in &self.components {
            remaining_weight -= component.weight;
            if remaining_weight < 0.0 {
                return &component.means;
            }
        }
        &self.components[0].means
    }

    /// The logarithm of its density at `point` over the standard normal density.
    pub fn compute_log_ratio(&self, point: &[f64]) -> f64 {
        log_sum_exp(&self.compute_component_log_ratios(point))
    }

    fn compute_component_log_ratios(&self, point: &[f64]) -> Vec<f64> {
        self.components.iter().map(|component| component.compute_log_ratio(point)).collect()
    }

    /// Fits the standard normal distribution conditioned on an event. The `points` were sampled from `self`, and are
    /// those in the event.
    pub fn fit_conditional(&self, points: &[Vec<f64>], rng: &mut impl Rng) -> Self {
        let log_weights: Vec<f64> = points.iter().map(|point| -self.compute_log_ratio(point)).collect();
        let mut weights: Vec<f64> = compute_softmax(&log_weights).collect();
        let effective_sample_size = weights.iter().map(|weight| weight * weight).sum::<f64>().recip();
        for weight in &mut weights {
            *weight *= effective_sample_size;
        }

        let mut best =
            Self::from_components(vec![MixtureComponent::fit_points(points, weights.iter().copied())]);
        let parameter_count = best.components[0].means.len() + 1;
        let component_penalty =
            parameter_count as f64 / 2.0 * effective_sample_size.ln().max(MIN_LOG_SAMPLE_SIZE);
        let compute_criterion = |mixture: &Self| {
            let terms =
                points.iter().zip(&weights).map(|(point, weight)| weight * mixture.compute_log_ratio(point));
            terms.sum::<f64>() - component_penalty * mixture.components.len() as f64
        };
        let mut component_index = 0;
        while component_index < best.components.len() && best.components.len() < MAX_COMPONENTS {
            let mut candidate =
                best.split_component(component_index, &points[rng.random_range(0..points.len())]);
            for _ in 0..EM_STEPS {
                candidate = candidate.run_em_step(points, &weights);
            }
            if compute_criterion(&candidate) > compute_criterion(&best) {
                best = candidate;
            } else {
                component_index += 1;
            }
        }
        // A component with a small weight must still be sampled, as it may dominate at the next level.
        let uniform_weight = (best.components.len() as f64).recip();
        for component in &mut best.components {
            component.weight = component.weight.midpoint(uniform_weight);
        }
        best
    }

    fn split_component(&self, component_index: usize, point: &[f64]) -> Self {
        let component = &self.components[component_index];
        let mut components = self.components.clone();
        components[component_index] = component.split_towards(point, SPLIT_STEP);
        components.push(component.split_towards(point, -SPLIT_STEP));
        Self { components }
    }

    fn run_em_step(&self, points: &[Vec<f64>], weights: &[f64]) -> Self {
        let responsibilities = points.iter().zip(weights).map(|(point, weight)| {
            compute_softmax(&self.compute_component_log_ratios(point))
                .map(|fraction| weight * fraction)
                .collect()
        });
        let responsibilities: Vec<Vec<f64>> = responsibilities.collect();
        let components = (0..self.components.len())
            .map(|index| MixtureComponent::fit_points(points, responsibilities.iter().map(|row| row[index])));
        Self::from_components(components.collect())
    }
}

fn log_sum_exp(logarithms: &[f64]) -> f64 {
    let max = logarithms.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    max + logarithms.iter().map(|logarithm| (logarithm - max).exp()).sum::<f64>().ln()
}

fn compute_softmax(logarithms: &[f64]) -> impl Iterator<Item = f64> {
    let log_total = log_sum_exp(logarithms);
    logarithms.iter().map(move |logarithm| (logarithm - log_total).exp())
}
