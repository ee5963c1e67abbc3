//! A system that is a Python function or generator.

use std::sync::Arc;

use falsum::signal::{Space, Stimulus, Trace};
use falsum::system::{Fault, Function, Parts, StopPredicate, System};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyString};

use crate::convert::SimulatorArguments;
use crate::reply::SimulatorReply;

/// A user's function, as the Python package wraps it.
#[derive(FromPyObject)]
pub struct FunctionCallbacks {
    /// The function's name and a hash of its code.
    name: String,
    /// Returns a reply, an error message, or `None` if the run is interrupted. For a generator it returns
    /// `read_chunk(should_continue)`, which returns one of those three, or `False` at the generator's end.
    simulate: Py<PyAny>,
    /// Returns the digest of each variable that the function depends on.
    read_variables: Py<PyAny>,
}

impl FunctionCallbacks {
    /// The function as a factory of systems.
    pub fn into_function(self) -> Function {
        let Self { name, simulate, read_variables } = self;
        let simulate = Arc::new(simulate);
        Function::new(&name, move |space, outputs| {
            Box::new(PythonSystem {
                simulate: simulate.clone(),
                space: space.clone(),
                output_names: outputs.to_vec(),
                has_replied: false,
            })
        })
        .with_variables(move || {
            // An error counts as a variable, so that the function differs from one without variables.
            Python::attach(|py| read_variables.call0(py)?.extract(py))
                .unwrap_or_else(|error: PyErr| [("variables".into(), error.to_string())].into())
        })
    }
}

struct PythonSystem {
    simulate: Arc<Py<PyAny>>,
    space: Space,
    output_names: Vec<String>,
    has_replied: bool,
}

/// What a successful call of the function gives.
enum CallOutput {
    Complete(Trace),
    /// The function `read_chunk` of a generator.
    Chunked(Py<PyAny>),
}

fn to_failure(error: impl ToString) -> Fault {
    Fault::Failed(error.to_string())
}

impl PythonSystem {
    fn call_function(&mut self, py: Python, stimulus: &Stimulus, seed: u64) -> Result<CallOutput, Fault> {
        let SimulatorArguments { time, inputs, parameters } =
            SimulatorArguments::new(py, &self.space, stimulus).map_err(to_failure)?;
        let arguments = (time, inputs, parameters, seed, &self.output_names);
        let returned = self.simulate.bind(py).call1(arguments).map_err(to_failure)?;
        if returned.is_callable() {
            return Ok(CallOutput::Chunked(returned.unbind()));
        }
        let reply = self.extract_reply(&returned)?;
        reply.to_trace(&stimulus.time, &self.output_names).map(CallOutput::Complete).map_err(to_failure)
    }

    fn extract_reply<'py>(&mut self, returned: &Bound<'py, PyAny>) -> Result<SimulatorReply<'py>, Fault> {
        if returned.is_none() {
            return Err(Fault::Interrupted);
        }
        if returned.is_instance_of::<PyString>() {
            return Err(to_failure(returned));
        }
        let reply = returned.extract::<SimulatorReply>().map_err(to_failure)?;
        match reply.describe_missing_output(&self.output_names) {
            // An output that the first reply lacks is probably misspelt, so every simulation would fail.
            Some(message) if !self.has_replied => Err(Fault::CannotStart(message)),
            Some(message) => Err(Fault::Failed(message)),
            None => {
                self.has_replied = true;
                Ok(reply)
            }
        }
    }

    /// Appends the generator's next chunk, which may be empty. Returns `false` if the generator has ended.
    fn append_chunk(&mut self, read_chunk: &Bound<PyAny>, chunks: &mut Parts) -> Result<bool, Fault> {
        let returned = read_chunk.call1((true,)).map_err(to_failure)?;
        if returned.is_instance_of::<PyBool>() {
            return Ok(false);
        }
        let reply = self.extract_reply(&returned)?;
        let sample_count = reply.count_samples(&self.output_names);
        if sample_count > 0 {
            let requested_time =
                if reply.has_timestamps() { &[] } else { chunks.get_next_timestamps(sample_count)? };
            let chunk = reply.to_trace(requested_time, &self.output_names).map_err(to_failure)?;
            chunks.add_part(chunk)?;
        }
        Ok(true)
    }

    /// Reads chunks until the generator ends or fails, or the simulation may stop.
    fn collect_chunks(&mut self, read_chunk: &Py<PyAny>, mut chunks: Parts) -> Result<Trace, Fault> {
        loop {
            match Python::attach(|py| self.append_chunk(read_chunk.bind(py), &mut chunks)) {
                Ok(true) if !chunks.should_stop() => {}
                Ok(_) => return Ok(chunks.finish()?),
                Err(Fault::Failed(reason)) => return chunks.abort(reason),
                Err(error) => return Err(error),
            }
        }
    }
}

impl System for PythonSystem {
    fn simulate(&mut self, stimulus: &Stimulus, seed: u64) -> Result<Trace, Fault> {
        self.simulate_until(stimulus, seed, &|_| false)
    }

    fn simulate_until(
        &mut self,
        stimulus: &Stimulus,
        seed: u64,
        should_stop: StopPredicate,
    ) -> Result<Trace, Fault> {
        match Python::attach(|py| self.call_function(py, stimulus, seed))? {
            CallOutput::Complete(trace) => Ok(trace),
            CallOutput::Chunked(read_chunk) => {
                let result = self.collect_chunks(&read_chunk, Parts::new(stimulus, should_stop));
                // Closes the generator.
                Python::attach(|py| _ = read_chunk.into_bound(py).call1((false,)));
                result
            }
        }
    }
}
