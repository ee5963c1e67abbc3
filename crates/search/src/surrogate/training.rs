//! The traces to which one surrogate is fitted. Of a truncated trace, only the simulated prefix is used.

use std::ops::RangeInclusive;

use faer::Mat;

use super::{Dynamics, Encoder, RegressionData, SignalBatch, SignalLayout, Standardizer, Weights};
use falsum_core::history::GridTrace;
use falsum_stl::expr::{F32x16, LANE_COUNT};

/// The ridge penalty of the fit of the initial outputs.
const INITIAL_OUTPUT_RIDGE: f64 = 1e-5;
/// The constant regressor of that fit. It is large so that the ridge hardly penalises it, and a fixed initial
/// output gets no coefficient on the inputs.
const INITIAL_OUTPUT_CONSTANT: f32 = 1e3;

/// A trace with its weight in a fit.
#[derive(Clone, Copy)]
pub struct WeightedTrace<'a> {
    /// The trace on the grid.
    pub trace: &'a GridTrace,
    /// Only the ratios of weights matter.
    pub weight: f64,
}

/// Standardised, weighted traces in batches of [`LANE_COUNT`].
pub struct TrainingTraces {
    /// The signals and steps of every trace.
    pub layout: SignalLayout,
    batches: Vec<TrainingBatch>,
}

struct TrainingBatch {
    signals: SignalBatch,
    /// For each used lane, the square root of its weight.
    sqrt_weights: Vec<f64>,
    /// For each used lane, the number of steps that were simulated.
    step_counts: Vec<usize>,
}

/// Given a batch and a step, writes the regressors and then the targets of one regression row in each lane.
pub type RowWriter<'a> = dyn FnMut(&SignalBatch, usize, &mut [F32x16], &mut [F32x16]) + 'a;

impl TrainingTraces {
    /// Keeps the first `step_count` steps of `traces`, with all inputs and the task's signals with indices
    /// `output_columns`. Traces that have diverged are dropped.
    pub fn new(
        encoder: &Encoder,
        output_columns: &[usize],
        step_count: usize,
        traces: &[WeightedTrace],
    ) -> Self {
        let fit_standardizer = |&column: &usize| {
            Standardizer::from_series(traces.iter().map(|WeightedTrace { trace, .. }| {
                &trace.columns[column][..step_count.min(trace.simulated_step_count)]
            }))
        };
        let output_standardizers: Vec<Standardizer> = output_columns.iter().map(fit_standardizer).collect();
        let is_bounded = |WeightedTrace { trace, .. }: &WeightedTrace| {
            output_columns.iter().zip(&output_standardizers).all(|(&column, standardizer)| {
                trace.columns[column][..step_count].iter().all(|&value| standardizer.contains(value))
            })
        };
        let traces: Vec<WeightedTrace> = traces.iter().copied().filter(is_bounded).collect();
        let layout = SignalLayout {
            input_count: encoder.input_count(),
            varying_input_count: encoder.varying_input_count,
            columns: (0..encoder.input_count()).chain(output_columns.iter().copied()).collect(),
            standardizers: [&encoder.standardizers[..], &output_standardizers].concat(),
            step_count,
        };
        let mean_weight = traces.iter().map(|weighted| weighted.weight).sum::<f64>() / traces.len() as f64;
        let batches = traces.chunks(LANE_COUNT).map(|chunk| TrainingBatch {
            signals: layout.pack_traces(&chunk.iter().map(|weighted| weighted.trace).collect::<Vec<_>>()),
            sqrt_weights: chunk.iter().map(|weighted| (weighted.weight / mean_weight).sqrt()).collect(),
            step_counts: chunk.iter().map(|weighted| weighted.trace.simulated_step_count).collect(),
        });
        Self { batches: batches.collect(), layout }
    }

    /// The number of traces that were kept.
    pub fn trace_count(&self) -> usize {
        self.batches.iter().map(|batch| batch.sqrt_weights.len()).sum()
    }

