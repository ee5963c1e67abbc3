//! The offline monitor.

use std::collections::BTreeMap;
use std::path::PathBuf;

use falsum::api;
use falsum::error::{Error, describe_unknown_name};
use falsum::problem::import_requirements;
use falsum::signal::{CsvTable, Trace};
use falsum::stl::{self, Dialect, Formula, Scope, TimeDirection};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{InputArray, OutputArray, borrow_slices, to_array_dict, to_json_object};
use crate::error::{to_exception, to_input_error};

/// A formula. Its methods take `signals` in the order of `signal_names`.
#[pyclass(frozen)]
pub struct ParsedFormula(pub Formula);

#[pymethods]
impl ParsedFormula {
    #[new]
    fn new(
        text: &str,
        signals: Vec<String>,
        constants: BTreeMap<String, f64>,
        dialect: Option<&str>,
    ) -> PyResult<Self> {
        if let Some((name, _)) =
            constants.iter().find(|(name, value)| signals.contains(name) || !value.is_finite())
        {
            return Err(to_input_error(format!(
                "the constant `{name}` must be finite, and not a signal's name"
            )));
        }
        let scope = Scope { signals, constants: constants.into_iter().collect(), ..Scope::default() };
        match dialect {
            Some(name) => parse_in_dialect(text, find_dialect(name)?, &scope).map(Self),
            None => Formula::parse(text, &scope)
                .map(Self)
                .map_err(|error| to_exception(Error::located("formula", text, error.span, error.message))),
        }
    }

    /// The name of each signal reference in the formula.
    #[getter]
    fn signal_names(&self) -> Vec<&String> {
        self.0.readings().iter().map(|reference| &reference.signal).collect()
    }

    /// The robustness at each sample, or only at the first if `first_only`.
    fn compute_robustness<'py>(
        &self,
        py: Python<'py>,
        time: InputArray,
        signals: Vec<InputArray>,
        first_only: bool,
    ) -> PyResult<OutputArray<'py>> {
        let time = time.as_slice()?;
        let signals = borrow_slices(&signals)?;
        let robustness = PyArray1::zeros(py, if first_only { 1 } else { time.len() }, false);
        // SAFETY: there is no other reference to the new array.
        let buffer = unsafe { robustness.as_slice_mut() }?;
        py.detach(|| self.0.robustness(time, &signals, buffer)).map_err(to_exception)?;
        Ok(robustness)
    }

    /// The JSON of the verdict, for a requirement called `name`.
    fn compute_verdict<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        time: InputArray,
        signals: Vec<InputArray>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let trace = self.build_trace(time, signals)?;
        let verdict = py.detach(|| api::evaluate_trace(name, &self.0, &trace)).map_err(to_input_error)?;
        to_json_object(py, &verdict)
    }

    /// The time robustness at each sample, or only at the first if `first_only`.
    fn compute_time_robustness<'py>(
        &self,
        py: Python<'py>,
        time: InputArray,
        signals: Vec<InputArray>,
        side: &str,
        first_only: bool,
    ) -> PyResult<OutputArray<'py>> {
        let shift = match side {
            "left" => TimeDirection::Left,
            "right" => TimeDirection::Right,
            "both" => TimeDirection::Both,
            _ => return Err(to_input_error(describe_unknown_name("side", side, ["left", "right", "both"]))),
        };
        let trace = self.build_trace(time, signals)?;
        let sample_count = if first_only { 1 } else { trace.time().len() };
        let evaluations = py
            .detach(|| self.0.evaluate_time_robustness(&trace, shift, 0..sample_count))
            .map_err(to_input_error)?;
        Ok(PyArray1::from_iter(py, evaluations.iter().map(stl::Evaluation::robustness)))
    }
}

impl ParsedFormula {
    fn build_trace(&self, time: InputArray, signals: Vec<InputArray>) -> PyResult<Trace> {
        let columns = signals.iter().map(|values| values.as_array().to_vec());
        Trace::new(time.as_array().to_vec(), self.signal_names().into_iter().zip(columns))
            .map_err(to_input_error)
    }
}

fn find_dialect(name: &str) -> PyResult<Dialect> {
    match Dialect::NAMES.iter().find(|(known_name, _)| *known_name == name) {
        Some((_, dialect)) => Ok(*dialect),
        None => Err(to_input_error(describe_unknown_name(
            "dialect",
            name,
            Dialect::NAMES.iter().map(|(name, _)| name),
        ))),
    }
}

fn parse_in_dialect(text: &str, dialect: Dialect, scope: &Scope) -> PyResult<Formula> {
    let mut requirements =
        import_requirements("formula", text, Some(dialect), &[], scope).map_err(to_exception)?;
    let requirement_count = requirements.len();
    match requirements.pop() {
        Some((_, requirement)) if requirement_count == 1 => Ok(requirement.formula),
        _ => Err(to_input_error(format!("the text has {requirement_count} requirements, expected 1"))),
    }
}

/// The columns of the CSV file at `path`, starting with `time`.
#[pyfunction]
pub fn read_trace(py: Python<'_>, path: PathBuf) -> PyResult<Bound<'_, PyDict>> {
    let trace = py.detach(|| CsvTable::read(path).and_then(|table| table.to_trace(table.iter_names())));
    let (time, columns) = trace.map_err(to_exception)?.into_parts();
    to_array_dict(py, [("time".to_string(), time)].into_iter().chain(columns))
}
