//! A study as its run directory holds it.

use std::path::Path;

use crate::error::{Error, Result};
use crate::problem::Problem;
use crate::report::study::{StudyResult, StudySummary};
use crate::run_directory::{Manifest, RunDirectory, StoredRun, StoredSample};
use crate::signal::Trace;

/// Whether `run_directory` holds a run of [`mine`](crate::api::mine) or [`conform`](crate::api::conform).
pub fn is_study(run_directory: &Path) -> bool {
    let manifest = RunDirectory::open(run_directory).and_then(|directory| Manifest::read(&directory, None));
    manifest.is_ok_and(|manifest| manifest.study.is_some())
}

/// Fails if `run_directory` holds a study, whose loosest requirement `command` would take for the user's own.
pub fn reject_study(run_directory: &Path, command: &str) -> Result<()> {
    if is_study(run_directory) {
        let message = format!("this is a run of `mine` or `conform`, which `{command}` does not take");
        return Err(Error::file(run_directory, message));
    }
    Ok(())
}

/// What the result of a study is computed from.
pub struct StudyView<'a> {
    pub run: &'a StoredRun,
    pub problem: &'a Problem,
    /// The verified samples.
    pub samples: Vec<StoredSample<'a>>,
    /// The run's counts, stop reason and failures.
    pub summary: StudySummary,
}

impl StudyView<'_> {
    /// The trace of the sample at `sample_index`; `None` if its simulation failed.
    pub fn load_trace(&self, sample_index: usize) -> Result<Option<Trace>> {
        self.run.journal.load_trace(self.samples[sample_index].outcome)
    }
}

/// A study's result with its report.
pub struct RenderedResult {
    pub result: StudyResult,
    pub html: String,
}
