//! A Gaussian process from decision vectors to one robustness value, for Bayesian optimisation.

use super::kernel::{Distances, KernelPhase, compute_correlation_derivative, correlation};
use super::kriging::{Kriging, PairwiseDistances, compute_relative_deviation, transpose_points};
use super::{ActiveVariables, Kernel, Normal, Rng, Weights};
use falsum_core::statistics::{QuantileMethod, compute_median};
use falsum_stl::expr::{F32x16, dispatch_simd};

/// The training set size is `MAX_TRAINING_VALUES / dimension`, clamped to
/// `MIN_TRAINING_SAMPLES..=MAX_TRAINING_SAMPLES`.
const MAX_TRAINING_VALUES: usize = 160_000;
const MIN_TRAINING_SAMPLES: usize = 32;
const MAX_TRAINING_SAMPLES: usize = 80;
/// Only this many of the newest pending candidates join the training set.
const MAX_PENDING_POINTS: usize = 32;
/// Values are clamped to this multiple of the median magnitude.
const MAX_SCALED_VALUE: f64 = 100.0;
/// The lower limit of the amplitude, so that the variance on a plateau still grows away from the samples.
const MIN_AMPLITUDE: f32 = 1e-3;

/// A fitted Gaussian process. Its values are robustness divided by its median magnitude, so they have no unit
/// and keep their sign.
pub struct GaussianProcess {
    /// The lowest value among the samples.
    pub min_value: f64,
    /// Indexed by variable, then by sample.
    samples: Vec<Vec<f32>>,
    phase: KernelPhase,
    inverse_squared_length: f32,
    noise: f32,
    mean: f32,
    amplitude: f32,
    coefficients: Vec<f32>,
    /// The inverse of the Cholesky factor.
    whitening: Weights,
    /// Its transpose, with rows and columns reversed so that the zeros trail.
    reversed_whitening_transpose: Weights,
    /// The row of `samples` of each variable of `phase`.
    sample_matrix: Weights,
}

/// The posterior of a Gaussian process at the candidate in each lane.
pub struct Posterior {
    mean: F32x16,
    deviation: F32x16,
    /// For each sample, the derivative of the correlation with it by the squared distance.
    correlation_derivatives: Vec<F32x16>,
    /// The whitened correlations, in reverse order.
    whitened_correlations: Vec<F32x16>,
}

impl Posterior {
    /// Returns the distribution of the candidate in `lane`.
    pub fn get_lane(&self, lane: usize) -> Normal {
        Normal { mean: self.mean.0[lane].into(), standard_deviation: self.deviation.0[lane].into() }
    }
}

/// The data to which a Gaussian process is fitted.
pub struct TrainingSet<'a> {
    /// Points with their robustness, oldest first. An infinite value is clamped to the finite ones.
    pub samples: Vec<(&'a [f64], f64)>,
    /// Points that are assumed to have the mean robustness, which diversifies a batch: the constant liar of
    /// Ginsbourger, Le Riche and Carraro, "Kriging is well-suited to parallelize optimization", 2010.
    pub pending: &'a [Vec<f64>],
}

impl<'a> TrainingSet<'a> {
    /// Returns at most `max_count` samples. If there are more, a third are the newest, a third the lowest,
    /// and the rest are evenly spaced among the others.
    fn select_samples(&self, max_count: usize) -> Vec<(&'a [f64], f64)> {
        let mut older = self.samples.clone();
        if older.len() <= max_count {
            return older;
        }
        let third = max_count / 3;
        let mut selected = older.split_off(older.len() - third);
        older.select_nth_unstable_by(third, |lhs, rhs| lhs.1.total_cmp(&rhs.1));
        let (lowest, others) = older.split_at(third);
        selected.extend_from_slice(lowest);
        let remaining_count = max_count - selected.len();
        selected.extend((0..remaining_count).map(|index| others[index * others.len() / remaining_count]));
        selected
    }

    /// Returns the selected and pending points, and their scaled values. `None` if no value is finite.
    fn scale_samples(&self, max_count: usize) -> Option<(Vec<&'a [f64]>, Vec<f64>)> {
        let samples = self.select_samples(max_count);
        let finite_values = samples.iter().map(|&(_, value)| value).filter(|value| value.is_finite());
        let min = finite_values.clone().reduce(f64::min)?;
        let max = finite_values.clone().reduce(f64::max)?;
        let magnitudes = finite_values.map(f64::abs).filter(|&magnitude| magnitude > 0.0);
        let scale = compute_median(magnitudes, QuantileMethod::Upper).unwrap_or(1.0);
        let mut points: Vec<&[f64]> = samples.iter().map(|&(point, _)| point).collect();
        let mut values: Vec<f64> = samples
            .iter()
            .map(|(_, value)| (value.clamp(min, max) / scale).clamp(-MAX_SCALED_VALUE, MAX_SCALED_VALUE))
            .collect();
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        points.extend(self.pending.iter().rev().take(MAX_PENDING_POINTS).map(Vec::as_slice));
        values.resize(points.len(), mean);
        Some((points, values))
    }
}

