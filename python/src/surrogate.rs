//! A surrogate that is written in Python. It receives a matrix for each signal, with a row for each trace.

use falsum::history::History;
use falsum::signal::{Stimulus, Trace};
use falsum::surrogate::Surrogate;
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::ExceptionSlot;

/// Calls `fit` and `predict` of a Python adapter.
pub struct PythonSurrogate {
    adapter: Py<PyAny>,
    exception_slot: ExceptionSlot,
    /// The names of the inputs and parameters.
    input_names: Vec<String>,
    output_names: Vec<String>,
    /// The timestamps of the most recent training traces.
    time: Vec<f64>,
}

impl PythonSurrogate {
    /// A surrogate for the task of `history`.
    pub fn new(adapter: Py<PyAny>, exception_slot: ExceptionSlot, history: &History) -> Self {
        Self {
            adapter,
            exception_slot,
            input_names: history.task.space.iter_ranges().map(|(name, _)| name.clone()).collect(),
            output_names: history.task.outputs.clone(),
            time: history.grid.time.clone(),
        }
    }

    /// A matrix for each of the `names`. `collect_values` returns its elements in row-major order.
    fn build_matrices<'py>(
        &self,
        py: Python<'py>,
        names: &[String],
        collect_values: impl Fn(&str) -> Vec<f64>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let step_count = self.time.len();
        let matrices = PyDict::new(py);
        for name in names {
            let values = collect_values(name);
            let shape = [values.len() / step_count, step_count];
            matrices.set_item(name, PyArray1::from_vec(py, values).reshape(shape)?)?;
        }
        Ok(matrices)
    }

    /// The values of the input or parameter `name` at each timestamp.
    fn sample_input(&self, stimulus: &Stimulus, name: &str) -> Vec<f64> {
        match stimulus.inputs.get(name) {
            Some(values) => values.clone(),
            None => vec![stimulus.parameters[name]; self.time.len()],
        }
    }

    /// The trace in row `row_index` of `outputs`, or `None` if it has a value that is not finite.
    fn extract_trace(&self, outputs: &[PyReadonlyArray2<f64>], row_index: usize) -> Option<Trace> {
        let rows = outputs.iter().map(|matrix| matrix.as_array().row(row_index).to_vec());
        Trace::new(self.time.clone(), self.output_names.iter().zip(rows)).ok()
    }
}

fn concatenate_signal(traces: &[Trace], name: &str) -> Vec<f64> {
    traces.iter().flat_map(|trace| &trace.columns()[name]).copied().collect()
}

impl Surrogate for PythonSurrogate {
    fn fit(&mut self, traces: &[Trace], seed: u64) -> bool {
        if let Some(trace) = traces.first() {
            self.time = trace.time().to_vec();
        }
        self.exception_slot.call_python(|py| {
            let inputs =
                self.build_matrices(py, &self.input_names, |name| concatenate_signal(traces, name))?;
            let outputs =
                self.build_matrices(py, &self.output_names, |name| concatenate_signal(traces, name))?;
            self.adapter.call_method1(py, "fit", (inputs, outputs, seed))?.extract(py)
        })
    }

    fn predict(&mut self, stimuli: &[Stimulus]) -> Vec<Option<Trace>> {
        self.exception_slot.call_python(|py| {
            let inputs = self.build_matrices(py, &self.input_names, |name| {
                stimuli.iter().flat_map(|stimulus| self.sample_input(stimulus, name)).collect()
            })?;
            let outputs: Vec<PyReadonlyArray2<f64>> =
                self.adapter.bind(py).call_method1("predict", (inputs,))?.extract()?;
            Ok((0..stimuli.len()).map(|row_index| self.extract_trace(&outputs, row_index)).collect())
        })
    }
}
