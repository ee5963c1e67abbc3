//! Weighted least squares with many targets.

use faer::linalg::solvers::Solve;
use faer::{Mat, Side};

use super::Weights;

/// The lower limit of a step's total weight, which is 0 if every trace has ended before that step.
const MIN_TOTAL_WEIGHT: f64 = 1e-9;

/// Must be called before a matrix product or factorisation. diffsol enables faer's threads, with which the
/// rounding of a fit would depend on the number of cores.
pub(crate) fn disable_faer_parallelism() {
    faer::set_global_parallelism(faer::Par::Seq);
}

/// The data of a regression. Rows are ordered by step, and within a step by trace.
pub struct RegressionData {
    /// The regressors, then the targets, multiplied by the square root of the trace's weight.
    pub data: Mat<f64>,
    /// The number of leading columns of `data` that are regressors.
    pub regressor_count: usize,
    /// For each trace, the square root of its weight. The mean weight is 1.
    pub sqrt_weights: Vec<f64>,
    /// For each trace, the step from which its rows are zero because it has ended.
    pub end_steps: Vec<usize>,
}

impl RegressionData {
    /// Subtracts from each step's rows their weighted mean. Returns the means, one row for each step.
    pub fn subtract_step_means(&mut self) -> Mat<f64> {
        let trace_count = self.sqrt_weights.len();
        Mat::from_fn(self.data.nrows() / trace_count, self.data.ncols(), |step, column| {
            let entries = &mut self.data.col_as_slice_mut(column)[step * trace_count..][..trace_count];
            let step_roots = self
                .sqrt_weights
                .iter()
                .zip(&self.end_steps)
                .map(|(&root, &end)| if step < end { root } else { 0.0 });
            let ended_weight: f64 = self
                .sqrt_weights
                .iter()
                .zip(step_roots.clone())
                .map(|(root, step_root)| root * (root - step_root))
                .sum();
            let sum: f64 = entries.iter().zip(step_roots.clone()).map(|(entry, root)| entry * root).sum();
            let mean = sum / (trace_count as f64 - ended_weight).max(MIN_TOTAL_WEIGHT);
            for (entry, root) in entries.iter_mut().zip(step_roots) {
                *entry -= mean * root;
            }
            mean
        })
    }

    /// Returns the mean products of the regressors with themselves (the Gram matrix), and with the targets.
    fn build_normal_equations(&self) -> (Mat<f64>, Mat<f64>) {
        disable_faer_parallelism();
        let normalization = faer::Scale(1.0 / self.data.nrows().max(1) as f64);
        let products = self.data.subcols(0, self.regressor_count).transpose() * &self.data * normalization;
        let (gram, moments) = products.as_ref().split_at_col(self.regressor_count);
        (gram.to_owned(), moments.to_owned())
    }

    /// Returns a column of ridge coefficients for each target, or zeros if the system is singular.
    /// `compute_penalty` maps a regressor's mean square to its penalty.
    pub fn solve_ridge(&self, compute_penalty: impl Fn(f64) -> f64) -> Mat<f64> {
        let (mut gram, moments) = self.build_normal_equations();
        for index in 0..gram.nrows() {
            let mean_square = gram[(index, index)];
            gram[(index, index)] = mean_square + compute_penalty(mean_square);
        }
        solve_positive_definite(&gram, &moments)
    }

    /// Returns, for each of `ranks`, the ridge solution within that many leading principal directions.
    pub fn solve_truncated(&self, ranks: &[usize], penalty: f64) -> Vec<Weights> {
        let (gram, moments) = self.build_normal_equations();
        let Ok(eigen) = gram.self_adjoint_eigen(Side::Lower) else { return Vec::new() };
        let size = gram.nrows();
        let projected = eigen.U().transpose() * moments;
        let scaled = Mat::from_fn(size, projected.ncols(), |row, column| {
            projected[(row, column)] / (eigen.S()[row].max(0.0) + penalty)
        });
        let solve_with_rank = |&rank: &usize| {
            let rank = rank.min(size);
            // The eigenvalues are in ascending order.
            let solution = eigen.U().subcols(size - rank, rank) * scaled.subrows(size - rank, rank);
            Weights::from_transpose(solution.as_ref())
        };
        ranks.iter().map(solve_with_rank).collect()
    }
}

/// Not generic, so that callers in other crates do not instantiate the factorisation again.
fn solve_positive_definite(matrix: &Mat<f64>, right_hand_sides: &Mat<f64>) -> Mat<f64> {
    match matrix.llt(Side::Lower) {
        Ok(cholesky) => cholesky.solve(right_hand_sides),
        Err(_) => Mat::zeros(right_hand_sides.nrows(), right_hand_sides.ncols()),
    }
}
