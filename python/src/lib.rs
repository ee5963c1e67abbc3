//! `falsum._core`: converts between Python's values and those of `falsum::api`. The Python package wraps it, and
//! `python/falsum/_core.pyi` declares its types.

mod ask_tell;
mod compare;
mod control;
mod convert;
mod error;
mod monitor;
mod online;
mod operations;
mod options;
mod problem;
mod reply;
mod strategy;
mod study;
mod surrogate;
mod system;

use std::ffi::OsString;

#[cfg(feature = "reuse-test-build")]
use jsonschema as _;

use pyo3::prelude::*;

/// Runs the `falsum` command, and returns its exit status.
#[pyfunction]
fn run_cli(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| falsum::cli::execute(arguments))
}

/// Sets the command line that starts `falsum` as an FMU worker process.
#[pyfunction]
fn set_worker_command(command: Vec<String>) {
    _ = falsum::system::fmu::PROGRAM.set(command);
}

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::{
        ask_tell::AskTellSession,
        compare::compare,
        control::OperationControl,
        monitor::{ParsedFormula, read_trace},
        online::StreamMonitor,
        operations::{create_run, estimate, replay, resume, run, shrink},
        problem::{ParsedProblem, list_benchmarks},
        run_cli, set_worker_command,
        study::{conform, mine, resume_study},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
