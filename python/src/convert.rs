//! Converts signals and results between Rust and Python.

use falsum::api::Finished;
use falsum::report::terminal;
use falsum::signal::{Space, Stimulus};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

/// A NumPy vector that Rust reads.
pub type InputArray<'py> = PyReadonlyArray1<'py, f64>;

/// A NumPy vector that Rust creates.
pub type OutputArray<'py, T = f64> = Bound<'py, PyArray1<T>>;

/// The values of each of the contiguous `arrays`, without a copy.
pub fn borrow_slices<'a>(arrays: &'a [InputArray<'_>]) -> PyResult<Vec<&'a [f64]>> {
    arrays.iter().map(|array| Ok(array.as_slice()?)).collect()
}

/// What Python's `json.loads` returns for the JSON of `value`.
pub fn to_json_object<'py>(py: Python<'py>, value: &impl serde::Serialize) -> PyResult<Bound<'py, PyAny>> {
    let text = serde_json::to_string(value).expect("a result is valid JSON");
    py.import("json")?.call_method1("loads", (text,))
}

/// The JSON of a run's result, with its directory, its timings and its terminal summary.
pub fn to_run_object<'py>(py: Python<'py>, run: &Finished) -> PyResult<Bound<'py, PyAny>> {
    let object = to_json_object(py, &run.result)?;
    object.set_item("directory", &run.folder)?;
    object.set_item("own_seconds", run.own_seconds)?;
    object.set_item("simulator_seconds", run.simulator_seconds)?;
    object.set_item("summary", terminal::format_run(&run.result, &run.folder))?;
    Ok(object)
}

/// A dict with a NumPy vector for each of the named `columns`.
pub fn to_array_dict<'py>(
    py: Python<'py>,
    columns: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[f64]>)>,
) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    for (name, values) in columns {
        dict.set_item(name.as_ref(), PyArray1::from_slice(py, values.as_ref()))?;
    }
    Ok(dict)
}

/// The arguments of a user's `simulate` function.
pub struct SimulatorArguments<'py> {
    pub time: OutputArray<'py>,
    pub inputs: Bound<'py, PyDict>,
    pub parameters: Bound<'py, PyDict>,
}

impl<'py> SimulatorArguments<'py> {
    /// Integer parameters become `int`. Switching times are omitted, as the inputs contain them.
    pub fn new(py: Python<'py>, space: &Space, stimulus: &Stimulus) -> PyResult<Self> {
        let parameters = PyDict::new(py);
        for (index, (name, &value)) in stimulus.parameters.iter().enumerate() {
            if space.iter_switch_names().any(|switch_name| switch_name == name) {
                continue;
            }
            if space.get_domain(space.inputs.len() + index).is_integer() {
                parameters.set_item(name, value as i64)?;
            } else {
                parameters.set_item(name, value)?;
            }
        }
        let time = PyArray1::from_slice(py, &stimulus.time);
        let inputs = to_array_dict(py, &stimulus.inputs)?;
        Ok(Self { time, inputs, parameters })
    }
}
