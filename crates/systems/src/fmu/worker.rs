//! The worker process, which loads an FMU and serves it over the simulator protocol.

use std::io::{self, BufRead, BufWriter, Write};
use std::path::Path;

use falsum_core::signal::Stimulus;
use falsum_stl::error::{Error, Result};
use falsum_stl::signal::Trace;
use indexmap::IndexMap;
use libloading::Library;
use serde::{Deserialize, Serialize};

use super::archive::Archive;
use super::error::FmuError;
use super::instance::FmuInstance;
use super::simulation::simulate_instance;

#[derive(Deserialize)]
struct WorkerRequest {
    id: u64,
    time: Vec<f64>,
    inputs: IndexMap<String, Vec<f64>>,
    parameters: IndexMap<String, f64>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum WorkerReply<'a> {
    Complete {
        id: u64,
        outputs: &'a IndexMap<String, Vec<f64>>,
    },
    Prefix {
        id: u64,
        time: &'a [f64],
        outputs: &'a IndexMap<String, Vec<f64>>,
        termination: TerminationReply<'a>,
    },
    Failure {
        id: u64,
        error: String,
    },
}

#[derive(Serialize)]
struct TerminationReply<'a> {
    reason: &'a str,
    failed: bool,
}

/// Replies to the requests on standard input with the variables `output_names` of the FMU at `path`.
///
/// It returns at the end of the input, or as soon as the FMU allows no further instance in this process.
pub fn serve_requests(path: &Path, output_names: &[String]) -> Result<()> {
    let mut stdout = BufWriter::new(take_stdout().map_err(Error::io("standard output"))?);
    let fmu = Archive::open(path)?.unpack()?;
    // SAFETY: this process exists to run the FMU's code.
    let library = unsafe { Library::new(&fmu.binary_path) }.map_err(|error| {
        let cause = std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
        Error::file(path, format!("cannot load its binary: {cause}"))
    })?;
    for line in io::stdin().lock().lines() {
        let line = line.map_err(Error::io("standard input"))?;
        let WorkerRequest { id, time, inputs, parameters } =
            serde_json::from_str(&line).map_err(|error| Error::file("standard input", error))?;
        let stimulus = Stimulus { time, inputs, parameters };
        let mut has_fatal_error = false;
        let result =
            FmuInstance::new(&library, &fmu.description, &fmu.resource_directory).and_then(|instance| {
                let result = simulate_instance(&instance, &fmu.description, &stimulus, output_names);
                has_fatal_error = instance.has_fatal_error();
                result
            });
        write_reply(&mut stdout, id, &result).map_err(Error::io("standard output"))?;
        // Unloading the library would not reset its global variables: the loader may keep it in memory.
        if has_fatal_error || fmu.description.is_single_instance {
            break;
        }
    }
    Ok(())
}

fn write_reply(stdout: &mut impl Write, id: u64, result: &Result<Trace, FmuError>) -> io::Result<()> {
    let reply = match result {
        Ok(trace) => match trace.termination() {
            None => WorkerReply::Complete { id, outputs: trace.columns() },
            Some(termination) => WorkerReply::Prefix {
                id,
                time: trace.time(),
                outputs: trace.columns(),
                termination: TerminationReply { reason: &termination.reason, failed: termination.is_failure },
            },
        },
        Err(error) => WorkerReply::Failure { id, error: error.to_string() },
    };
    serde_json::to_writer(&mut *stdout, &reply)?;
    writeln!(stdout)?;
    stdout.flush()
}

/// Reserves standard output for the replies. From now on, what the FMU prints goes to standard error.
#[cfg(unix)]
fn take_stdout() -> io::Result<impl Write> {
    let stdout = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?;
    // SAFETY: both descriptors are open, and stay open.
    if unsafe { libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(std::fs::File::from(stdout))
}

#[cfg(not(unix))]
fn take_stdout() -> io::Result<impl Write> {
    Ok(io::stdout())
}
