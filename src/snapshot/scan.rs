//! Lists the files in and below a problem's directory.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::fs::{self, Metadata};
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

/// The file that marks a directory as created by `compare`.
pub const EXPERIMENT_MARKER: &str = ".falsum-experiment";

/// The breadth-first scan stops after this many directory entries.
const MAX_ENTRIES: usize = 10_000;

/// A subdirectory with one of these files is a run, an experiment's results, a virtual environment or a cache.
const SKIPPED_DIRECTORY_MARKERS: [&str; 4] =
    ["journal.jsonl", EXPERIMENT_MARKER, "pyvenv.cfg", "CACHEDIR.TAG"];
const SKIPPED_DIRECTORY_NAMES: [&str; 2] = ["falsum-runs", "__pycache__"];

/// Editors and file managers write these files.
const SKIPPED_FILE_SUFFIXES: [&str; 4] = ["~", ".swp", ".asv", ".DS_Store"];

/// The size and modification time of a file.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileStatus {
    /// The size in bytes.
    pub size: u64,
    /// `None` if the file system has no modification times, or the time is before 1970.
    pub modified: Option<SystemTime>,
}

impl FileStatus {
    /// `None` unless `path` is a regular file.
    pub fn read(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().filter(Metadata::is_file).map(|metadata| Self::from(&metadata))
    }
}

impl From<&Metadata> for FileStatus {
    fn from(metadata: &Metadata) -> Self {
        let modified = metadata.modified().ok().filter(|time| *time >= SystemTime::UNIX_EPOCH);
        Self { size: metadata.len(), modified }
    }
}

/// The regular files in and below `root`, by their relative path with `/` as the separator. Hidden directories,
/// unreadable entries and names that are not UTF-8 are skipped.
pub fn list_files(root: &Path) -> BTreeMap<String, FileStatus> {
    let mut files = BTreeMap::new();
    let mut prefixes = VecDeque::from([String::new()]);
    let mut visited = HashSet::new();
    let mut remaining_entries = MAX_ENTRIES;
    while let Some(prefix) = prefixes.pop_front().filter(|_| remaining_entries > 0) {
        let Ok(directory) = root.join(".").join(&prefix).canonicalize() else { continue };
        // A symbolic link may form a cycle.
        if !visited.insert(directory.clone()) {
            continue;
        }
        for entry in fs::read_dir(directory).into_iter().flatten().flatten().take(remaining_entries) {
            remaining_entries -= 1;
            let Ok(name) = entry.file_name().into_string() else { continue };
            let Ok(metadata) = fs::metadata(entry.path()) else { continue };
            if metadata.is_dir() && !is_skipped_directory(&entry.path(), &name) {
                prefixes.push_back(format!("{prefix}{name}/"));
            } else if metadata.is_file() && !SKIPPED_FILE_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
            {
                files.insert(format!("{prefix}{name}"), FileStatus::from(&metadata));
            }
        }
    }
    files
}

fn is_skipped_directory(path: &Path, name: &str) -> bool {
    name.starts_with('.')
        || SKIPPED_DIRECTORY_NAMES.contains(&name)
        || SKIPPED_DIRECTORY_MARKERS.iter().any(|marker| path.join(marker).exists())
}
