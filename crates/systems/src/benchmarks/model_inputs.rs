//! A stimulus in the form that a built-in model reads.

use std::array;
use std::borrow::Cow;

/// The inputs at the model's own step, and the parameters, each in the order in which the model lists them.
pub(super) struct ModelInputs<'a> {
    pub sample_count: usize,
    pub signals: Vec<Cow<'a, [f64]>>,
    pub parameters: Vec<f64>,
}

impl ModelInputs<'_> {
    /// The inputs at `sample_index`. Past the end, the last values hold.
    #[inline(always)]
    pub fn get_sample<const N: usize>(&self, sample_index: usize) -> [f64; N] {
        array::from_fn(|signal_index| self.signals[signal_index][sample_index.min(self.sample_count - 1)])
    }

    pub fn parameters<const N: usize>(&self) -> [f64; N] {
        array::from_fn(|parameter_index| self.parameters[parameter_index])
    }

    /// Returns one column for each output. `step` is called with each sample index in order; it returns the
    /// outputs at that sample and advances the model to the next.
    #[inline(always)]
    pub fn record_outputs<const N: usize>(&self, mut step: impl FnMut(usize) -> [f64; N]) -> Vec<Vec<f64>> {
        let mut columns: [Vec<f64>; N] = array::from_fn(|_| Vec::with_capacity(self.sample_count));
        for sample_index in 0..self.sample_count {
            for (column, value) in columns.iter_mut().zip(step(sample_index)) {
                column.push(value);
            }
        }
        columns.into()
    }
}
