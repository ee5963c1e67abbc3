//! The samples of a stream that are still needed.

use crate::stl::column::Column;
use crate::stl::cursor::{Position, Tolerance};

/// Samples are indexed from the start of the stream.
#[derive(Clone)]
pub struct SampleBuffer {
    positions: Vec<Position>,
    /// For each signal reference, its signal.
    signals: Vec<Vec<f64>>,
    dropped_count: usize,
    /// It also holds the number of samples, and the first and last timestamp.
    pub tolerance: Tolerance,
    pub has_ended: bool,
    /// Whether the stream ended early, so that the signals continue with unknown values.
    pub is_truncated: bool,
}

impl SampleBuffer {
    pub fn new(reference_count: usize, tolerance_distance: f64) -> Self {
        Self {
            positions: Vec::new(),
            signals: vec![Vec::new(); reference_count],
            dropped_count: 0,
            tolerance: Tolerance { sample_count: 0, time_range: [0.0; 2], min_distance: tolerance_distance },
            has_ended: false,
            is_truncated: false,
        }
    }

    /// The number of samples that have not been dropped.
    pub fn len(&self) -> usize {
        self.positions.len()
    }

    /// The number of samples in the stream so far.
    pub fn sample_count(&self) -> usize {
        self.tolerance.sample_count
    }

    pub fn first_time(&self) -> f64 {
        self.tolerance.time_range[0]
    }

    pub fn last_time(&self) -> f64 {
        self.tolerance.time_range[1]
    }

    #[inline]
    pub fn positions(&self) -> Column<'_, Position> {
        Column { values: &self.positions, first_index: self.dropped_count }
    }

    #[inline]
    pub fn get_time(&self, sample_index: usize) -> f64 {
        self.positions().get_value(sample_index).time
    }

    #[inline]
    pub fn get_value(&self, reference_index: usize, sample_index: usize) -> f64 {
        self.signals[reference_index][sample_index - self.dropped_count]
    }

    #[inline]
    pub fn push(&mut self, time: f64, values: &[f64]) {
        let first_time = if self.positions.is_empty() { time } else { self.first_time() };
        self.tolerance.time_range = [first_time, time];
        self.tolerance.sample_count += 1;
        self.positions.push(Position::from_sample(time));
        self.signals.iter_mut().zip(values).for_each(|(signal, &value)| signal.push(value));
    }

    pub fn drop_before(&mut self, sample_index: usize) {
        let count = sample_index - self.dropped_count;
        self.positions.drain(..count);
        self.signals.iter_mut().for_each(|signal| drop(signal.drain(..count)));
        self.dropped_count = sample_index;
    }
}
