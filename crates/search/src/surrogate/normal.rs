//! The posterior of a Gaussian process at one point, and its expected improvement.
//!
//! - Expected improvement: Jones, Schonlau and Welch, "Efficient global optimization of expensive black-box
//!   functions", J. Global Optimization 13, 1998.
//! - The minimum of two normal variables: Clark, "The greatest of a finite set of random variables", Operations
//!   Research 9, 1961.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

/// The lower limit on the variance of a minimum, which rounding could make negative.
const MIN_VARIANCE: f64 = 1e-18;

/// A univariate normal distribution.
#[derive(Clone, Copy, Debug)]
pub struct Normal {
    /// The mean.
    pub mean: f64,
    /// The standard deviation, which is positive.
    pub standard_deviation: f64,
}

/// The partial derivatives of a function with respect to a [`Normal`]'s mean and standard deviation, in that order.
pub type NormalGradient = [f64; 2];

fn compute_standard_cdf(z: f64) -> f64 {
    0.5 * libm::erfc(-z * FRAC_1_SQRT_2)
}

fn compute_standard_density(z: f64) -> f64 {
    (-0.5 * z * z).exp() / TAU.sqrt()
}

impl Normal {
    /// Returns the probability of a value below `threshold`.
    pub fn compute_cdf(self, threshold: f64) -> f64 {
        compute_standard_cdf((threshold - self.mean) / self.standard_deviation)
    }

    /// Returns `E[max(threshold - X, 0)]` and its gradient.
    pub fn compute_expected_improvement(self, threshold: f64) -> (f64, NormalGradient) {
        let z = (threshold - self.mean) / self.standard_deviation;
        let probability = compute_standard_cdf(z);
        let density = compute_standard_density(z);
        ((threshold - self.mean) * probability + self.standard_deviation * density, [-probability, density])
    }

    /// Returns the expected improvement of the minimum of an independent `pair`, and its gradient with respect to
    /// each. The minimum is approximated by the normal distribution with the same mean and variance.
    pub fn compute_joint_improvement(pair: [Self; 2], threshold: f64) -> (f64, [NormalGradient; 2]) {
        // Subtracting the lower mean avoids cancellation in the variance.
        let origin = pair[0].mean.min(pair[1].mean);
        let [a, b] = pair.map(|normal| Self { mean: normal.mean - origin, ..normal });
        // `b - a` has the standard deviation `theta` and the mean `alpha * theta`.
        let theta = a.standard_deviation.hypot(b.standard_deviation);
        let alpha = (b.mean - a.mean) / theta;
        let a_probability = compute_standard_cdf(alpha);
        let b_probability = compute_standard_cdf(-alpha);
        let density = compute_standard_density(alpha);
        let mean = a.mean * a_probability + b.mean * b_probability - theta * density;
        let second_moment = a.compute_second_moment() * a_probability
            + b.compute_second_moment() * b_probability
            - (a.mean + b.mean) * theta * density;
        let minimum =
            Self { mean, standard_deviation: (second_moment - mean * mean).max(MIN_VARIANCE).sqrt() };
        let (improvement, [by_mean, by_deviation]) = minimum.compute_expected_improvement(threshold - origin);

        // The arguments are the derivatives of the minimum's mean and of half its second moment.
        let apply_chain_rule = |mean_derivative: f64, moment_derivative: f64| {
            by_mean * mean_derivative
                + by_deviation * (moment_derivative - mean * mean_derivative) / minimum.standard_deviation
        };
        let tie_density = density / theta;
        // `probability` is that of `normal` being the minimum.
        let compute_gradient = |normal: Self, probability: f64, alpha: f64| {
            let variance = normal.standard_deviation.powi(2);
            let moment_by_mean = normal.mean * probability - variance * tie_density;
            let moment_factor = probability - tie_density * (normal.mean + variance * alpha / theta);
            [
                apply_chain_rule(probability, moment_by_mean),
                normal.standard_deviation * apply_chain_rule(-tie_density, moment_factor),
            ]
        };
        (improvement, [compute_gradient(a, a_probability, alpha), compute_gradient(b, b_probability, -alpha)])
    }

    fn compute_second_moment(self) -> f64 {
        self.mean.powi(2) + self.standard_deviation.powi(2)
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_distr::StandardNormal;
    use statrs::statistics::Statistics;

    use super::*;
    use crate::surrogate::Rng;

    const THRESHOLD: f64 = 0.1;

    fn generate_pair(rng: &mut Rng) -> [Normal; 2] {
        [(); 2].map(|()| Normal {
            mean: rng.random_range(-1.0..1.0),
            standard_deviation: rng.random_range(0.3..1.0),
        })
    }

    fn sample_minimum(pair: [Normal; 2], rng: &mut Rng) -> f64 {
        let [a, b] =
            pair.map(|normal| normal.mean + normal.standard_deviation * rng.sample::<f64, _>(StandardNormal));
        a.min(b)
    }

    #[test]
    fn joint_improvement_matches_sampled_moments() {
        let rng = &mut Rng::seed_from_u64(0);
        for _ in 0..10 {
            let pair = generate_pair(rng);
            let minima: Vec<f64> = (0..40_000).map(|_| sample_minimum(pair, rng)).collect();
            let sampled = Normal { mean: minima.iter().mean(), standard_deviation: minima.iter().std_dev() };
            let (expected, _) = sampled.compute_expected_improvement(THRESHOLD);
            let (actual, _) = Normal::compute_joint_improvement(pair, THRESHOLD);
            assert!((actual - expected).abs() < 0.015, "{pair:?}: {actual}, expected {expected}");
        }
    }

    #[test]
    fn joint_improvement_gradient_matches_finite_differences() {
        const STEP: f64 = 1e-7;
        let rng = &mut Rng::seed_from_u64(0);
        for _ in 0..10 {
            let pair = generate_pair(rng);
            let (improvement, gradients) = Normal::compute_joint_improvement(pair, THRESHOLD);
            for (index, [by_mean, by_deviation]) in gradients.into_iter().enumerate() {
                let compute_difference = |perturb: fn(&mut Normal)| {
                    let mut perturbed = pair;
                    perturb(&mut perturbed[index]);
                    (Normal::compute_joint_improvement(perturbed, THRESHOLD).0 - improvement) / STEP
                };
                assert!((compute_difference(|normal| normal.mean += STEP) - by_mean).abs() < 1e-5);
                assert!(
                    (compute_difference(|normal| normal.standard_deviation += STEP) - by_deviation).abs()
                        < 1e-5
                );
            }
        }
    }
}
