//! The coarse time grid on which traces are kept and surrogates are fitted.

use falsum_stl::signal::{Trace, find_held_sample};

use crate::signal::Space;
use crate::task::Task;

/// The minimum number of steps of a grid, if the simulator has as many.
const MIN_STEPS: f64 = 60.0;

/// The maximum number of steps of a grid, unless an input has more knots.
const MAX_STEPS: f64 = 500.0;

/// A number of steps per segment within this distance above an integer is that integer.
const SUBDIVISION_TOLERANCE: f64 = 1e-9;

/// Two times within this fraction of a step are equal.
const STEP_TOLERANCE: f64 = 1e-6;

/// Evenly spaced times, aligned with the shortest input segments.
#[derive(Clone, Debug)]
pub struct Grid {
    /// The spacing, in seconds.
    pub step: f64,
    /// For each multiple of `step`, the simulator's first timestamp that is not before it.
    pub time: Vec<f64>,
}

/// A trace resampled on a [`Grid`].
#[derive(Clone, Debug)]
pub struct GridTrace {
    /// One column for each signal of the task: inputs, parameters, then outputs.
    pub columns: Vec<Vec<f64>>,
    /// The number of grid points that were simulated. In a truncated trace the rest is padding.
    pub simulated_step_count: usize,
}

impl Grid {
    /// The grid for the traces of `space`.
    pub fn new(space: &Space) -> Self {
        let horizon = space.horizon();
        let simulator_step = space.time[1] - space.time[0];
        let shortest_segment = space.inputs.values().map(|input| input.boundaries[1]).fold(horizon, f64::min);
        let max_steps =
            space.inputs.values().map(|input| input.knots().len() as f64).fold(MAX_STEPS, f64::max);
        let steps_per_segment =
            (MIN_STEPS * shortest_segment / horizon - SUBDIVISION_TOLERANCE).ceil().max(1.0);
        let step = (shortest_segment / steps_per_segment).max(simulator_step).max(horizon / max_steps);
        let step_count = (horizon / step - STEP_TOLERANCE).ceil() as usize;
        let time = (0..=step_count).map(|step_index| {
            let earliest_time = step_index as f64 * step - STEP_TOLERANCE * simulator_step;
            let sample_index = space.time.partition_point(|&timestamp| timestamp < earliest_time);
            space.time[sample_index.min(space.time.len() - 1)]
        });
        Self { step, time: time.collect() }
    }

    /// The number of grid points that `trace` covers: all, unless it is truncated.
    pub fn count_simulated_steps(&self, trace: &Trace) -> usize {
        let end_time = if trace.is_truncated() { trace.end_time() } else { f64::INFINITY };
        find_held_sample(&self.time, end_time) + 1
    }

    /// Resamples `trace`, which must have every signal of `task`.
    pub fn resample_trace(&self, task: &Task, trace: &Trace) -> GridTrace {
        let sample_indices: Vec<usize> =
            self.time.iter().map(|&time| find_held_sample(trace.time(), time)).collect();
        let columns = task.iter_signal_names().map(|name| {
            let values = trace.signal(name).expect("a sample's trace has every signal of its task");
            sample_indices.iter().map(|&sample_index| values[sample_index]).collect()
        });
        GridTrace { columns: columns.collect(), simulated_step_count: self.count_simulated_steps(trace) }
    }
}
