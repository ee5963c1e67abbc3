//! Finds a run's problem after the project was copied or moved.

use std::path::{self, Path, PathBuf};

use super::error::RunDirectoryError;
use crate::error::{Error, Result};
use crate::problem::{Fingerprint, ProblemSource};

/// `path` in the form that `run.json` stores.
pub fn get_absolute_path(path: &Path) -> Result<PathBuf> {
    let absolute = path::absolute(path).map_err(Error::io(path))?;
    if absolute.to_str().is_some() {
        Ok(absolute)
    } else {
        Err(RunDirectoryError::NonUtf8Path.with_path(absolute))
    }
}

/// The path from `run_directory` to `problem_directory`, if both exist and it is UTF-8.
pub fn get_relative_path(run_directory: &Path, problem_directory: &Path) -> Option<PathBuf> {
    let relative =
        pathdiff::diff_paths(problem_directory.canonicalize().ok()?, run_directory.canonicalize().ok()?)?;
    Some(relative).filter(|path| path.to_str().is_some())
}

/// The directory that now holds the problem which was in `recorded` when the run began.
///
/// That is the directory at the `relative` path from the run, if it has the problem's file `file_name` or the files
/// of its `fingerprint`. For a run that stored no relative path and lies outside `recorded`, it is the nearest
/// ancestor whose `file_name` describes the same system. Otherwise it is `recorded`.
pub fn find_problem_directory(
    run_directory: &Path,
    recorded: &Path,
    relative: Option<&Path>,
    file_name: Option<&Path>,
    fingerprint: &Fingerprint,
) -> PathBuf {
    let Ok(run_directory) = run_directory.canonicalize() else { return recorded.into() };
    let original = recorded.canonicalize().ok();
    let found = match relative {
        Some(relative) => {
            let directory = run_directory.join(relative).canonicalize().ok();
            directory.filter(|directory| has_problem_files(directory, file_name, fingerprint))
        }
        None if original.as_ref().is_some_and(|original| run_directory.starts_with(original)) => None,
        None => file_name.and_then(|name| {
            let mut ancestors = run_directory.ancestors().skip(1);
            ancestors
                .find(|directory| describes_system(&directory.join(name), fingerprint))
                .map(PathBuf::from)
        }),
    };
    found.filter(|found| Some(found) != original.as_ref()).unwrap_or_else(|| recorded.into())
}

fn has_problem_files(directory: &Path, file_name: Option<&Path>, fingerprint: &Fingerprint) -> bool {
    let mut names = fingerprint.files.keys().filter(|name| Path::new(name).is_relative()).peekable();
    file_name.is_some_and(|name| directory.join(name).is_file())
        || names.peek().is_some() && names.all(|name| directory.join(name).is_file())
}

fn describes_system(problem_file: &Path, fingerprint: &Fingerprint) -> bool {
    ProblemSource::load(problem_file).is_ok_and(|source| {
        fingerprint.describe_changed_setting(&Fingerprint::from_source(&source)).is_none()
    })
}
