//! Standardised traces on the grid, one in each SIMD lane.

use super::Standardizer;
use falsum_core::history::GridTrace;
use falsum_stl::expr::{F32x16, LANE_COUNT};

/// The signals that a surrogate models: the inputs, then the outputs.
#[derive(Clone, Debug)]
pub struct SignalLayout {
    /// The number of inputs. A parameter is a constant input.
    pub input_count: usize,
    /// The number of inputs that vary in time. They precede the parameters.
    pub varying_input_count: usize,
    /// For each signal, its index among the task's signals.
    pub columns: Vec<usize>,
    /// For each signal, its standardisation.
    pub standardizers: Vec<Standardizer>,
    /// The number of grid steps.
    pub step_count: usize,
}

/// The signals of a [`SignalLayout`], for one trace in each lane.
#[derive(Clone, Debug)]
pub struct SignalBatch {
    input_count: usize,
    signal_count: usize,
    /// Indexed by step, then by signal.
    values: Vec<F32x16>,
}

/// Puts the values of up to [`LANE_COUNT`] items into one vector. Unused lanes repeat the last item.
pub(crate) fn pack_lanes<T>(items: &[T], get_value: impl Fn(&T) -> f32) -> F32x16 {
    let mut lanes = F32x16::from_scalar(get_value(&items[items.len() - 1]));
    for (lane, item) in lanes.0.iter_mut().zip(items) {
        *lane = get_value(item);
    }
    lanes
}

impl SignalLayout {
    /// The number of modelled outputs.
    pub fn output_count(&self) -> usize {
        self.columns.len() - self.input_count
    }

    /// Returns the index in this layout of the task's signal with index `column`.
    pub fn find_signal(&self, column: usize) -> usize {
        let index = self.columns.iter().position(|&other_column| other_column == column);
        index.expect("a layout has every signal that its formula reads")
    }

    /// Creates a batch in which every value is 0.
    pub fn create_batch(&self) -> SignalBatch {
        let signal_count = self.columns.len();
        let values = vec![F32x16::ZERO; signal_count * self.step_count];
        SignalBatch { input_count: self.input_count, signal_count, values }
    }

    /// Standardises up to [`LANE_COUNT`] `traces` into a batch.
    pub fn pack_traces(&self, traces: &[&GridTrace]) -> SignalBatch {
        debug_assert!(traces.len() <= LANE_COUNT);
        let mut batch = self.create_batch();
        for (signal, (&column, standardizer)) in self.columns.iter().zip(&self.standardizers).enumerate() {
            let series: Vec<&[f64]> = traces.iter().map(|trace| &trace.columns[column][..]).collect();
            for step in 0..self.step_count {
                batch.row_mut(step)[signal] =
                    pack_lanes(&series, |values| standardizer.to_standardized(values[step]));
            }
        }
        batch
    }
}

impl SignalBatch {
    /// The number of grid steps.
    #[inline(always)]
    pub fn step_count(&self) -> usize {
        self.values.len() / self.signal_count
    }

    /// The inputs, then the outputs, at `step`.
    #[inline(always)]
    pub fn row(&self, step: usize) -> &[F32x16] {
        &self.values[step * self.signal_count..][..self.signal_count]
    }

    /// The inputs, then the outputs, at `step`.
    #[inline(always)]
    pub fn row_mut(&mut self, step: usize) -> &mut [F32x16] {
        &mut self.values[step * self.signal_count..][..self.signal_count]
    }

    /// The inputs at `step`.
    #[inline(always)]
    pub fn inputs(&self, step: usize) -> &[F32x16] {
        &self.row(step)[..self.input_count]
    }

    /// The outputs at `step`.
    #[inline(always)]
    pub fn outputs(&self, step: usize) -> &[F32x16] {
        &self.row(step)[self.input_count..]
    }

    /// The outputs at `step`.
    #[inline(always)]
    pub fn outputs_mut(&mut self, step: usize) -> &mut [F32x16] {
        let input_count = self.input_count;
        &mut self.row_mut(step)[input_count..]
    }
}
