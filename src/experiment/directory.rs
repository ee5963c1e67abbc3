//! The directory that holds an experiment's trials and results.

use std::fs::{self, File};
use std::path::Path;

use super::journal::list_journal_files;
use crate::error::{Error, Result};
use crate::snapshot::EXPERIMENT_MARKER;

/// The result files that identify a directory without a marker, each with its header line.
const RESULT_HEADERS: [(&str, &str); 2] = [
    (
        "trials.csv",
        "problem,requirement,label,strategy,options,budget,seed,solved,simulations,\
         failed_simulations,robustness,own_seconds,simulator_seconds",
    ),
    ("accuracy.csv", "problem,requirement,label,seed,training,correlation,error"),
];

/// Creates the output directory of `compare` at `path`. An existing one must be empty or have been created by
/// `compare`, as its files are overwritten.
pub fn claim_directory(path: &Path) -> Result<()> {
    fs::create_dir_all(path).map_err(Error::io(path))?;
    // Another shard may be claiming it too, so the marker is checked after the listing.
    let is_empty = fs::read_dir(path).map_err(Error::io(path))?.next().is_none();
    let marker = path.join(EXPERIMENT_MARKER);
    if marker.exists() {
        return Ok(());
    }
    if !is_empty && !has_experiment_files(path)? {
        let message = "this directory is not empty, and `compare` did not create it; name another with --out";
        return Err(Error::file(path, message));
    }
    File::create(&marker).map(drop).map_err(Error::io(marker))
}

fn has_experiment_files(path: &Path) -> Result<bool> {
    let has_header = |(name, header): &(&str, &str)| {
        fs::read_to_string(path.join(name)).is_ok_and(|text| text.lines().next() == Some(header))
    };
    Ok(RESULT_HEADERS.iter().any(has_header) || !list_journal_files(&path.join("journal"))?.is_empty())
}
