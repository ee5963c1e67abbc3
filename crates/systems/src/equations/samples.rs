//! The outputs of a run so far.

use falsum_core::signal::{Trace, TraceError};

use super::model::{Model, TIME};

pub(super) struct SampleBuffer {
    timestamps: Vec<f64>,
    /// One for each of the model's outputs.
    columns: Vec<Vec<f64>>,
}

impl SampleBuffer {
    pub fn new(model: &Model) -> Self {
        Self { timestamps: Vec::new(), columns: vec![Vec::new(); model.outputs.len()] }
    }

    pub fn len(&self) -> usize {
        self.timestamps.len()
    }

    pub fn get_last_time(&self) -> f64 {
        self.timestamps[self.len() - 1]
    }

    pub fn truncate(&mut self, sample_count: usize) {
        self.timestamps.truncate(sample_count);
        self.columns.iter_mut().for_each(|column| column.truncate(sample_count));
    }

    /// Appends a sample of the outputs, unless it equals the last one.
    #[inline]
    pub fn push(&mut self, model: &Model, slots: &[f64]) {
        let index = self.len();
        let is_same_time = self.timestamps.last() == Some(&slots[TIME]);
        self.timestamps.push(slots[TIME]);
        for (column, output) in self.columns.iter_mut().zip(model.outputs.values()) {
            column.push(output.evaluate_at(slots));
        }
        if is_same_time && self.columns.iter().all(|column| column[index - 1] == column[index]) {
            self.truncate(index);
        }
    }

    pub fn to_trace(&self, model: &Model) -> Result<Trace, TraceError> {
        Trace::from_outputs(self.timestamps.clone(), model.outputs.keys().zip(self.columns.iter().cloned()))
    }
}
