//! Compares a surrogate's forecasts with simulated samples.

use serde::{Serialize, Serializer};

use crate::experiment::statistics::{compute_mean, compute_rank_correlation};
use crate::history::Sample;
use crate::problem::Task;
use crate::statistics::{QuantileMethod, compute_median};
use crate::strategy::Forecast;

/// Scores, indexed by variant and then by the size of the training set.
pub type ScoreTable = Vec<Vec<AccuracyScore>>;

/// The accuracy of one surrogate on the test inputs.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct AccuracyScore {
    /// The rank correlation of predicted and actual robustness. `None` if the actual robustness is constant.
    pub correlation: Option<f64>,
    /// The free-run error, in standard deviations. `None` if the surrogate models no output that is read.
    #[serde(serialize_with = "serialize_optional_float")]
    pub error: Option<f64>,
}

fn serialize_optional_float<S: Serializer>(value: &Option<f64>, serializer: S) -> Result<S::Ok, S::Error> {
    match value {
        Some(value) => crate::json_float::serialize(value, serializer),
        None => serializer.serialize_none(),
    }
}

impl AccuracyScore {
    /// `forecasts` is empty or has one element for each of the `test_samples`.
    pub(super) fn new(task: &Task, test_samples: &[Sample], forecasts: &[Forecast]) -> Self {
        let actual: Vec<f64> = test_samples.iter().map(|sample| sample.robustness[0]).collect();
        let mut predicted: Vec<f64> = forecasts.iter().map(|forecast| forecast.robustness).collect();
        predicted.resize(actual.len(), 0.0);
        let has_variation = actual.iter().any(|&value| value != actual[0]);
        Self {
            correlation: has_variation.then(|| compute_rank_correlation(&actual, &predicted).unwrap_or(0.0)),
            error: compute_free_run_error(task, test_samples, forecasts),
        }
    }

    /// Returns the mean correlation and the median error of `scores`.
    pub(super) fn from_aggregate(scores: impl Iterator<Item = Self> + Clone) -> Self {
        Self {
            correlation: compute_mean(scores.clone().filter_map(|score| score.correlation)),
            error: compute_median(scores.filter_map(|score| score.error), QuantileMethod::Linear),
        }
    }
}

/// Returns the median over samples of the root mean square error, over the steps and the outputs that the
/// requirement reads. Each output is scaled by its standard deviation over those samples and steps.
fn compute_free_run_error(task: &Task, test_samples: &[Sample], forecasts: &[Forecast]) -> Option<f64> {
    let first_prediction = forecasts.iter().find_map(|forecast| forecast.outputs.as_ref())?;
    let step_count = first_prediction.time().len();
    let references = task.requirements[0].readings();
    let mut outputs = Vec::new();
    for (column_index, name) in task.iter_signal_names().enumerate() {
        let is_read = references.iter().any(|reference| reference.signal == *name);
        if is_read && first_prediction.signal(name).is_some() {
            outputs.extend(ScoredOutput::new(name, column_index, step_count, test_samples));
        }
    }
    let sample_errors = test_samples.iter().zip(forecasts).filter_map(|(sample, forecast)| {
        compute_mean(outputs.iter().map(|output| output.compute_relative_squared_error(sample, forecast)))
            .map(f64::sqrt)
    });
    compute_median(sample_errors, QuantileMethod::Linear)
}

/// An output that the requirement reads and the surrogate predicts.
struct ScoredOutput<'a> {
    name: &'a str,
    column_index: usize,
    step_count: usize,
    variance: f64,
}

impl<'a> ScoredOutput<'a> {
    /// Returns `None` if the output is constant over `samples`.
    fn new(name: &'a str, column_index: usize, step_count: usize, samples: &[Sample]) -> Option<Self> {
        let values = samples.iter().flat_map(|sample| get_column(sample, column_index, step_count)).copied();
        let center = compute_mean(values.clone())?;
        let variance = compute_mean(values.map(|value| (value - center).powi(2)))?;
        (variance > 0.0).then_some(Self { name, column_index, step_count, variance })
    }

    /// Returns the mean squared error divided by the variance, or infinity if the prediction is missing or NaN.
    fn compute_relative_squared_error(&self, sample: &Sample, forecast: &Forecast) -> f64 {
        let predicted =
            forecast.outputs.as_ref().and_then(|trace| trace.signal(self.name)).unwrap_or_default();
        let actual = get_column(sample, self.column_index, self.step_count);
        compute_mean(predicted.iter().zip(actual).map(|(predicted, actual)| (predicted - actual).powi(2)))
            .map(|squared_error| squared_error / self.variance)
            .filter(|ratio| !ratio.is_nan())
            .unwrap_or(f64::INFINITY)
    }
}

/// Returns at most `step_count` values: fewer if the simulation terminated early.
fn get_column(sample: &Sample, column_index: usize, step_count: usize) -> &[f64] {
    let Some(trace) = &sample.trace else { return &[] };
    let column = &trace.columns[column_index];
    &column[..step_count.min(column.len())]
}