    /// Builds a regression with one row for each trace at each of the first `step_count` steps. `write_row`
    /// may read the next step; rows for which that step was not simulated are zero.
    pub fn build_regression(
        &self,
        step_count: usize,
        regressor_count: usize,
        target_count: usize,
        write_row: &mut RowWriter,
    ) -> RegressionData {
        let trace_count = self.trace_count();
        let mut data = Mat::zeros(trace_count * step_count, regressor_count + target_count);
        let mut row = vec![F32x16::ZERO; regressor_count + target_count];
        for (batch_index, batch) in self.batches.iter().enumerate() {
            for step in 0..step_count {
                let (regressors, targets) = row.split_at_mut(regressor_count);
                write_row(&batch.signals, step, regressors, targets);
                for (column, lanes) in row.iter().enumerate() {
                    let entries =
                        &mut data.col_as_slice_mut(column)[step * trace_count + batch_index * LANE_COUNT..];
                    let traces = batch.sqrt_weights.iter().zip(&batch.step_counts);
                    for ((entry, &value), (sqrt_weight, &simulated_step_count)) in
                        entries.iter_mut().zip(&lanes.0).zip(traces)
                    {
                        let is_simulated = step + 1 < simulated_step_count;
                        *entry = if is_simulated { f64::from(value) * sqrt_weight } else { 0.0 };
                    }
                }
            }
        }
        RegressionData {
            data,
            regressor_count,
            sqrt_weights: self.batches.iter().flat_map(|batch| &batch.sqrt_weights).copied().collect(),
            end_steps: self
                .batches
                .iter()
                .flat_map(|batch| &batch.step_counts)
                .map(|count| count - 1)
                .collect(),
        }
    }

    /// Fits the outputs at step 0 as an affine function of the inputs at step 0.
    pub(super) fn fit_initial_outputs(&self) -> Weights {
        let input_count = self.layout.input_count;
        let mut write_row = |batch: &SignalBatch, _, regressors: &mut [F32x16], targets: &mut [F32x16]| {
            regressors[..input_count].copy_from_slice(batch.inputs(0));
            regressors[input_count] = F32x16::from_scalar(INITIAL_OUTPUT_CONSTANT);
            targets.copy_from_slice(batch.outputs(0));
        };
        let regression =
            self.build_regression(1, input_count + 1, self.layout.output_count(), &mut write_row);
        let mut solution = regression.solve_ridge(|_| INITIAL_OUTPUT_RIDGE);
        for output in 0..solution.ncols() {
            solution[(input_count, output)] *= f64::from(INITIAL_OUTPUT_CONSTANT);
        }
        Weights::from_transpose(solution.as_ref())
    }

    /// Returns the range of the standardised `output` over all traces, extended to include 0.
    pub fn compute_output_range(&self, output: usize) -> RangeInclusive<f32> {
        let mut minima = F32x16::ZERO;
        let mut maxima = F32x16::ZERO;
        for batch in &self.batches {
            for step in 0..self.layout.step_count {
                let value = batch.signals.outputs(step)[output];
                minima = minima.min(value);
                maxima = maxima.max(value);
            }
        }
        minima.0.into_iter().fold(0.0, f32::min)..=maxima.0.into_iter().fold(0.0, f32::max)
    }

    /// Returns the weighted mean square error of simulating `dynamics` from each trace's initial outputs.
    pub fn compute_free_run_error(&self, dynamics: &dyn Dynamics) -> f64 {
        let mut total_error = 0.0;
        for batch in &self.batches {
            let squared_errors = batch.sum_squared_errors(dynamics);
            let lanes = squared_errors.0.iter().zip(&batch.sqrt_weights);
            total_error += lanes.map(|(&error, root)| f64::from(error) * root * root).sum::<f64>();
        }
        let value_count = self.trace_count() * self.layout.step_count * self.layout.output_count();
        let mean_error = total_error / value_count.max(1) as f64;
        if mean_error.is_nan() { f64::INFINITY } else { mean_error }
    }
}

impl TrainingBatch {
    /// Returns each lane's squared free-run error, summed over its outputs and simulated steps.
    fn sum_squared_errors(&self, dynamics: &dyn Dynamics) -> F32x16 {
        let step_count = self.signals.step_count();
        let mut prediction = self.signals.clone();
        dynamics.predict_outputs(&mut prediction);
        for (lane, &simulated_step_count) in self.step_counts.iter().enumerate() {
            for step in simulated_step_count..step_count {
                for (predicted, actual) in
                    prediction.outputs_mut(step).iter_mut().zip(self.signals.outputs(step))
                {
                    predicted.0[lane] = actual.0[lane];
                }
            }
        }
        let mut sum = F32x16::ZERO;
        for step in 0..step_count {
            for (&predicted, &actual) in prediction.outputs(step).iter().zip(self.signals.outputs(step)) {
                sum += (predicted - actual) * (predicted - actual);
            }
        }
        sum
    }
}