impl GaussianProcess {
    /// Fits a process with `kernel` and with `perturbation_count` random neighbours of it, and keeps the most
    /// likely in `kernel`. Returns `None` without two samples and one finite robustness.
    pub fn fit(
        training_set: &TrainingSet,
        active_variables: &ActiveVariables,
        kernel: &mut Kernel,
        perturbation_count: usize,
        rng: &mut Rng,
    ) -> Option<Self> {
        let dimension = training_set.samples.get(1)?.0.len();
        let max_count =
            (MAX_TRAINING_VALUES / dimension.max(1)).clamp(MIN_TRAINING_SAMPLES, MAX_TRAINING_SAMPLES);
        let (points, values) = training_set.scale_samples(max_count)?;
        let samples = transpose_points(&points, dimension);
        let mut pairs = PairwiseDistances::new(&points, dimension);
        let mut fit_kriging = |kernel: &Kernel| {
            pairs.clear();
            pairs.apply_phase(&kernel.build_single_phase(active_variables), &samples);
            Kriging::fit(&pairs, kernel, 1, |sample_index, _| values[sample_index])
        };
        let mut best_fit = fit_kriging(kernel);
        for _ in 0..perturbation_count {
            let neighbor = kernel.sample_neighbor(active_variables, rng);
            let neighbor_fit = fit_kriging(&neighbor);
            if get_log_likelihood(neighbor_fit.as_ref()) > get_log_likelihood(best_fit.as_ref()) {
                *kernel = neighbor;
                best_fit = neighbor_fit;
            }
        }
        let kriging = best_fit?;
        let phase = kernel.build_single_phase(active_variables);
        let whitening = kriging.compute_whitening_matrix();
        let sample_matrix = Weights::from_fn(phase.variables.len(), points.len(), |row, sample_index| {
            points[sample_index][phase.variables[row].index]
        });
        Some(Self {
            min_value: values.iter().copied().fold(f64::INFINITY, f64::min),
            samples,
            phase,
            inverse_squared_length: kriging.inverse_squared_length,
            noise: kernel.noise as f32,
            mean: kriging.outputs[0].mean,
            amplitude: kriging.outputs[0].amplitude.max(MIN_AMPLITUDE),
            coefficients: kriging.coefficients.col_as_slice(0).iter().map(|&entry| entry as f32).collect(),
            whitening: Weights::from_transpose(whitening.transpose()),
            reversed_whitening_transpose: Weights::from_transpose(whitening.as_ref().reverse_rows_and_cols()),
            sample_matrix,
        })
    }

    /// Returns the posterior at `candidates`, which is indexed by decision variable.
    pub fn predict(&self, candidates: &[F32x16]) -> Posterior {
        let sample_count = self.coefficients.len();
        let mut correlations = vec![F32x16::ZERO; sample_count];
        let mut correlation_derivatives = vec![F32x16::ZERO; sample_count];
        let mut whitened_correlations = vec![F32x16::ZERO; sample_count];
        let mut distances = Distances::new(sample_count);
        let mut mean = F32x16::from_scalar(self.mean);
        let relative_deviation = dispatch_simd(
            #[inline(always)]
            || {
                distances.add_phase(&self.phase, &self.samples, candidates);
                for (index, &coefficient) in self.coefficients.iter().enumerate() {
                    let distance = (distances.get_squared_distance(index) * self.inverse_squared_length)
                        .map_lanes(f32::sqrt);
                    correlations[index] = correlation!(distance);
                    correlation_derivatives[index] =
                        compute_correlation_derivative(distance) * self.inverse_squared_length;
                    mean += correlations[index] * coefficient;
                }
                compute_relative_deviation(
                    &self.whitening,
                    self.noise,
                    &correlations,
                    &mut whitened_correlations,
                )
            },
        );
        whitened_correlations.reverse();
        // Only rounding errors take the deviation below that of the noise.
        let deviation = relative_deviation.max(F32x16::from_scalar(self.noise.sqrt())) * self.amplitude;
        Posterior { mean, deviation, correlation_derivatives, whitened_correlations }
    }

    /// Adds to `gradient` the gradient of a function of the `posterior` at `candidates`, given that function's
    /// derivatives by the posterior's mean and deviation.
    pub fn add_gradient(
        &self,
        candidates: &[F32x16],
        posterior: &Posterior,
        [by_mean, by_deviation]: [F32x16; 2],
        gradient: &mut [F32x16],
    ) {
        // For each sample, the function's derivative by the squared distance to it.
        let mut by_distance = vec![F32x16::ZERO; self.coefficients.len()];
        let mut weighted_sums = vec![F32x16::ZERO; self.phase.variables.len()];
        self.reversed_whitening_transpose.multiply_vector(&posterior.whitened_correlations, &mut by_distance);
        by_distance.reverse();
        dispatch_simd(
            #[inline(always)]
            || {
                let variance_factor = by_deviation * (self.amplitude * self.amplitude) / posterior.deviation;
                let mut total = F32x16::ZERO;
                for ((derivative, &coefficient), &correlation_derivative) in
                    by_distance.iter_mut().zip(&self.coefficients).zip(&posterior.correlation_derivatives)
                {
                    *derivative =
                        (by_mean * coefficient - variance_factor * *derivative) * correlation_derivative;
                    total += *derivative;
                }
                self.sample_matrix.multiply_vector(&by_distance, &mut weighted_sums);
                for (variable, &weighted_sum) in self.phase.variables.iter().zip(&weighted_sums) {
                    gradient[variable.index] +=
                        (candidates[variable.index] * total - weighted_sum) * (2.0 * variable.weight);
                }
            },
        );
    }
}

fn get_log_likelihood(kriging: Option<&Kriging>) -> Option<f64> {
    kriging.map(|kriging| kriging.outputs[0].log_likelihood)
}
