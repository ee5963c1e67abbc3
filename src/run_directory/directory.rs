//! Creates a run directory, and writes its files atomically.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use super::error::RunDirectoryError;
use super::event::Event;
use super::journal::Journal;
use super::layout::{
    COUNTEREXAMPLES, CREATION_MARKER, JOURNAL, LOG, MANIFEST, PROBLEM, REPORT, RESULT, SIDES, SNAPSHOT,
    TRACES, sanitize_name,
};
use crate::error::{Error, Result};
use crate::signal::{Trace, write_csv};

/// The parent of the runs that are given no directory.
const DEFAULT_PARENT: &str = "falsum-runs";

/// The extension of a file while it is being written.
const TEMPORARY_EXTENSION: &str = "part";

#[derive(Clone, Debug)]
pub struct RunDirectory {
    pub path: PathBuf,
}

impl RunDirectory {
    /// Starts a run in `path`, which must be empty, absent or left by an interrupted creation.
    /// [`RunDirectory::complete_creation`] must follow.
    pub fn create(path: &Path) -> Result<(Self, Journal)> {
        if path.join(MANIFEST).exists() {
            return Err(RunDirectoryError::AlreadyExists.with_path(path));
        }
        let directory = Self { path: path.into() };
        let marker = path.join(CREATION_MARKER);
        if marker.exists() {
            // The lock fails if another process is still creating the run.
            drop(Journal::lock_or_create(path, Duration::ZERO)?);
            directory.remove_files();
        }
        fs::create_dir_all(path).map_err(Error::io(path))?;
        if fs::read_dir(path).map_err(Error::io(path))?.next().is_some() {
            return Err(RunDirectoryError::NotEmpty.with_path(path));
        }
        File::create(&marker).map_err(Error::io(&marker))?;
        Ok((directory, Journal::create(path)?))
    }

    /// Starts a run in a new directory `falsum-runs/NAME-NUMBER`.
    pub fn create_numbered(problem_name: &str) -> Result<(Self, Journal)> {
        fs::create_dir_all(DEFAULT_PARENT).map_err(Error::io(DEFAULT_PARENT))?;
        let prefix = format!("{}-", sanitize_name(problem_name));
        let entries = fs::read_dir(DEFAULT_PARENT).map_err(Error::io(DEFAULT_PARENT))?.flatten();
        let used_numbers = entries
            .filter_map(|entry| entry.file_name().to_str()?.strip_prefix(&prefix)?.parse::<u32>().ok());
        let mut number = u64::from(used_numbers.max().unwrap_or(0));
        loop {
            number += 1;
            let path = Path::new(DEFAULT_PARENT).join(format!("{prefix}{number:03}"));
            match fs::create_dir(&path) {
                Ok(()) => return Self::create(&path),
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                Err(error) => return Err(Error::io(path)(error)),
            }
        }
    }

    /// Removes the creation marker, once the manifest is written.
    pub fn complete_creation(&self) -> Result<()> {
        let marker = self.path.join(CREATION_MARKER);
        fs::remove_file(&marker).map_err(Error::io(marker))
    }

    /// Fails unless `path` holds a run.
    pub fn open(path: &Path) -> Result<Self> {
        fs::metadata(path).map_err(Error::io(path))?;
        if path.join(MANIFEST).is_file() {
            Ok(Self { path: path.into() })
        } else if path.join(CREATION_MARKER).exists() {
            Err(RunDirectoryError::CreationInterrupted.with_path(path))
        } else {
            Err(RunDirectoryError::MissingManifest.with_path(path))
        }
    }

    /// Removes a run that has no simulations, so that its path can be used again.
    pub fn discard(&self) {
        _ = File::create(self.path.join(CREATION_MARKER));
        self.remove_files();
        _ = fs::remove_dir(&self.path);
    }

    /// Discards the run if it has neither a finished simulation nor a counterexample.
    pub fn discard_if_unused(&self) {
        let is_unused = |path: &Path| {
            let is_finished = |event: &Event| matches!(event, Event::Finished { .. });
            Journal::read(path).is_ok_and(|(_, events)| !events.iter().any(is_finished))
        };
        let first_side = self.path.join(SIDES[0]);
        if is_unused(&self.path)
            && (!first_side.exists() || is_unused(&first_side))
            && !self.path.join(COUNTEREXAMPLES).exists()
        {
            self.discard();
        }
    }

    /// Removes what a run writes before its first simulation: the manifest first, and the creation marker last.
    fn remove_files(&self) {
        for name in [MANIFEST, PROBLEM, SNAPSHOT, RESULT, REPORT, LOG, JOURNAL, TRACES] {
            _ = fs::remove_file(self.path.join(name));
            _ = fs::remove_file(self.path.join(name).with_extension(TEMPORARY_EXTENSION));
        }
        for name in SIDES.into_iter().chain([COUNTEREXAMPLES]) {
            _ = fs::remove_dir_all(self.path.join(name));
        }
        _ = fs::remove_file(self.path.join(CREATION_MARKER));
    }

    /// Opens the simulators' log for appending.
    pub fn open_log(&self) -> Result<File> {
        let path = self.path.join(LOG);
        File::options().append(true).create(true).open(&path).map_err(Error::io(path))
    }

    pub fn write_text(&self, name: &str, text: &str) -> Result<()> {
        self.write_file(name, &|file| file.write_all(text.as_bytes()))
    }

    pub fn write_json(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.write_file(name, &|file| {
            serde_json::to_writer_pretty(&mut *file, value)?;
            writeln!(file)
        })
    }

    pub fn write_trace(&self, name: &str, trace: &Trace) -> Result<()> {
        self.write_file(name, &|file| write_csv(trace, file))
    }

    /// Replaces the file `name` atomically, and syncs it to disk.
    fn write_file(&self, name: &str, write_content: &dyn Fn(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let path = self.path.join(name);
        let temporary_path = path.with_extension(TEMPORARY_EXTENSION);
        let parent = path.parent().unwrap_or(&self.path);
        let replace_file = || {
            fs::create_dir_all(parent)?;
            let mut file = BufWriter::new(File::create(&temporary_path)?);
            write_content(&mut file)?;
            file.into_inner()?.sync_data()?;
            fs::rename(&temporary_path, &path)
        };
        replace_file().inspect_err(|_| _ = fs::remove_file(&temporary_path)).map_err(Error::io(&path))?;
        // Not every platform can sync a directory.
        _ = File::open(parent).and_then(|directory| directory.sync_all());
        Ok(())
    }
}
