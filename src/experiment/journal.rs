//! Finished trials on disk: a directory of append-only files with one JSON object a line.
//!
//! Each shard writes its own file, so the processes of a cluster need no shared lock, and reading all files merges
//! them. Trials whose key the experiment no longer has are kept but not used.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::key::compute_trial_key;
use super::row::ExperimentRow;
use super::shard::Shard;
use super::trial::Trial;
use super::variant::StrategyVariant;
use crate::error::{Error, Result};

const FORMAT_VERSION: u32 = 1;
/// Syncing after every trial would slow down the fastest. A power failure loses the trials of one interval.
const SYNC_INTERVAL: Duration = Duration::from_secs(1);

/// One line of a journal file.
#[derive(Serialize, Deserialize)]
pub(super) struct JournalRecord<T> {
    #[serde(rename = "format")]
    format_version: u32,
    #[serde(rename = "build")]
    pub build_id: u64,
    /// `None` if falsum simulates the system itself.
    #[serde(rename = "snapshot", default, skip_serializing_if = "Option::is_none")]
    pub snapshot_id: Option<String>,
    pub trial: T,
}

/// The journal file of one shard, locked by this process.
pub struct TrialJournal {
    path: PathBuf,
    file: File,
    last_sync: Instant,
    /// A separate file, so that other processes can read the journal where locks are mandatory.
    _lock: File,
}

impl TrialJournal {
    /// Opens or creates the file of `shard`. Fails if another process has it open.
    pub fn open(journal_directory: &Path, shard: Shard) -> Result<Self> {
        fs::create_dir_all(journal_directory).map_err(Error::io(journal_directory))?;
        let gitignore_path = journal_directory.join(".gitignore");
        fs::write(&gitignore_path, "*\n").map_err(Error::io(gitignore_path))?;
        let path = journal_directory.join(format!("{shard}.jsonl"));
        let lock = acquire_lock(&path)?;
        let mut file = File::options().create(true).append(true).open(&path).map_err(Error::io(&path))?;
        // The newline separates a truncated last record from the next.
        writeln!(file).map_err(Error::io(&path))?;
        Ok(Self { path, file, last_sync: Instant::now(), _lock: lock })
    }

    pub fn append_trial(&mut self, trial: &Trial, snapshot_id: Option<String>) -> Result<()> {
        let record =
            JournalRecord { format_version: FORMAT_VERSION, build_id: get_build_id(), snapshot_id, trial };
        let line = serde_json::to_string(&record).expect("a trial serializes to JSON") + "\n";
        self.file.write_all(line.as_bytes()).map_err(Error::io(&self.path))?;
        if self.last_sync.elapsed() >= SYNC_INTERVAL {
            self.sync_data()?;
        }
        Ok(())
    }

    pub fn sync_data(&mut self) -> Result<()> {
        self.last_sync = Instant::now();
        self.file.sync_data().map_err(Error::io(&self.path))
    }
}

/// Removes the trials of `variants` on `rows` from all journal files.
pub fn discard_trials(
    journal_directory: &Path,
    rows: &[ExperimentRow],
    variants: &[&StrategyVariant],
) -> Result<()> {
    let keys: HashSet<String> =
        rows.iter().flat_map(|row| variants.iter().map(|variant| compute_trial_key(row, variant))).collect();
    let paths = list_journal_files(journal_directory)?;
    let _locks: Vec<File> = paths.iter().map(|path| acquire_lock(path)).collect::<Result<_>>()?;
    paths.iter().try_for_each(|path| remove_records(path, &keys).map_err(Error::io(path)))
}

/// Atomically rewrites the file at `path` without the trials that have one of the `keys`.
fn remove_records(path: &Path, keys: &HashSet<String>) -> io::Result<()> {
    let temporary_path = path.with_extension("draft");
    let mut writer = BufWriter::new(File::create(&temporary_path)?);
    visit_records(path, |record, line| {
        if !keys.contains(&record.trial.key) {
            writer.write_all(line)?;
            writeln!(writer)?;
        }
        Ok(())
    })?;
    writer.into_inner()?.sync_data()?;
    fs::rename(temporary_path, path)
}

fn acquire_lock(journal_path: &Path) -> Result<File> {
    let lock_path = journal_path.with_extension("lock");
    let file = File::create(&lock_path).map_err(Error::io(&lock_path))?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(Error::file(
            journal_path,
            "another process is running these trials; `--report-only` shows what it has so far",
        )),
        // Some cluster file systems have no locks. Without one, a trial may at worst run twice.
        _ => Ok(file),
    }
}

/// Lists the files of all shards, which have names such as `3-of-8.jsonl`.
pub(super) fn list_journal_files(journal_directory: &Path) -> Result<Vec<PathBuf>> {
    if !journal_directory.is_dir() {
        return Ok(Vec::new());
    }
    let mut paths: Vec<PathBuf> = fs::read_dir(journal_directory)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
        .map_err(Error::io(journal_directory))?;
    paths.retain(|path| path.file_name().and_then(|name| name.to_str()).is_some_and(is_journal_name));
    paths.sort();
    Ok(paths)
}

fn is_journal_name(name: &str) -> bool {
    let shard = name.strip_suffix(".jsonl").and_then(|stem| stem.split_once("-of-"));
    shard.is_some_and(|(number, count)| number.parse::<usize>().is_ok() && count.parse::<usize>().is_ok())
}

/// Calls `visit` with each record and its line. A truncated or corrupt line is skipped, so its trial runs again.
pub(super) fn visit_records(
    path: &Path,
    mut visit: impl FnMut(JournalRecord<Trial>, &[u8]) -> io::Result<()>,
) -> io::Result<()> {
    for line in BufReader::new(File::open(path)?).split(b'\n') {
        let line = line?;
        match serde_json::from_slice::<JournalRecord<Trial>>(&line) {
            Ok(record) if record.format_version == FORMAT_VERSION => visit(record, &line)?,
            Ok(_) => return Err(io::Error::other("a later version of falsum wrote this file")),
            Err(_) => {}
        }
    }
    Ok(())
}

/// Returns the hash of this program's source code.
pub(super) fn get_build_id() -> u64 {
    env!("FALSUM_SOURCE").parse().expect("the build script sets FALSUM_SOURCE to an integer")
}
