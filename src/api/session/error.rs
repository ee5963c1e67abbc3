//! Why a run cannot start or continue with the given options.

use crate::api::options::MAX_JOBS;
use crate::error::{Error, Result};
use crate::run_directory::Manifest;

#[derive(Debug, thiserror::Error)]
enum OptionError {
    #[error("the number of jobs must be from 1 to {MAX_JOBS}, got {jobs}")]
    JobCount { jobs: usize },
    #[error("the number of counterexamples must be 1 or more, got 0")]
    ZeroCounterexamples,
    #[error("mining and conformance evaluate single traces, so `repeats` must be 1, got {repeats}")]
    RepeatsInStudy { repeats: usize },
}

/// How a problem differs from the one that its run began with.
#[derive(Debug, thiserror::Error)]
pub enum ProblemMismatch {
    #[error(
        "{change} since the run began, so it cannot continue. Undo the change, or start a new run that learns from \
         this one with --history"
    )]
    Settings { change: String },
    #[error("this run's system is not a function, so it takes none")]
    UnexpectedFunction,
    #[error(
        "the run began with the function `{expected}`, and this is `{actual}`. Start a new run or, if the results \
         are the same, resume with trust_files"
    )]
    FunctionName { expected: String, actual: String },
}

/// Checks the options in `manifest` that the engine does not check.
pub fn validate_options(manifest: &Manifest) -> Result<()> {
    let error = if !(1..=MAX_JOBS).contains(&manifest.jobs) {
        OptionError::JobCount { jobs: manifest.jobs }
    } else if manifest.settings.counterexamples == 0 {
        OptionError::ZeroCounterexamples
    } else if manifest.study.is_some() && manifest.settings.repeats > 1 {
        OptionError::RepeatsInStudy { repeats: manifest.settings.repeats }
    } else {
        return Ok(());
    };
    Err(Error::Argument(error.to_string()))
}
