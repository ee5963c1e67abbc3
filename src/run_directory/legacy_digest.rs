//! The key `neighbours` of `run.json`, which runs without a `snapshot.json` have.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::problem::Problem;
use crate::snapshot::{Change, is_falsum_file, list_files};

/// No larger file was recorded.
const MAX_FILE_BYTES: u64 = 32 << 20;

/// A hash of the path and content of each file that was in or below the problem's directory when the run began.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DirectoryDigest(BTreeSet<u64>);

impl DirectoryDigest {
    /// If a recorded file has changed, an unrecorded one that was modified after `run_end`. The simulator's logs
    /// are older than that.
    pub fn find_change(&self, problem: &Problem, run_end: SystemTime) -> Option<Change> {
        let mut missing = self.0.clone();
        let mut modified_file = None;
        for (name, status) in list_files(&problem.directory) {
            let hash =
                (status.size <= MAX_FILE_BYTES).then(|| hash_file(&problem.directory, &name)).flatten();
            if !hash.is_some_and(|hash| missing.remove(&hash))
                && status.modified > Some(run_end)
                && !is_falsum_file(&problem.directory.join(&name), problem)
            {
                modified_file.get_or_insert(name);
            }
        }
        modified_file.filter(|_| !missing.is_empty()).map(Change::FileModified)
    }
}

fn hash_file(directory: &Path, name: &str) -> Option<u64> {
    let content = fs::read(directory.join(name)).ok()?;
    let native_name = name.replace('/', std::path::MAIN_SEPARATOR_STR);
    let digest = Sha256::new().chain_update(native_name).chain_update([0]).chain_update(content).finalize();
    Some(u64::from_le_bytes(*digest.first_chunk()?))
}
