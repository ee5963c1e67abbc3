//! A strategy that is written in Python.

use falsum::history::{GridTrace, History};
use falsum::signal::Trace;
use falsum::strategy::{Custom, Round, Strategy, with_surrogate};
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rand::RngExt;

use crate::convert::{InputArray, to_array_dict, to_json_object};
use crate::error::ExceptionSlot;
use crate::options::to_table;
use crate::surrogate::PythonSurrogate;

/// A user's subclass of `Strategy` or `Surrogate`, as the Python package wraps it.
#[derive(FromPyObject)]
pub struct MethodFactory {
    name: String,
    /// A hash of the class's code.
    version: String,
    /// Takes the task and the options. Returns an adapter and, for a surrogate, the refinement loop's options.
    create_adapter: Py<PyAny>,
}

impl MethodFactory {
    /// The class as a strategy that the settings can name. Its exceptions go to `exception_slot`.
    pub fn into_strategy(self, exception_slot: ExceptionSlot) -> Custom {
        let Self { name, version, create_adapter } = self;
        let mut strategy = Custom::new(&name, move |options, history| {
            let (adapter, loop_options) = exception_slot.call_python(|py| {
                let arguments = (to_task_dict(py, history)?, to_json_object(py, options)?);
                let (adapter, loop_options): (Py<PyAny>, Option<Bound<PyAny>>) =
                    create_adapter.bind(py).call1(arguments)?.extract()?;
                Ok((adapter, loop_options.as_ref().map(to_table).transpose()?))
            });
            let exception_slot = exception_slot.clone();
            match loop_options {
                None => Ok(Box::new(PythonStrategy { adapter, exception_slot })),
                Some(loop_options) => with_surrogate(
                    PythonSurrogate::new(adapter, exception_slot, history),
                    &loop_options,
                    history,
                ),
            }
        });
        strategy.version = version;
        strategy
    }
}

/// The fields of `falsum.Task`, with each block as `(start, stop)`.
fn to_task_dict<'py>(py: Python<'py>, history: &History) -> PyResult<Bound<'py, PyDict>> {
    let space = &history.task.space;
    let ranges = PyDict::new(py);
    let blocks = PyDict::new(py);
    for ((name, range), block) in space.iter_ranges().zip(space.iter_decision_blocks()) {
        ranges.set_item(name, (range.low, range.high))?;
        blocks.set_item(name, (block.start, block.end))?;
    }
    let task = PyDict::new(py);
    task.set_item("ranges", ranges)?;
    task.set_item("blocks", blocks)?;
    task.set_item("outputs", &history.task.outputs)?;
    task.set_item("time", PyArray1::from_slice(py, &history.grid.time))?;
    Ok(task)
}

/// The simulated steps of each signal, without the padding of a truncated `trace`.
fn to_trace_dict<'py>(py: Python<'py>, history: &History, trace: &GridTrace) -> PyResult<Bound<'py, PyDict>> {
    let columns = trace.columns.iter().map(|values| &values[..trace.simulated_step_count]);
    to_array_dict(py, history.task.iter_signal_names().zip(columns))
}

struct PythonStrategy {
    adapter: Py<PyAny>,
    exception_slot: ExceptionSlot,
}

impl Strategy for PythonStrategy {
    fn observe(&mut self, history: &History, _trace: Option<&Trace>) {
        let sample = &history.samples[history.samples.len() - 1];
        self.exception_slot.call_python(|py| {
            let trace = sample.trace.as_ref().map(|trace| to_trace_dict(py, history, trace)).transpose()?;
            self.adapter.call_method1(py, "observe", (&sample.decisions, &sample.robustness, trace)).map(drop)
        });
    }

    fn propose(&mut self, round: &mut Round) -> Vec<f64> {
        let seed: u64 = round.rng.random();
        self.exception_slot.call_python(|py| {
            let decisions =
                self.adapter.bind(py).call_method1("propose", (round.requirement, round.pending, seed))?;
            Ok(decisions.extract::<InputArray>()?.as_array().to_vec())
        })
    }
}
