//! Writes the report of an existing run.

use std::path::{Path, PathBuf};

use super::{run_report, study};
use crate::error::Result;
use crate::run_directory::{StoredRun, layout};

/// Writes `report.html` for the run in `run_directory`, which may still be running, and returns its path.
/// `problem_file` is the new path of the run's problem, if it has moved.
pub fn report(run_directory: &Path, problem_file: Option<&Path>) -> Result<PathBuf> {
    let run = StoredRun::read(run_directory, problem_file)?;
    match &run.manifest.study {
        Some(_) => _ = study::write_results(run_directory, problem_file, None)?,
        None => run_report::write_report(&run, &run.read_problem()?)?,
    }
    Ok(run_directory.join(layout::REPORT))
}
