//! The operations of `falsum::api` on a single problem or run directory.

use std::path::PathBuf;

use falsum::api::{self, ResumeOptions, ShrinkOptions};
use pyo3::prelude::*;

use crate::control::OperationControl;
use crate::convert::{to_json_object, to_run_object};
use crate::options::{RunArguments, deserialize_mapping};
use crate::problem::ParsedProblem;

/// Estimates violation probabilities. `options` has the fields of `falsum::api::EstimateOptions`.
#[pyfunction]
pub fn estimate<'py>(
    py: Python<'py>,
    control: &OperationControl,
    problem: &ParsedProblem,
    options: Bound<PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let options = deserialize_mapping(&options)?;
    let estimate = control.run_operation(py, |control| api::estimate(&problem.0, &options, control))?;
    let object = to_json_object(py, &estimate)?;
    object.set_item("summary", estimate.format_summary())?;
    Ok(object)
}

/// Runs a search.
#[pyfunction]
pub fn run<'py>(
    py: Python<'py>,
    control: &OperationControl,
    problem: &ParsedProblem,
    arguments: RunArguments,
) -> PyResult<Bound<'py, PyAny>> {
    let options = arguments.into_options()?;
    to_run_object(py, &control.run_operation(py, |control| api::run(&problem.0, &options, control))?)
}

/// Creates a run directory without simulating, and returns its path.
#[pyfunction]
pub fn create_run(
    py: Python,
    control: &OperationControl,
    problem: &ParsedProblem,
    arguments: RunArguments,
) -> PyResult<PathBuf> {
    let options = arguments.into_options()?;
    control.run_operation(py, |control| api::start(&problem.0, &options, control))
}

/// Continues the run in `directory`.
#[pyfunction]
pub fn resume<'py>(
    py: Python<'py>,
    control: &OperationControl,
    directory: PathBuf,
    budget: Option<usize>,
    jobs: Option<usize>,
    time_limit: Option<f64>,
    trust_files: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let options = ResumeOptions { budget, jobs, time_limit, trust_files, ..ResumeOptions::default() };
    to_run_object(py, &control.run_operation(py, |control| api::resume(&directory, &options, control))?)
}

/// Simulates the counterexamples in `directory` again.
#[pyfunction]
pub fn replay<'py>(
    py: Python<'py>,
    control: &OperationControl,
    directory: PathBuf,
) -> PyResult<Bound<'py, PyAny>> {
    to_json_object(py, &control.run_operation(py, |control| api::replay(&directory, None, control))?)
}

/// Simplifies the counterexamples in `directory`.
#[pyfunction]
pub fn shrink<'py>(
    py: Python<'py>,
    control: &OperationControl,
    directory: PathBuf,
    budget: Option<usize>,
    trust_files: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let defaults = ShrinkOptions::default();
    let options = ShrinkOptions { budget: budget.unwrap_or(defaults.budget), trust_files, ..defaults };
    to_json_object(py, &control.run_operation(py, |control| api::shrink(&directory, &options, control))?)
}
