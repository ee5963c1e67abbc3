//! A neural network that predicts the signals of one requirement on the surrogate grid.

use ndarray::{Array2, ArrayView2};
use rand::RngExt;

use crate::strategy::{Rng, Round};
use crate::surrogate::{GridFormula, NeuralNetwork, Standardizer};
use falsum_core::history::{GridTrace, History, Sample};
use falsum_core::signal::Trace;

/// A mini-batch has this many traces, and this many random grid steps of each.
const BATCH_TRACE_COUNT: usize = 8;
const BATCH_STEP_COUNT: usize = 16;
/// This many traces of a mini-batch are drawn from the newest [`RECENT_TRACE_COUNT`].
const BATCH_RECENT_COUNT: usize = 2;
/// The number of traces that count as recent. One update trains for at most this many new traces.
const RECENT_TRACE_COUNT: usize = 10;
/// The number of training steps for a new trace is proportional to `1 + WARM_UP_TRACE_COUNT / trace_count`.
const WARM_UP_TRACE_COUNT: usize = 100;
/// Training targets are clamped to this many standard deviations.
const MAX_STANDARDIZED_TARGET: f32 = 10.0;

#[derive(Clone, Copy)]
pub struct TrainingTrace<'a> {
    decisions: &'a [f64],
    trace: &'a GridTrace,
}

impl<'a> TrainingTrace<'a> {
    /// Returns `None` if `sample` has no trace.
    pub fn from_sample(sample: &'a Sample) -> Option<Self> {
        Some(Self { decisions: &sample.decisions, trace: sample.trace.as_ref()? })
    }

    /// Returns the values of `column` at those of the first `max_step_count` grid steps that the trace covers.
    fn get_column(self, column: usize, max_step_count: usize) -> &'a [f64] {
        &self.trace.columns[column][..self.trace.simulated_step_count.min(max_step_count)]
    }
}

pub struct SignalModel {
    pub grid_formula: GridFormula,
    /// The network has one standardised output for each signal reference of the formula.
    pub standardizers: Vec<Standardizer>,
    network: NeuralNetwork,
    /// The number of traces at the last call to [`Self::train_network`].
    trained_trace_count: usize,
}

impl SignalModel {
    /// Creates an untrained model of the round's target requirement. `traces` determine the standardisation.
    pub fn new(round: &mut Round, traces: &[TrainingTrace], hidden_width: usize) -> Self {
        let task = &round.history.task;
        let grid_formula = GridFormula::new(round.history, &task.requirements[round.requirement]);
        let standardizers: Vec<Standardizer> = (grid_formula.columns.iter())
            .map(|&column| {
                Standardizer::from_series(
                    traces.iter().map(|trace| trace.get_column(column, grid_formula.step_count)),
                )
            })
            .collect();
        let network =
            NeuralNetwork::new(task.space.dimension(), hidden_width, standardizers.len(), &mut round.rng);
        Self { grid_formula, standardizers, network, trained_trace_count: 0 }
    }

    /// Trains for a number of steps that depends on how many of `traces` are new.
    pub fn train_network(&mut self, traces: &[TrainingTrace], steps_per_trace: usize, rng: &mut Rng) {
        let trace_count = traces.len();
        let new_trace_count = (trace_count - self.trained_trace_count).min(RECENT_TRACE_COUNT);
        let training_step_count = new_trace_count * steps_per_trace * (trace_count + WARM_UP_TRACE_COUNT)
            / trace_count.max(RECENT_TRACE_COUNT);
        for _ in 0..training_step_count {
            self.train_on_batch(&sample_batch(traces, rng), rng);
        }
        self.trained_trace_count = trace_count;
    }

    fn train_on_batch(&mut self, batch: &[TrainingTrace], rng: &mut Rng) {
        let steps = Array2::from_shape_fn((batch.len(), BATCH_STEP_COUNT), |(trace_index, _)| {
            rng.random_range(
                0..batch[trace_index].trace.simulated_step_count.min(self.grid_formula.step_count),
            )
        });
        let targets =
            Array2::from_shape_fn((steps.len(), self.standardizers.len()), |(row, output_index)| {
                let trace_index = row / BATCH_STEP_COUNT;
                let step = steps[(trace_index, row % BATCH_STEP_COUNT)];
                let value = batch[trace_index].trace.columns[self.grid_formula.columns[output_index]][step];
                let standardized = self.standardizers[output_index].to_standardized(value);
                standardized.clamp(-MAX_STANDARDIZED_TARGET, MAX_STANDARDIZED_TARGET)
            });
        let points: Vec<&[f64]> = batch.iter().map(|trace| trace.decisions).collect();
        self.network.train_on_batch(encode_points(&points), self.encode_steps(steps.view()), &targets);
    }

    /// Returns the predicted values of each signal reference at each grid step, in physical units.
    pub fn predict_signals(&self, point: &[f64]) -> Vec<Vec<f64>> {
        let steps = Array2::from_shape_fn((1, self.grid_formula.step_count), |(_, step)| step);
        let pass = self.network.run_forward(encode_points(&[point]), self.encode_steps(steps.view()));
        (pass.outputs.columns().into_iter().zip(&self.standardizers))
            .map(|(column, standardizer)| {
                column.iter().map(|&value| standardizer.to_physical(value)).collect()
            })
            .collect()
    }

    /// Returns the gradient with respect to `point`, up to a positive factor, of the sum over `i` of
    /// `weights[i]` times the standardised output `i` at grid step `steps[i]`.
    pub fn compute_point_gradient(&self, point: &[f64], steps: &[usize], weights: &[f32]) -> Array2<f32> {
        let steps = Array2::from_shape_fn((1, steps.len()), |(_, output_index)| steps[output_index]);
        let pass = self.network.run_forward(encode_points(&[point]), self.encode_steps(steps.view()));
        self.network.run_backward(&pass, &Array2::from_diag(&ndarray::aview1(weights))).points
    }

    /// Returns a trace of those predicted `signals` that are outputs of the system, or `None` if it is invalid.
    pub fn build_output_trace(&self, history: &History, signals: Vec<Vec<f64>>) -> Option<Trace> {
        let names = self.grid_formula.formula.readings().iter().map(|reference| &reference.signal);
        let outputs = names.zip(signals).filter(|(name, _)| history.task.outputs.contains(name));
        Trace::new(history.grid.time[..self.grid_formula.step_count].to_vec(), outputs).ok()
    }

    /// Maps grid steps to the network's time inputs in [-1, 1].
    fn encode_steps(&self, steps: ArrayView2<usize>) -> Array2<f32> {
        steps.mapv(|step| 2.0 * step as f32 / (self.grid_formula.step_count - 1) as f32 - 1.0)
    }
}

/// Maps decisions to the network's inputs in [-1, 1], with one row for each of `points`.
fn encode_points(points: &[&[f64]]) -> Array2<f32> {
    let shape = (points.len(), points[0].len());
    Array2::from_shape_fn(shape, |(row, column)| 2.0 * points[row][column] as f32 - 1.0)
}

fn sample_batch<'a>(traces: &[TrainingTrace<'a>], rng: &mut Rng) -> Vec<TrainingTrace<'a>> {
    let first_recent_index = traces.len().saturating_sub(RECENT_TRACE_COUNT);
    let batch = (0..BATCH_TRACE_COUNT).map(|row| {
        let first_index = if row < BATCH_RECENT_COUNT { first_recent_index } else { 0 };
        traces[rng.random_range(first_index..traces.len())]
    });
    batch.collect()
}
