//! Ask and tell.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use falsum::api::{self, AskResponse, ResumeOptions, SimulationResult};
use falsum::error::{Error, Result};
use falsum::problem::Task;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::control::OperationControl;
use crate::convert::{SimulatorArguments, to_run_object};
use crate::error::to_input_error;
use crate::reply::SimulatorReply;

/// An open run directory, whose caller runs the simulations.
#[pyclass(frozen)]
pub struct AskTellSession {
    /// `None` once it is closed. The lock is never taken with the GIL, which a strategy under it may need.
    session: Mutex<Option<api::Rig>>,
    task: Arc<Task>,
}

#[pymethods]
impl AskTellSession {
    #[new]
    fn new(
        py: Python,
        control: &OperationControl,
        directory: PathBuf,
        budget: Option<usize>,
        trust_files: bool,
    ) -> PyResult<Self> {
        let options = ResumeOptions { budget, trust_files, ..ResumeOptions::default() };
        let session = control.run_operation(py, |control| api::Rig::open(&directory, &options, control))?;
        Ok(Self { task: session.task().clone(), session: Mutex::new(Some(session)) })
    }

    #[getter]
    fn output_names(&self) -> &[String] {
        &self.task.outputs
    }

    /// Up to `count` requests, each with the fields of `falsum.Request`.
    fn ask<'py>(
        &self,
        py: Python<'py>,
        control: &OperationControl,
        count: usize,
    ) -> PyResult<Vec<Bound<'py, PyDict>>> {
        let response =
            self.run_operation(py, control, |session, control| session.ask(count, &control.interrupt))?;
        let AskResponse::Requests(requests) = response else { return Ok(Vec::new()) };
        requests.iter().map(|request| self.to_request_dict(py, request)).collect()
    }

    fn tell(&self, py: Python, control: &OperationControl, id: usize, reply: SimulatorReply) -> PyResult<()> {
        let trace = reply.to_trace(&self.task.space.time, &self.task.outputs).map_err(to_input_error)?;
        self.run_operation(py, control, |session, _| session.tell(Some(id), SimulationResult::Outputs(trace)))
    }

    fn tell_failure(
        &self,
        py: Python,
        control: &OperationControl,
        id: usize,
        reason: String,
    ) -> PyResult<()> {
        self.run_operation(py, control, |session, _| {
            session.tell(Some(id), SimulationResult::Failure(reason))
        })
    }

    /// Writes the result so far and its report, and returns the result.
    fn write_result<'py>(&self, py: Python<'py>, control: &OperationControl) -> PyResult<Bound<'py, PyAny>> {
        to_run_object(py, &self.run_operation(py, control, |session, _| session.write_results())?)
    }

    /// Unlocks the run directory.
    fn close(&self, py: Python) {
        py.detach(|| self.lock().take());
    }
}

impl AskTellSession {
    fn lock(&self) -> MutexGuard<'_, Option<api::Rig>> {
        self.session.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn run_operation<T: Send>(
        &self,
        py: Python,
        control: &OperationControl,
        operation: impl FnOnce(&mut api::Rig, &api::Control) -> Result<T> + Send,
    ) -> PyResult<T> {
        control.run_operation(py, |control| match self.lock().as_mut() {
            Some(session) => operation(session, control),
            None => Err(Error::Argument("this search is closed; Search.open continues it".into())),
        })
    }

    fn to_request_dict<'py>(&self, py: Python<'py>, request: &api::Request) -> PyResult<Bound<'py, PyDict>> {
        let arguments = SimulatorArguments::new(py, &self.task.space, &request.stimulus)?;
        let dict = PyDict::new(py);
        dict.set_item("id", request.id)?;
        dict.set_item("seed", request.seed)?;
        dict.set_item("time", arguments.time)?;
        dict.set_item("inputs", arguments.inputs)?;
        dict.set_item("parameters", arguments.parameters)?;
        Ok(dict)
    }
}
