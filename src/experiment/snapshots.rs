//! Keeps an experiment from mixing trials of external systems that differ.
//!
//! Each trial's record names the [`Snapshot`] of its system, which is stored once as `snapshots/ID.json`.
//! `snapshots/outputs.json` lists what the simulators write.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, process};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::definition::Experiment;
use super::key::{ProblemDigest, compute_hash, compute_trial_key};
use super::row::ExperimentRow;
use crate::error::{Error, Result};
use crate::problem::{Fingerprint, Problem};
use crate::snapshot::{Change, SimulatorOutputs, Snapshot, WriteDetector};

const OUTPUTS_FILE_STEM: &str = "outputs";

/// The files of a system are compared after each of its first trials, up to this many, and after its last.
const OBSERVED_TRIALS: usize = 2;

/// The content of `outputs.json`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct OutputsFile {
    outputs: SimulatorOutputs,
    /// The first hash of each output that a command names. The trials' keys keep that hash.
    initial_hashes: BTreeMap<String, String>,
}

/// A problem whose system falsum does not simulate itself.
struct ExternalSystem {
    problem: Arc<Problem>,
    fingerprint: Fingerprint,
    snapshot: Snapshot,
    snapshot_id: String,
    detector: WriteDetector,
    finished_trial_count: usize,
    /// How the system differs from each stored snapshot that has been compared, by its id.
    changes: HashMap<String, Vec<Change>>,
}

/// The snapshots of an experiment's external systems.
pub struct SnapshotStore {
    directory: PathBuf,
    state: OutputsFile,
    systems: Vec<ExternalSystem>,
    /// The index into `systems`, by trial key.
    system_indices: HashMap<String, usize>,
}

impl SnapshotStore {
    /// Opens the store in `journal_directory`, and gives the rows of external systems their final keys: a log that a
    /// command names does not change a key, and different systems never share one.
    pub fn open(journal_directory: &Path, experiment: &mut Experiment) -> Result<Self> {
        let directory = journal_directory.join("snapshots");
        let state = read_json(&directory, OUTPUTS_FILE_STEM).unwrap_or_default();
        let mut store = Self { directory, state, systems: Vec::new(), system_indices: HashMap::new() };
        let mut first_rows: HashMap<String, ExperimentRow> = HashMap::new();
        for row in experiment.rows.iter_mut().filter(|row| !row.problem.simulator.is_built_in()) {
            let index = store.add_system(&row.problem)?;
            let digest = ProblemDigest::new(&row.problem, &store.systems[index].fingerprint);
            row.fingerprint = digest.compute_row_fingerprint(&row.requirement_names);
            let first = first_rows.entry(row.fingerprint.clone()).or_insert_with(|| row.clone());
            let may_differ =
                row.problem.get_function().is_some() || row.problem.directory != first.problem.directory;
            if may_differ && row.problem_name != first.problem_name {
                row.fingerprint = compute_hash((&row.fingerprint, &row.problem_name));
            }
            for variant in &experiment.variants {
                store.system_indices.insert(compute_trial_key(row, variant), index);
            }
        }
        Ok(store)
    }

    /// Returns the index of the system of `problem`, which is added if it is new.
    fn add_system(&mut self, problem: &Arc<Problem>) -> Result<usize> {
        if let Some(index) = self.systems.iter().position(|system| Arc::ptr_eq(&system.problem, problem)) {
            return Ok(index);
        }
        let mut fingerprint = Fingerprint::compute(problem)?;
        fingerprint.files.retain(|name, hash| {
            !self.state.outputs.contains_file(name, problem)
                || self.state.initial_hashes.get(name).inspect(|initial| hash.clone_from(initial)).is_some()
        });
        let snapshot = Snapshot::capture(problem, &self.state.outputs);
        self.systems.push(ExternalSystem {
            problem: problem.clone(),
            fingerprint,
            snapshot_id: compute_hash(&snapshot),
            snapshot,
            detector: WriteDetector::new(problem),
            finished_trial_count: 0,
            changes: HashMap::new(),
        });
        Ok(self.systems.len() - 1)
    }

    /// Lists how the system of the trials with `trial_key` differs from the snapshot `snapshot_id`.
    pub(super) fn list_changes(&mut self, trial_key: &str, snapshot_id: &str) -> &[Change] {
        let Some(&index) = self.system_indices.get(trial_key) else { return &[] };
        let system = &mut self.systems[index];
        system.changes.entry(snapshot_id.into()).or_insert_with(|| {
            match read_json::<Snapshot>(&self.directory, snapshot_id) {
                Some(stored) => stored.list_changes(&system.problem, &self.state.outputs),
                // The journal's files were copied without the snapshots.
                None if snapshot_id == system.snapshot_id => Vec::new(),
                None => vec![Change::FileRemoved(format!("journal/snapshots/{snapshot_id}.json"))],
            }
        })
    }

    /// Records that a trial with `trial_key` has finished, and returns the id of its system's snapshot.
    pub fn record_trial(&mut self, trial_key: &str) -> Result<Option<String>> {
        let Some(&index) = self.system_indices.get(trial_key) else { return Ok(None) };
        let system = &mut self.systems[index];
        let snapshot_id = system.snapshot_id.clone();
        system.finished_trial_count += 1;
        if system.finished_trial_count <= OBSERVED_TRIALS {
            system.detector.collect_evident_writes(&system.snapshot, &mut self.state.outputs);
            write_json(&self.directory, &snapshot_id, &system.snapshot)?;
            self.save_outputs()?;
        }
        Ok(Some(snapshot_id))
    }

    /// Records what the simulators have written, after the last trial of `worker_count` workers.
    pub fn record_outputs(&mut self, worker_count: usize) -> Result<()> {
        for system in &mut self.systems {
            system.detector.collect_evident_writes(&system.snapshot, &mut self.state.outputs);
            // These trials may all have run before the first comparison.
            if (1..=worker_count).contains(&system.finished_trial_count) {
                system.detector.accept_candidates(&mut self.state.outputs);
            }
        }
        self.save_outputs()
    }

    fn save_outputs(&mut self) -> Result<()> {
        for system in &self.systems {
            for (name, hash) in &system.fingerprint.files {
                if self.state.outputs.contains_file(name, &system.problem) {
                    self.state.initial_hashes.entry(name.clone()).or_insert_with(|| hash.clone());
                }
            }
        }
        // Other shards write the file too.
        let stored: OutputsFile = read_json(&self.directory, OUTPUTS_FILE_STEM).unwrap_or_default();
        self.state.outputs.merge(stored.outputs.clone());
        self.state.initial_hashes.extend(stored.initial_hashes.clone());
        if self.state == stored {
            Ok(())
        } else {
            write_json(&self.directory, OUTPUTS_FILE_STEM, &self.state)
        }
    }
}

fn read_json<T: DeserializeOwned>(directory: &Path, stem: &str) -> Option<T> {
    serde_json::from_slice(&fs::read(directory.join(format!("{stem}.json"))).ok()?).ok()
}

/// Replaces the file atomically.
fn write_json(directory: &Path, stem: &str, value: &impl Serialize) -> Result<()> {
    let path = directory.join(format!("{stem}.json"));
    let temporary = path.with_extension(format!("{}.part", process::id()));
    fs::create_dir_all(directory)
        .and_then(|()| fs::write(&temporary, serde_json::to_vec(value)?))
        .and_then(|()| fs::rename(&temporary, &path))
        .map_err(Error::io(&path))
}
