//! Digests of the files and variables that a system may read.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use same_file::Handle;
use serde::{Deserialize, Serialize};

use super::change::Change;
use super::outputs::SimulatorOutputs;
use super::scan::{FileStatus, list_files};
use crate::problem::{Problem, hash_content};
use crate::system::{Function, Simulator};

/// Files are hashed, smallest first, up to this total. The others are identified by size and modification time.
const MAX_HASHED_BYTES: u64 = 64 << 20;

/// A larger file is not tested for being one of falsum's own.
const MAX_FALSUM_FILE_BYTES: u64 = 1 << 20;

/// The state of what a system may read, apart from the files in its problem's fingerprint.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    /// By path from the problem's directory.
    files: BTreeMap<String, FileIdentity>,
    /// The digest of each of a function's variables.
    variables: Option<BTreeMap<String, String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum FileIdentity {
    Content { size: u64, sha256: String },
    Status(FileStatus),
}

impl Snapshot {
    /// The current state, without the files among `outputs`.
    pub fn capture(problem: &Problem, outputs: &SimulatorOutputs) -> Self {
        let mut snapshot = Self::default();
        snapshot.extend(problem, outputs);
        snapshot
    }

    /// Adds what the snapshot does not have yet, and keeps its existing entries.
    pub fn extend(&mut self, problem: &Problem, outputs: &SimulatorOutputs) {
        if self.variables.is_none() {
            self.variables = problem.get_function().and_then(Function::read_variables);
        }
        if !matches!(problem.simulator, Simulator::Command(_) | Simulator::Fmu(_)) {
            return;
        }
        let mut files = Vec::from_iter(list_files(&problem.directory));
        files.sort_by_key(|(_, status)| status.size);
        let mut total_bytes = 0;
        for (name, status) in files {
            total_bytes += status.size;
            let path = problem.directory.join(&name);
            let is_excluded = self.files.contains_key(&name)
                || problem.files.contains(&name)
                || outputs.contains_file(&name, problem);
            if is_excluded {
                continue;
            }
            if total_bytes > MAX_HASHED_BYTES {
                self.files.insert(name, FileIdentity::Status(status));
            } else if !is_falsum_file(&path, problem)
                && let Ok(sha256) = File::open(&path).and_then(hash_content)
            {
                self.files.insert(name, FileIdentity::Content { size: status.size, sha256 });
            }
        }
    }

    /// How the system of `problem` differs from the snapshot, apart from its `outputs`. A new file is no change.
    pub fn list_changes(&self, problem: &Problem, outputs: &SimulatorOutputs) -> Vec<Change> {
        let files = self.files.iter().filter(|(name, _)| !outputs.contains_file(name, problem));
        let mut changes: Vec<Change> =
            files.filter_map(|(name, identity)| identity.compare(problem, name)).collect();
        if let Some(recorded) = &self.variables
            && let Some(current) = problem.get_function().and_then(Function::read_variables)
        {
            changes.extend(
                compare_variables(recorded, &current).filter(|change| !outputs.covers(change, problem)),
            );
        }
        changes
    }

    /// Whether the file `name` in `directory` is a log: it has such a name, has been truncated to 0 bytes, or only
    /// has more lines than recorded.
    pub(super) fn is_log(&self, directory: &Path, name: &str) -> bool {
        let path = directory.join(name);
        if is_log_name(name) || FileStatus::read(&path).is_some_and(|status| status.size == 0) {
            return true;
        }
        let Some(FileIdentity::Content { size, sha256 }) = self.files.get(name) else { return false };
        let mut prefix = Vec::new();
        _ = File::open(path).and_then(|file| file.take(*size).read_to_end(&mut prefix));
        prefix.last().is_none_or(|&byte| byte == b'\n') && has_digest(&prefix[..], sha256)
    }
}

impl FileIdentity {
    fn compare(&self, problem: &Problem, name: &str) -> Option<Change> {
        let path = problem.directory.join(name);
        let Some(status) = FileStatus::read(&path) else { return Some(Change::FileRemoved(name.into())) };
        let is_unchanged = match self {
            Self::Content { size, sha256 } => {
                (status.size == *size || is_log_name(name))
                    && File::open(&path).is_ok_and(|file| has_digest(file.take(*size), sha256))
            }
            Self::Status(recorded) => status == *recorded || status.size > recorded.size && is_log_name(name),
        };
        // A file that was empty when it was recorded may since have received falsum's output, as through `tee`.
        (!is_unchanged && !is_falsum_file(&path, problem)).then(|| Change::FileModified(name.into()))
    }
}

fn has_digest(content: impl Read, sha256: &str) -> bool {
    hash_content(content).is_ok_and(|digest| digest == sha256)
}

/// A [`Change`] for each variable that differs, or that only one side has.
pub(super) fn compare_variables<'a>(
    before: &'a BTreeMap<String, String>,
    after: &'a BTreeMap<String, String>,
) -> impl Iterator<Item = Change> {
    let changed = before.keys().chain(after.keys()).filter(|name| before.get(*name) != after.get(*name));
    changed.cloned().map(Change::Variable)
}

/// Such a file may grow at any time, as when a buffer is flushed after falsum was killed.
fn is_log_name(name: &str) -> bool {
    [".log", ".out", ".err"].iter().any(|extension| name.ends_with(extension))
}

/// Whether the file is a problem, an experiment, the requirements that `problem` imports, or a result that falsum
/// printed or wrote.
pub fn is_falsum_file(path: &Path, problem: &Problem) -> bool {
    if FileStatus::read(path).is_none_or(|status| status.size > MAX_FALSUM_FILE_BYTES) {
        return false;
    }
    if is_standard_stream(path) {
        return true;
    }
    let Ok(text) = fs::read_to_string(path) else { return false };
    let contains_all = |parts: &[&str]| parts.iter().all(|part| text.contains(part));
    let is_toml = path.extension().is_some_and(|extension| extension == "toml");
    is_toml && is_problem_or_experiment(&text)
        || contains_all(&["<testsuite name=\"falsum\""])
        || text.starts_with('{') && contains_all(&["\"format\"", "\"simulations\""])
        || text.lines().any(is_falsum_output_line)
        || problem.text.contains(&format!("text = {}", toml::Value::from(text.as_str())))
}

/// Whether this process's standard output or standard error is redirected to `path`.
fn is_standard_stream(path: &Path) -> bool {
    let Ok(file) = Handle::from_path(path) else { return false };
    [Handle::stdout(), Handle::stderr()].into_iter().flatten().any(|stream| stream == file)
}

fn is_falsum_output_line(line: &str) -> bool {
    line.starts_with("run directory: ") || line.ends_with("/report.html") || line.ends_with("\\report.html")
}

fn is_problem_or_experiment(text: &str) -> bool {
    let Ok(table) = text.trim_start_matches('\u{feff}').parse::<toml::Table>() else { return false };
    let has_system_key = |key| table.get("system").is_some_and(|system| system.get(key).is_some());
    has_system_key("horizon") && has_system_key("step")
        || table.contains_key("problems") && table.contains_key("strategies")
}
