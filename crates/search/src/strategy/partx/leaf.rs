//! One subregion of a partition, with its samples and its Gaussian process.
//!
//! In all methods, `points` has the point of every sample of the run, by sample index.

use crate::solve::{Region, maximize_acquisition, sample_uniform_batch};
use crate::strategy::random::sample_uniform;
use crate::strategy::{Rng, SubregionClass};
use crate::surrogate::{ActiveVariables, GaussianProcess, Kernel, Normal, NormalGradient, TrainingSet};
use falsum_stl::expr::LANE_COUNT;

/// The number of kernel variations that a fit tries before a step of optimisation, and before a classification.
const OPTIMIZATION_KERNEL_VARIATIONS: usize = 4;
const CLASSIFICATION_KERNEL_VARIATIONS: usize = 12;
/// The violating fraction of a subregion to which no Gaussian process can be fitted.
const PRIOR_VIOLATING_FRACTION: f64 = 0.5;

#[derive(Clone)]
pub struct PartitionLeaf {
    pub region: Region,
    /// For each bisection from the root, whether this subregion is in the upper half.
    pub path: Vec<bool>,
    pub samples: Vec<LeafSample>,
    pub class: SubregionClass,
    /// The estimated fraction of the subregion that violates the requirement.
    pub violating_fraction: f64,
    /// The number of samples at the last classification.
    classified_sample_count: usize,
    kernel: Kernel,
}

#[derive(Clone, Copy)]
pub struct LeafSample {
    pub sample_index: usize,
    pub robustness: f64,
    /// Whether its point was sampled uniformly from a subregion of this partition.
    pub is_uniform: bool,
}

/// A Gaussian process and the sample with the lowest robustness, both in the subregion's local coordinates.
struct LeafFit {
    process: GaussianProcess,
    incumbent: Vec<f64>,
}

impl PartitionLeaf {
    pub fn new_root(active_variables: &ActiveVariables, dimension: usize) -> Self {
        Self {
            region: Region::unit_cube(dimension),
            path: Vec::new(),
            samples: Vec::new(),
            class: SubregionClass::Open,
            violating_fraction: 0.0,
            classified_sample_count: 0,
            kernel: Kernel::new(active_variables),
        }
    }

    pub fn compute_volume(&self) -> f64 {
        0.5f64.powi(self.path.len() as i32)
    }

    pub fn compute_min_robustness(&self) -> f64 {
        self.samples.iter().map(|sample| sample.robustness).fold(f64::INFINITY, f64::min)
    }

    pub fn has_unclassified_samples(&self) -> bool {
        self.samples.len() > self.classified_sample_count
    }

    /// Returns whether `point` is within the bounds of one decision. An upper bound below 1 is exclusive.
    pub fn contains_coordinate(&self, point: &[f64], decision_index: usize) -> bool {
        let value = point[decision_index];
        let high = self.region.high[decision_index];
        self.region.low[decision_index] <= value && (value < high || high == 1.0)
    }

    pub fn sample_point(&self, rng: &mut Rng) -> Vec<f64> {
        self.region.denormalize_point(sample_uniform(self.region.low.len(), rng))
    }

    /// Bisects the subregion along one decision. `self` becomes the lower half, and the upper half is returned.
    pub fn split_off_upper_half(&mut self, decision_index: usize, points: &[Vec<f64>]) -> Self {
        let midpoint = self.region.low[decision_index].midpoint(self.region.high[decision_index]);
        self.classified_sample_count = 0;
        let mut upper_half = self.clone();
        self.region.high[decision_index] = midpoint;
        upper_half.region.low[decision_index] = midpoint;
        for (half, is_upper) in [(&mut *self, false), (&mut upper_half, true)] {
            half.path.push(is_upper);
            half.samples
                .retain(|sample| (points[sample.sample_index][decision_index] >= midpoint) == is_upper);
        }
        upper_half
    }

