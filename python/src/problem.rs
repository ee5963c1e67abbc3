//! Problems, from files or from Python mappings.

use std::path::PathBuf;

use falsum::problem::Problem;
use falsum::problem::benchmarks::PROBLEMS;
use pyo3::prelude::*;

use crate::error::to_exception;
use crate::options::to_table;
use crate::system::FunctionCallbacks;

/// A validated problem.
#[pyclass(frozen)]
pub struct ParsedProblem(pub Problem);

#[pymethods]
impl ParsedProblem {
    /// The problem with the `tables` of a problem file. Paths in them are relative to `directory`.
    #[new]
    fn new(origin: &str, tables: &Bound<PyAny>, directory: PathBuf) -> PyResult<Self> {
        Problem::from_tables(origin, &to_table(tables)?, &directory).map(Self).map_err(to_exception)
    }

    /// Loads a problem file or a built-in benchmark.
    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        Problem::load(path).map(Self).map_err(to_exception)
    }

    /// A copy whose system is `function`.
    fn with_function(&self, function: FunctionCallbacks) -> PyResult<Self> {
        self.0.with_function(&function.into_function()).map(Self).map_err(to_exception)
    }

    #[getter]
    fn origin(&self) -> &str {
        &self.0.origin
    }

    #[getter]
    fn text(&self) -> &str {
        &self.0.text
    }

    /// The name and formula of each requirement.
    #[getter]
    fn requirements(&self) -> Vec<(&String, &String)> {
        self.0.requirements.iter().map(|(name, requirement)| (name, &requirement.text)).collect()
    }
}

/// The names of the built-in problems.
#[pyfunction]
pub fn list_benchmarks() -> Vec<&'static str> {
    PROBLEMS.iter().map(|(name, _)| *name).collect()
}
