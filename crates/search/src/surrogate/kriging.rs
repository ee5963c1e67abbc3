//! The linear algebra of a Gaussian process with an unknown constant mean: Rasmussen and Williams, "Gaussian
//! Processes for Machine Learning", 2006, chapters 2 and 5. Every Gaussian process in this crate is fitted here.

use faer::{Mat, Side};

use super::kernel::{Distances, KernelPhase, correlation};
use super::{Kernel, Weights, pack_lanes};
use falsum_stl::expr::{F32x16, LANE_COUNT, dispatch_simd};

/// The mean squared distance includes one extra pair at this squared distance, so that it is always positive.
const PRIOR_SQUARED_DISTANCE: f64 = 0.5;
/// An output whose estimated variance is at most this is treated as constant.
const MIN_OUTPUT_VARIANCE: f64 = 1e-10;

/// Returns, for each of the `dimension` decisions, its value at each of `points`.
pub(super) fn transpose_points(points: &[&[f64]], dimension: usize) -> Vec<Vec<f32>> {
    (0..dimension).map(|index| points.iter().map(|point| point[index] as f32).collect()).collect()
}

/// The weighted squared distances between all pairs of training points, updated one kernel phase at a time.
pub(super) struct PairwiseDistances {
    point_count: usize,
    batches: Vec<DistanceBatch>,
}

/// The distances from one SIMD batch of training points to all training points.
struct DistanceBatch {
    /// One vector for each decision, with one point in each lane.
    points: Vec<F32x16>,
    distances: Distances,
}

impl PairwiseDistances {
    /// Creates the distances before the first phase, which are all 0.
    pub fn new(points: &[&[f64]], dimension: usize) -> Self {
        let batches = points.chunks(LANE_COUNT).map(|chunk| DistanceBatch {
            points: (0..dimension).map(|index| pack_lanes(chunk, |point| point[index] as f32)).collect(),
            distances: Distances::new(points.len()),
        });
        Self { point_count: points.len(), batches: batches.collect() }
    }

    /// Updates the distances with the next `phase`. `transposed_points` is the result of `transpose_points`.
    pub fn apply_phase(&mut self, phase: &KernelPhase, transposed_points: &[Vec<f32>]) {
        dispatch_simd(
            #[inline(always)]
            || {
                for batch in &mut self.batches {
                    batch.distances.add_phase(phase, transposed_points, &batch.points);
                }
            },
        );
    }

    /// Resets all distances to 0.
    pub fn clear(&mut self) {
        for batch in &mut self.batches {
            batch.distances = Distances::new(self.point_count);
        }
    }

    fn to_matrix(&self) -> Mat<f64> {
        Mat::from_fn(self.point_count, self.point_count, |row, column| {
            self.batches[row / LANE_COUNT].distances.get_squared_distance(column).0[row % LANE_COUNT].into()
        })
    }
}

/// A fit of several outputs at the same training points. They share one Cholesky factorisation.
pub(super) struct Kriging {
    /// The factor by which squared distances are multiplied.
    pub inverse_squared_length: f32,
    /// One column for each output. Its dot product with a point's correlations with the training points is the
    /// posterior mean minus the constant mean.
    pub coefficients: Mat<f64>,
    pub outputs: Vec<KrigingOutput>,
    /// The lower factor of the correlation matrix.
    cholesky: Mat<f64>,
}

/// The estimated hyperparameters of one output.
#[derive(Clone, Copy)]
pub(super) struct KrigingOutput {
    /// The constant mean.
    pub mean: f32,
    /// The prior standard deviation.
    pub amplitude: f32,
    /// The restricted log-likelihood, up to a constant. It is 0 for a constant output.
    pub log_likelihood: f64,
}

impl Kriging {
    /// Fits `output_count` outputs, whose training values are `get_target(point_index, output_index)`. Returns
    /// `None` if the correlation matrix is not positive definite.
    pub fn fit(
        distances: &PairwiseDistances,
        kernel: &Kernel,
        output_count: usize,
        get_target: impl Fn(usize, usize) -> f64,
    ) -> Option<Self> {
        let targets = Mat::from_fn(distances.point_count, output_count + 1, |row, column| {
            if column < output_count { get_target(row, column) } else { 1.0 }
        });
        Self::fit_matrix(distances, kernel, targets)
    }

