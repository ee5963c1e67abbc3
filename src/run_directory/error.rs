//! Why a run directory cannot be created, read or continued.

use std::path::PathBuf;

use super::layout::MANIFEST;
use crate::error::Error;
use crate::snapshot::Change;

#[derive(Debug, thiserror::Error)]
pub enum RunDirectoryError {
    #[error("this directory already holds a run; continue it with `falsum resume`, or choose another")]
    AlreadyExists,
    #[error("this directory is not empty; a run needs its own")]
    NotEmpty,
    #[error("the creation of this run was interrupted; repeat the command that created it")]
    CreationInterrupted,
    #[error("this is not a run directory: it has no {MANIFEST}")]
    MissingManifest,
    #[error("another process is using this run")]
    Locked,
    #[error("a run can record only a path that is valid UTF-8")]
    NonUtf8Path,
    #[error("the run has format {format}, which needs a newer falsum")]
    NewerFormat { format: u64 },
    #[error("the file is damaged: {0}")]
    DamagedFile(serde_json::Error),
    #[error("line {line} is damaged ({source})")]
    DamagedLine { line: usize, source: serde_json::Error },
    #[error("the trace at byte {offset} is damaged")]
    DamagedTrace { offset: u64 },
    #[error("the traces from line {line} of the journal on are missing")]
    MissingTraces { line: usize },
    #[error("line {line}: {cause}")]
    MismatchedLine { line: usize, cause: JournalMismatch },
    #[error("the journal has no trace for simulation {id}")]
    MissingSimulation { id: usize },
    #[error("the run's problem file is no longer here; if it has moved, pass its new path with --problem")]
    ProblemMoved,
    #[error(
        "{change} since the run began, so its traces may be those of another system. Undo the change, or start a \
         new run that learns from this one with --history. If the change cannot affect the results, pass {option}"
    )]
    SystemChanged { change: Change, option: &'static str },
}

impl RunDirectoryError {
    /// This error, about the file or directory at `path`.
    pub fn with_path(self, path: impl Into<PathBuf>) -> Error {
        Error::file(path, self)
    }
}

/// Why an event of a journal cannot belong to the run's problem.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum JournalMismatch {
    #[error("`decisions` has {actual} values, expected {expected}")]
    DecisionCount { actual: usize, expected: usize },
    #[error("`judgements` has {actual} entries, expected {expected}")]
    EvaluationCount { actual: usize, expected: usize },
    #[error("no pending simulation has the `id` {id}")]
    UnknownId { id: usize },
    #[error("the trace lacks the signal `{name}`")]
    MissingSignal { name: String },
}
