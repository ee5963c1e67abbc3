//! The temporary directory into which a worker unpacks an FMU.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{env, io};

use tempfile::{NamedTempFile, TempDir};

const DIRECTORY_PREFIX: &str = "falsum-fmu-";
/// A file in each directory, which is locked for as long as the directory's process runs.
const LOCK_FILE: &str = "in-use.lock";
const CONTENT_DIRECTORY: &str = "fmu";

/// A private directory that is removed when this is dropped, or else by a later process.
pub(super) struct UnpackDirectory {
    _lock: File,
    directory: TempDir,
}

impl UnpackDirectory {
    pub fn create() -> io::Result<Self> {
        remove_abandoned_directories();
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let directory = builder.prefix(DIRECTORY_PREFIX).tempdir()?;
        // The file is renamed only after it is locked, so that a new directory never looks abandoned.
        let lock = NamedTempFile::new_in(&directory)?;
        lock.as_file().lock()?;
        Ok(Self { _lock: lock.persist(directory.path().join(LOCK_FILE))?, directory })
    }

    /// The root of the FMU's files.
    pub fn get_content_path(&self) -> PathBuf {
        self.directory.path().join(CONTENT_DIRECTORY)
    }
}

impl Drop for UnpackDirectory {
    fn drop(&mut self) {
        remove_directory(self.directory.path());
    }
}

/// Removes the directories of workers that crashed or were killed.
pub(super) fn remove_abandoned_directories() {
    for entry in fs::read_dir(env::temp_dir()).into_iter().flatten().flatten() {
        let lock_path = entry.path().join(LOCK_FILE);
        if entry.file_name().to_string_lossy().starts_with(DIRECTORY_PREFIX)
            && lock_path.is_file()
            && File::open(lock_path).is_ok_and(|lock| lock.try_lock().is_ok())
        {
            remove_directory(&entry.path());
        }
    }
}

/// Removes the lock file last, so that a later process completes the removal if this one is killed. Errors are
/// ignored, as another process may be removing the directory too.
fn remove_directory(directory: &Path) {
    _ = fs::remove_dir_all(directory.join(CONTENT_DIRECTORY));
    _ = fs::remove_dir_all(directory);
}
