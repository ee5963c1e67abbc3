//! Ranks the factors by their standardised regression coefficients.
//!
//! Saltelli et al., "Global sensitivity analysis: the primer", Wiley 2008.

use faer::Mat;

use super::factors::{Factor, FactorTable, standardize_values, winsorize_values};
use crate::surrogate::RegressionData;

/// The ridge penalty for each simulation. Without it, collinear factors get very large weights.
const RIDGE_PENALTY: f64 = 0.01;

/// A fit needs `MIN_SAMPLES`, and `EXTRA_SAMPLES` more than `SAMPLES_PER_FACTOR` for each factor.
const MIN_SAMPLES: usize = 20;
const SAMPLES_PER_FACTOR: usize = 2;
const EXTRA_SAMPLES: usize = 10;

/// A fit that explains a smaller fraction of the variance is not reported.
const MIN_EXPLAINED_VARIANCE: f64 = 0.25;

/// A weight is reported if its magnitude exceeds both `MIN_WEIGHT` and this many standard errors.
const MIN_STANDARD_ERRORS: f64 = 3.0;
const MIN_WEIGHT: f64 = 0.05;

const MAX_INFLUENCES: usize = 6;

/// A linear fit of robustness to the factors.
#[derive(Clone, Debug)]
pub struct Influences {
    /// The significant weights, by descending magnitude. It is not empty.
    pub strongest: Vec<Influence>,
    /// The fraction of the variance of robustness that the fit explains, adjusted for the number of factors.
    pub explained_variance: f64,
    /// The number of simulations in the fit.
    pub sample_count: usize,
}

/// The regression coefficient of one factor.
#[derive(Clone, Debug)]
pub struct Influence {
    /// The regressor.
    pub factor: Factor,
    /// The derivative of robustness with respect to the factor, with both in standard deviations.
    pub weight: f64,
}

/// `None` if `table` has too few simulations, or no linear function describes them.
pub fn compute_influences(table: &FactorTable) -> Option<Influences> {
    let (sample_count, factor_count) = table.normalized_values.dim();
    let min_sample_count = (SAMPLES_PER_FACTOR * table.candidate_count + EXTRA_SAMPLES).max(MIN_SAMPLES);
    if factor_count == 0 || sample_count < min_sample_count {
        return None;
    }
    let regressors = table.normalized_values.columns().into_iter().map(|column| column.to_owned());
    let columns: Vec<_> = regressors
        .chain([winsorize_values(&table.robustness)])
        .map(|column| standardize_values(&column))
        .collect();
    let data = Mat::from_fn(sample_count, factor_count + 1, |row, column| columns[column][row]);
    let regression = RegressionData {
        data,
        regressor_count: factor_count,
        sqrt_weights: vec![1.0],
        end_steps: vec![sample_count],
    };
    let weights = regression.solve_ridge(|_| RIDGE_PENALTY);
    let residuals =
        regression.data.subcols(0, factor_count) * &weights - regression.data.subcols(factor_count, 1);
    let residual_variance = residuals.squared_norm_l2() / (sample_count - table.candidate_count - 1) as f64;
    let standard_error = (residual_variance / sample_count as f64).sqrt();
    let min_weight = (MIN_STANDARD_ERRORS * standard_error).max(MIN_WEIGHT);

    let mut strongest: Vec<_> = table
        .factors
        .iter()
        .zip(weights.col_as_slice(0))
        .filter(|(_, weight)| weight.abs() > min_weight)
        .map(|(factor, &weight)| Influence { factor: factor.clone(), weight })
        .collect();
    strongest.sort_by(|lhs, rhs| rhs.weight.abs().total_cmp(&lhs.weight.abs()));
    strongest.truncate(MAX_INFLUENCES);
    let explained_variance = 1.0 - residual_variance;
    let is_significant = explained_variance >= MIN_EXPLAINED_VARIANCE && !strongest.is_empty();
    is_significant.then_some(Influences { strongest, explained_variance, sample_count })
}
