//! Aggregates the decisions into few enough factors to display and to fit.

use std::ops;

use ndarray::{Array1, Array2};

use crate::signal::{Interpolation, Range, Space};
use crate::statistics::{QuantileMethod, compute_quantile};

/// An input with more values is divided into this many intervals, each represented by its mean.
const MAX_FACTORS_PER_INPUT: usize = 8;

/// Of more factors, those with the strongest correlation with robustness are kept.
const MAX_FACTORS: usize = 40;

/// Correlations are compared as integers, after multiplication by this.
const CORRELATION_SCALE: f64 = 1e6;

/// Of more observations, an evenly spaced subset is used.
const MAX_OBSERVATIONS: usize = 4_000;

/// A factor with at most this standard deviation, as a fraction of its range, is constant and is dropped.
const MIN_FACTOR_DEVIATION: f64 = 1e-6;

/// Values with at most this standard deviation are standardised to 0.
const MIN_STANDARDIZED_DEVIATION: f64 = 1e-12;

const WINSORIZING_PROBABILITIES: [f64; 2] = [0.05, 0.95];

/// The result of one simulation for one requirement.
#[derive(Clone, Copy, Debug)]
pub struct Observation<'a> {
    /// The simulated decision vector.
    pub decisions: &'a [f64],
    /// The requirement's robustness.
    pub robustness: f64,
    /// Whether the requirement was violated.
    pub is_violated: bool,
}

/// A parameter, one value of an input, or the mean of several consecutive values.
#[derive(Clone, Debug, PartialEq)]
pub struct Factor {
    /// The name of the input or parameter.
    pub signal: String,
    /// The signal's range.
    pub range: Range,
    /// The time interval that it covers; `None` if that is all of the signal, or if the switching times vary.
    pub time: Option<[f64; 2]>,
    /// The indices of the signal's values that it represents.
    pub value_indices: ops::Range<usize>,
    /// The number of values that the signal has.
    pub signal_value_count: usize,
}

/// The factors that varied, and their values in each simulation with a finite robustness.
pub struct FactorTable {
    pub(super) factors: Vec<Factor>,
    /// A row for each simulation and a column for each factor, as fractions of the ranges.
    pub(super) normalized_values: Array2<f64>,
    pub(super) robustness: Array1<f64>,
    pub(super) is_violated: Array1<bool>,
    /// The number of factors before the limit of `MAX_FACTORS` was applied.
    pub(super) candidate_count: usize,
}

struct FactorColumn {
    factor: Factor,
    normalized_values: Array1<f64>,
}

impl FactorTable {
    /// Aggregates the decisions of the `observations`, which are points of `space`.
    pub fn new(space: &Space, observations: &[Observation]) -> Self {
        let stride = observations.len().div_ceil(MAX_OBSERVATIONS).max(1);
        let rows: Vec<_> =
            observations.iter().filter(|row| row.robustness.is_finite()).step_by(stride).collect();
        let robustness: Array1<f64> = rows.iter().map(|row| row.robustness).collect();
        let mut columns = collect_varying_columns(space, &rows);
        let candidate_count = columns.len();
        if candidate_count > MAX_FACTORS {
            let target = standardize_values(&winsorize_values(&robustness));
            columns.sort_by_cached_key(|column| {
                (-CORRELATION_SCALE * standardize_values(&column.normalized_values).dot(&target).abs()) as i64
            });
            columns.truncate(MAX_FACTORS);
        }
        Self {
            normalized_values: Array2::from_shape_fn(
                (rows.len(), columns.len()),
                |(row_index, column_index)| columns[column_index].normalized_values[row_index],
            ),
            factors: columns.into_iter().map(|column| column.factor).collect(),
            robustness,
            is_violated: rows.iter().map(|row| row.is_violated).collect(),
            candidate_count,
        }
    }

    pub(super) fn sample_count(&self) -> usize {
        self.robustness.len()
    }
}

fn collect_varying_columns(space: &Space, rows: &[&Observation]) -> Vec<FactorColumn> {
    let mut columns = Vec::new();
    for (signal_index, ((name, range), block)) in
        space.iter_ranges().zip(space.iter_decision_blocks()).enumerate()
    {
        let domain = space.get_domain(signal_index);
        let value_count = block.len();
        let factor_count = value_count.min(MAX_FACTORS_PER_INPUT);
        for factor_index in 0..factor_count {
            let value_indices =
                factor_index * value_count / factor_count..(factor_index + 1) * value_count / factor_count;
            let means = rows.iter().map(|row| {
                let decisions = &row.decisions[block.clone()][value_indices.clone()];
                let sum: f64 =
                    decisions.iter().map(|&decision| range.normalize(domain.decode_decision(decision))).sum();
                sum / decisions.len() as f64
            });
            let normalized_values: Array1<f64> = means.collect();
            if rows.len() > 1 && normalized_values.std(0.0) > MIN_FACTOR_DEVIATION {
                let time =
                    find_time_interval(space, signal_index, &value_indices).filter(|_| value_count > 1);
                let factor = Factor {
                    signal: name.clone(),
                    range,
                    time,
                    value_indices,
                    signal_value_count: value_count,
                };
                columns.push(FactorColumn { factor, normalized_values });
            }
        }
    }
    columns
}

/// The time interval of an input's `value_indices`; `None` for a parameter, or if the switching times vary.
fn find_time_interval(
    space: &Space,
    signal_index: usize,
    value_indices: &ops::Range<usize>,
) -> Option<[f64; 2]> {
    let (_, input) =
        space.inputs.get_index(signal_index).filter(|_| !space.has_free_switch_times(signal_index))?;
    let end_index = value_indices.end - usize::from(input.interpolation != Interpolation::Constant);
    Some([input.boundaries[value_indices.start], *input.boundaries.get(end_index)?])
}

/// Clamps `values` to their central quantiles, so that no outlier dominates a fit, and scales them into [-1, 1].
pub(super) fn winsorize_values(values: &Array1<f64>) -> Array1<f64> {
    let [low, high] = WINSORIZING_PROBABILITIES.map(|probability| {
        compute_quantile(values.iter().copied(), probability, QuantileMethod::Lower)
            .expect("`values` is not empty")
    });
    let scale = low.abs().max(high.abs()).max(f64::MIN_POSITIVE);
    values.mapv(|value| value.clamp(low, high) / scale)
}

/// Scales `values` to mean 0 and standard deviation 1. Equal values become 0.
pub(super) fn standardize_values(values: &Array1<f64>) -> Array1<f64> {
    let mean = values.mean().unwrap_or(0.0);
    let deviation = values.std(0.0);
    values.mapv(|value| if deviation > MIN_STANDARDIZED_DEVIATION { (value - mean) / deviation } else { 0.0 })
}
