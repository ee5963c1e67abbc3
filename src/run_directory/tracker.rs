//! `snapshot.json`: keeps a run from mixing traces of systems that differ.

use std::fs;
use std::io::ErrorKind;

use serde::{Deserialize, Serialize};

use super::directory::RunDirectory;
use super::error::RunDirectoryError;
use super::layout;
use super::legacy_digest::DirectoryDigest;
use super::manifest::Manifest;
use crate::error::{Error, Result};
use crate::problem::{Fingerprint, Problem};
use crate::snapshot::{Change, SimulatorOutputs, Snapshot, WriteDetector};

/// The files are compared after each of this many simulations of each worker, in which a simulator shows the writes
/// that it repeats.
const OBSERVED_SIMULATIONS_PER_WORKER: usize = 2;

/// The content of `snapshot.json`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct SnapshotFile {
    /// One for each system.
    snapshots: Vec<Snapshot>,
    outputs: SimulatorOutputs,
}

/// Records the state of a run's systems, and learns which files and variables they write.
///
/// A process that simulates calls [`SystemTracker::start`], then [`SystemTracker::record_simulation`] after each
/// simulation, then [`SystemTracker::finish`].
pub struct SystemTracker {
    directory: RunDirectory,
    /// One, or two for `conform`.
    problems: Vec<Problem>,
    state: SnapshotFile,
    /// The state as it is on disk.
    saved_state: SnapshotFile,
    detectors: Vec<WriteDetector>,
    remaining_observed_simulations: usize,
}

impl SystemTracker {
    /// Reads what the run in `directory` has recorded of the systems of `problems`.
    pub fn open(directory: &RunDirectory, problems: Vec<Problem>) -> Result<Self> {
        let path = directory.path.join(layout::SNAPSHOT);
        let mut state = match fs::read(&path) {
            Ok(bytes) => serde_json::from_slice(&bytes)
                .map_err(|error| RunDirectoryError::DamagedFile(error).with_path(&path))?,
            Err(error) if error.kind() == ErrorKind::NotFound => SnapshotFile::default(),
            Err(error) => return Err(Error::io(path)(error)),
        };
        state.snapshots.resize_with(problems.len(), Snapshot::default);
        Ok(Self {
            directory: directory.clone(),
            problems,
            saved_state: state.clone(),
            state,
            detectors: Vec::new(),
            remaining_observed_simulations: 0,
        })
    }

    /// Fails if a system differs from its snapshot, or from what `manifest` has recorded.
    pub fn check_unchanged(&self, manifest: &Manifest) -> Result<()> {
        for (index, (problem, fingerprint)) in
            self.problems.iter().zip(manifest.list_fingerprints()).enumerate()
        {
            let change = self.list_changes(index, fingerprint)?.into_iter().next();
            if let Some(change) = change.or_else(|| self.compare_digest(manifest.directory_digest.as_ref()?))
            {
                let option =
                    if problem.get_function().is_some() { "trust_files=True" } else { "--trust-files" };
                return Err(RunDirectoryError::SystemChanged { change, option }.with_path(&problem.origin));
            }
        }
        Ok(())
    }

    /// How the system at `index` differs from its snapshot and from `fingerprint`.
    fn list_changes(&self, index: usize, fingerprint: &Fingerprint) -> Result<Vec<Change>> {
        let problem = &self.problems[index];
        let current = Fingerprint::compute(problem)?;
        let describe_change = |name: &String| match problem.directory.join(name).exists() {
            true => Change::FileModified(name.clone()),
            false => Change::FileRemoved(name.clone()),
        };
        let mut changes: Vec<Change> =
            fingerprint.list_changed_files(&current).map(describe_change).collect();
        changes.retain(|change| !self.state.outputs.covers(change, problem));
        changes.extend(self.state.snapshots[index].list_changes(problem, &self.state.outputs));
        Ok(changes)
    }

    /// For a run without a snapshot, a change from its `digest`.
    fn compare_digest(&self, digest: &DirectoryDigest) -> Option<Change> {
        if self.directory.path.join(layout::SNAPSHOT).exists() {
            return None;
        }
        let files = fs::read_dir(&self.directory.path).ok()?.flatten();
        // `falsum report` may have written the report later.
        let run_files = files.filter(|file| file.file_name() != layout::REPORT);
        let run_end = run_files.filter_map(|file| file.metadata().ok()?.modified().ok()).max()?;
        digest.find_change(&self.problems[0], run_end)
    }

    /// Takes everything that has changed for an output of the simulator.
    pub fn add_changes_to_outputs(&mut self, manifest: &Manifest) -> Result<()> {
        for (index, fingerprint) in manifest.list_fingerprints().into_iter().enumerate() {
            self.list_changes(index, fingerprint)?
                .into_iter()
                .for_each(|change| self.state.outputs.insert(change));
        }
        self.save()
    }

    /// Gives `manifest` the current fingerprints of the systems.
    pub fn update_fingerprints(&self, manifest: &mut Manifest) -> Result<()> {
        for (index, problem) in self.problems.iter().enumerate() {
            manifest.set_fingerprint(index, Fingerprint::compute(problem)?);
        }
        Ok(())
    }

    /// Records the systems as they are now, for a run that has no traces.
    pub fn reset(&mut self) -> Result<()> {
        let capture = |problem| Snapshot::capture(problem, &self.state.outputs);
        self.state.snapshots = self.problems.iter().map(capture).collect();
        self.save()
    }

    /// Adds new files to the snapshots, and starts to observe `worker_count` simulators.
    pub fn start(&mut self, worker_count: usize) -> Result<()> {
        for (snapshot, problem) in self.state.snapshots.iter_mut().zip(&self.problems) {
            snapshot.extend(problem, &self.state.outputs);
        }
        self.detectors = self.problems.iter().map(WriteDetector::new).collect();
        self.remaining_observed_simulations = OBSERVED_SIMULATIONS_PER_WORKER * worker_count;
        self.save()
    }

    /// Notes the end of a simulation.
    pub fn record_simulation(&mut self) -> Result<()> {
        if self.remaining_observed_simulations == 0 {
            return Ok(());
        }
        self.remaining_observed_simulations -= 1;
        self.collect_evident_writes();
        self.save()
    }

    /// Calls `stop_simulators`, and notes what the simulators have written until they exited.
    pub fn finish(&mut self, stop_simulators: impl FnOnce()) -> Result<()> {
        self.collect_evident_writes();
        stop_simulators();
        for detector in &mut self.detectors {
            detector.collect_all_writes(&mut self.state.outputs);
            if self.remaining_observed_simulations > 0 {
                detector.accept_candidates(&mut self.state.outputs);
            }
        }
        self.save()
    }

    fn collect_evident_writes(&mut self) {
        for (detector, snapshot) in self.detectors.iter_mut().zip(&self.state.snapshots) {
            detector.collect_evident_writes(snapshot, &mut self.state.outputs);
        }
    }

    fn save(&mut self) -> Result<()> {
        if self.state != self.saved_state {
            self.directory.write_json(layout::SNAPSHOT, &self.state)?;
            self.saved_state = self.state.clone();
        }
        Ok(())
    }
}