    /// `targets` has one column for each output, and then a column of ones for the constant mean.
    fn fit_matrix(distances: &PairwiseDistances, kernel: &Kernel, mut targets: Mat<f64>) -> Option<Self> {
        let point_count = targets.nrows();
        let output_count = targets.ncols() - 1;
        let mut gram = distances.to_matrix();
        let pair_count = point_count * (point_count - 1) + 1;
        let mean_squared_distance = (gram.sum() + PRIOR_SQUARED_DISTANCE) / pair_count as f64;
        let inverse_squared_length =
            1.0 / (mean_squared_distance * kernel.length_scale * kernel.length_scale);
        // The factorisation reads only the lower triangle.
        for column in 0..point_count {
            for entry in &mut gram.col_as_slice_mut(column)[column..] {
                *entry = correlation!((*entry * inverse_squared_length).sqrt());
            }
            gram[(column, column)] += kernel.noise;
        }
        let cholesky = gram.llt(Side::Lower).ok()?.L().to_owned();

        cholesky.solve_lower_triangular_in_place(&mut targets);
        let whitened_ones = targets.col_as_slice(output_count).to_vec();
        let mean_precision = compute_dot_product(&whitened_ones, &whitened_ones);
        let half_log_determinant: f64 = (0..point_count).map(|i| cholesky[(i, i)].ln()).sum();
        let complexity_penalty = half_log_determinant + 0.5 * mean_precision.ln();
        let mut outputs = Vec::with_capacity(output_count);
        for output_index in 0..output_count {
            let residuals = targets.col_as_slice_mut(output_index);
            let mean = compute_dot_product(residuals, &whitened_ones) / mean_precision;
            for (residual, whitened_one) in residuals.iter_mut().zip(&whitened_ones) {
                *residual -= mean * whitened_one;
            }
            let variance = compute_dot_product(residuals, residuals) / (point_count.max(2) - 1) as f64;
            let log_likelihood = if variance > MIN_OUTPUT_VARIANCE {
                -(complexity_penalty + 0.5 * (point_count - 1) as f64 * variance.ln())
            } else {
                0.0
            };
            outputs.push(KrigingOutput {
                mean: mean as f32,
                amplitude: variance.sqrt() as f32,
                log_likelihood,
            });
        }
        cholesky.transpose().solve_upper_triangular_in_place(&mut targets);
        targets.truncate(point_count, output_count);
        Some(Self {
            inverse_squared_length: inverse_squared_length as f32,
            coefficients: targets,
            outputs,
            cholesky,
        })
    }

    /// Returns the inverse of the Cholesky factor, which whitens correlations with the training points.
    pub fn compute_whitening_matrix(&self) -> Mat<f64> {
        let mut inverse = Mat::identity(self.cholesky.nrows(), self.cholesky.nrows());
        self.cholesky.solve_lower_triangular_in_place(&mut inverse);
        inverse
    }
}

fn compute_dot_product(lhs: &[f64], rhs: &[f64]) -> f64 {
    lhs.iter().zip(rhs).map(|(lhs, rhs)| lhs * rhs).sum()
}

/// Returns the posterior standard deviation, divided by the amplitude, of a batch of points with these
/// `correlations` with the training points. Writes the whitened correlations to `whitened`.
#[inline(always)]
pub(super) fn compute_relative_deviation(
    whitening: &Weights,
    noise: f32,
    correlations: &[F32x16],
    whitened: &mut [F32x16],
) -> F32x16 {
    whitening.multiply_vector_inline(correlations, whitened);
    let mut variance = F32x16::from_scalar(1.0 + noise);
    for &component in &*whitened {
        variance = variance - component * component;
    }
    variance.max(F32x16::ZERO).map_lanes(f32::sqrt)
}
