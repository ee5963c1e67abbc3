//! Starts a search, and continues one.

use std::path::Path;

use super::control::Control;
use super::options::{Finished, ResumeOptions, RunOptions};
use super::session::{OpenMode, Session};
use super::study::is_study;
use crate::error::{Error, Result};
use crate::problem::Problem;

/// Searches for violations of the requirements of `problem`, and stores everything in a new run directory.
pub fn run(problem: &Problem, options: &RunOptions, control: &Control) -> Result<Finished> {
    let session = Session::create(problem, options, control)?;
    let directory = session.recorder.directory.clone();
    session.run_search(control).inspect_err(|_| directory.discard_if_unused())
}

/// Continues the run in `run_directory` from its journal.
pub fn resume(run_directory: &Path, options: &ResumeOptions, control: &Control) -> Result<Finished> {
    if is_study(run_directory) {
        let message = "this is a run of `mine` or `conform`; in Python, `resume_mining` or \
                       `resume_conformance` continues it";
        return Err(Error::file(run_directory, message));
    }
    Session::open(run_directory, OpenMode::Propose, options, control)?.run_search(control)
}
