//! Mining and conformance.

use std::path::PathBuf;

use falsum::analysis::Unknown;
use falsum::api::{self, ConformOptions, FinishedStudy, ResumeOptions};
use falsum::problem::ProblemSource;
use falsum::signal::Range;
use falsum::system::Function;
use pyo3::prelude::*;

use crate::control::OperationControl;
use crate::convert::to_json_object;
use crate::error::to_exception;
use crate::options::RunArguments;
use crate::problem::ParsedProblem;
use crate::system::FunctionCallbacks;

/// A validated problem, or the path of a problem file that may be incomplete.
#[derive(FromPyObject)]
pub enum ProblemArgument {
    Parsed(Py<ParsedProblem>),
    File(PathBuf),
}

impl ProblemArgument {
    fn load_source(&self) -> PyResult<ProblemSource> {
        match self {
            Self::Parsed(problem) => Ok((&problem.get().0).into()),
            Self::File(path) => ProblemSource::load(path).map_err(to_exception),
        }
    }

    /// The problem's system, if that is a function.
    fn get_function(&self) -> Option<Function> {
        match self {
            Self::Parsed(problem) => problem.get().0.get_function().cloned(),
            Self::File(_) => None,
        }
    }
}

/// The fields of [`ConformOptions`] that Python sets.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct ConformArguments {
    tau: f64,
    epsilon: Option<f64>,
    output_scales: Vec<(String, f64)>,
}

/// The JSON of a study's result, with its directory and its terminal summary.
fn to_study_object<'py>(py: Python<'py>, study: &FinishedStudy) -> PyResult<Bound<'py, PyAny>> {
    let object = to_json_object(py, &study.result)?;
    object.set_item("summary", study.result.format_summary(&study.folder))?;
    object.set_item("directory", &study.folder)?;
    Ok(object)
}

/// Mines the `unknowns`, each given as `(name, low, high)`.
#[pyfunction]
pub fn mine<'py>(
    py: Python<'py>,
    control: &OperationControl,
    problem: ProblemArgument,
    unknowns: Vec<(String, f64, f64)>,
    arguments: RunArguments,
) -> PyResult<Bound<'py, PyAny>> {
    let source = problem.load_source()?;
    let function = problem.get_function();
    let options = arguments.into_options()?;
    let unknowns: Vec<Unknown> =
        unknowns.into_iter().map(|(name, low, high)| Unknown { name, range: Range { low, high } }).collect();
    let study = control.run_operation(py, |control| {
        api::mine(&source, &unknowns, &options, &api::Control { function, ..control.clone() })
    })?;
    to_study_object(py, &study)
}

/// Searches the inputs of `first` for the largest distance to `second`.
#[pyfunction]
pub fn conform<'py>(
    py: Python<'py>,
    control: &OperationControl,
    first: &ParsedProblem,
    second: ProblemArgument,
    conform_arguments: ConformArguments,
    run_arguments: RunArguments,
) -> PyResult<Bound<'py, PyAny>> {
    let second_source = second.load_source()?;
    let run_options = run_arguments.into_options()?;
    let conform_options = ConformOptions {
        tau: conform_arguments.tau,
        epsilon: conform_arguments.epsilon,
        outputs: conform_arguments.output_scales.into_iter().collect(),
        function: second.get_function(),
    };
    let study = control.run_operation(py, |control| {
        api::conform(&first.0, &second_source, &conform_options, &run_options, control)
    })?;
    to_study_object(py, &study)
}

/// Continues the study in `directory`. `functions` has an entry for each of its systems.
#[pyfunction]
pub fn resume_study<'py>(
    py: Python<'py>,
    control: &OperationControl,
    directory: PathBuf,
    functions: Vec<Option<FunctionCallbacks>>,
    budget: Option<usize>,
    trust_files: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let functions: Vec<_> =
        functions.into_iter().map(|callbacks| callbacks.map(FunctionCallbacks::into_function)).collect();
    let options = ResumeOptions { budget, trust_files, ..ResumeOptions::default() };
    let study =
        control.run_operation(py, |control| api::resume_study(&directory, &options, &functions, control))?;
    to_study_object(py, &study)
}