    /// Returns the point of the subregion with the maximum expected improvement, or `None` if no Gaussian
    /// process can be fitted.
    pub fn maximize_expected_improvement(
        &mut self,
        active_variables: &ActiveVariables,
        points: &[Vec<f64>],
        pending: &[Vec<f64>],
        rng: &mut Rng,
    ) -> Option<Vec<f64>> {
        let LeafFit { process, incumbent } =
            self.fit_process(active_variables, points, pending, OPTIMIZATION_KERNEL_VARIATIONS, rng)?;
        let threshold = process.min_value;
        let acquisition = |posteriors: &[Normal], gradients: &mut [NormalGradient]| {
            let (improvement, gradient) = posteriors[0].compute_expected_improvement(threshold);
            gradients[0] = gradient;
            improvement
        };
        let mut point = self
            .region
            .denormalize_point(maximize_acquisition(&[process], &incumbent, acquisition, rng).decisions);
        // An upper face inside the unit cube belongs to the adjacent subregion.
        for (value, &high) in point.iter_mut().zip(&self.region.high) {
            if high < 1.0 {
                *value = value.min(high.next_down());
            }
        }
        Some(point)
    }

    /// Sets `class` and `violating_fraction`. The subregion is safe or violating if all its samples, and the band
    /// of `z_score` standard deviations around the posterior mean, are on that side of zero.
    ///
    /// Returns the posteriors at `batch_count` SIMD batches of uniform points, or none if there is no fit.
    pub fn classify_region(
        &mut self,
        active_variables: &ActiveVariables,
        points: &[Vec<f64>],
        z_score: f64,
        batch_count: usize,
        rng: &mut Rng,
    ) -> Vec<Normal> {
        self.class = SubregionClass::Open;
        self.violating_fraction = PRIOR_VIOLATING_FRACTION;
        self.classified_sample_count = self.samples.len();
        let Some(LeafFit { process, incumbent }) =
            self.fit_process(active_variables, points, &[], CLASSIFICATION_KERNEL_VARIATIONS, rng)
        else {
            return Vec::new();
        };
        let mut posteriors = Vec::with_capacity(batch_count * LANE_COUNT);
        for _ in 0..batch_count {
            let batch = process.predict(&sample_uniform_batch(incumbent.len(), rng));
            posteriors.extend((0..LANE_COUNT).map(|lane| batch.get_lane(lane)));
        }
        let probability_sum: f64 = posteriors.iter().map(|posterior| posterior.compute_cdf(0.0)).sum();
        self.violating_fraction = probability_sum / posteriors.len() as f64;

        let is_positive = self.compute_min_robustness() > 0.0;
        let sign = if is_positive { 1.0 } else { -1.0 };
        // Positive where the confidence band extends across zero, away from the samples' side.
        let compute_overshoot =
            |posterior: &Normal| z_score * posterior.standard_deviation - sign * posterior.mean;
        let acquisition = |posteriors: &[Normal], gradients: &mut [NormalGradient]| {
            gradients[0] = [-sign, z_score];
            compute_overshoot(&posteriors[0])
        };
        if self.samples.iter().all(|sample| sign * sample.robustness > 0.0)
            && posteriors.iter().all(|posterior| compute_overshoot(posterior) < 0.0)
            && maximize_acquisition(&[process], &incumbent, acquisition, rng).value < 0.0
        {
            self.class = if is_positive { SubregionClass::Safe } else { SubregionClass::Violating };
        }
        posteriors
    }

    fn fit_process(
        &mut self,
        active_variables: &ActiveVariables,
        points: &[Vec<f64>],
        pending: &[Vec<f64>],
        variation_count: usize,
        rng: &mut Rng,
    ) -> Option<LeafFit> {
        let local_points: Vec<_> = self
            .samples
            .iter()
            .map(|sample| self.to_local_coordinates(&points[sample.sample_index]))
            .collect();
        let local_pending: Vec<_> = (pending.iter())
            .map(|point| self.to_local_coordinates(point))
            .filter(|point| point.iter().all(|value| (0.0..=1.0).contains(value)))
            .collect();
        let samples: Vec<(&[f64], f64)> = local_points
            .iter()
            .zip(&self.samples)
            .map(|(point, sample)| (&point[..], sample.robustness))
            .collect();
        let &(incumbent, _) = samples.iter().min_by(|(_, lhs), (_, rhs)| lhs.total_cmp(rhs))?;
        let training_set = TrainingSet { samples, pending: &local_pending };
        let process =
            GaussianProcess::fit(&training_set, active_variables, &mut self.kernel, variation_count, rng)?;
        Some(LeafFit { process, incumbent: incumbent.to_vec() })
    }

    /// Applies the affine map that takes the subregion to the unit cube.
    fn to_local_coordinates(&self, point: &[f64]) -> Vec<f64> {
        let bounds = self.region.low.iter().zip(&self.region.high);
        bounds.zip(point).map(|((low, high), value)| (value - low) / (high - low)).collect()
    }
}
