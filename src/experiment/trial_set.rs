//! The finished trials of an experiment, in memory.

use std::collections::HashMap;
use std::path::Path;

use super::definition::Experiment;
use super::journal::{JournalRecord, get_build_id, list_journal_files, visit_records};
use super::key::compute_trial_key;
use super::row::ExperimentRow;
use super::snapshots::SnapshotStore;
use super::trial::Trial;
use super::variant::StrategyVariant;
use crate::error::{Error, Result};
use crate::snapshot::Change;

/// The finished trials that match an experiment's current settings.
#[derive(Debug, Default)]
pub struct TrialSet {
    /// By key, then by seed.
    trials: HashMap<String, HashMap<u64, Trial>>,
    /// The number of trials that another build of this version ran.
    pub(crate) other_build_count: usize,
    pub(crate) outdated: Option<OutdatedTrials>,
}

/// The trials that ran before a file or variable of their system changed.
#[derive(Debug)]
pub(crate) struct OutdatedTrials {
    pub trial_count: usize,
    pub first_change: Change,
}

impl TrialSet {
    /// Reads the trials of `experiment`. A trial of a function whose variables had other values is skipped,
    /// unless `trust_files` is set.
    pub(crate) fn read(
        journal_directory: &Path,
        experiment: &Experiment,
        snapshots: &mut SnapshotStore,
        trust_files: bool,
    ) -> Result<Self> {
        let requested = RequestedTrials::new(experiment);
        let mut trials = Self::default();
        for path in list_journal_files(journal_directory)? {
            visit_records(&path, |record, _| {
                if requested.contains(&record.trial) {
                    trials.insert_record(record, snapshots, trust_files);
                }
                Ok(())
            })
            .map_err(Error::io(&path))?;
        }
        Ok(trials)
    }

    fn insert_record(
        &mut self,
        record: JournalRecord<Trial>,
        snapshots: &mut SnapshotStore,
        trust_files: bool,
    ) {
        let JournalRecord { build_id, snapshot_id, trial, .. } = record;
        let change = snapshot_id.and_then(|id| snapshots.list_changes(&trial.key, &id).first().cloned());
        let has_changed_variable = matches!(change, Some(Change::Variable(_)));
        if has_changed_variable && (!trust_files || self.contains(&trial.key, trial.seed)) {
            return;
        }
        if self.insert(trial) {
            self.other_build_count += usize::from(build_id != get_build_id());
            if let Some(first_change) = change {
                self.outdated.get_or_insert(OutdatedTrials { trial_count: 0, first_change }).trial_count += 1;
            }
        }
    }

    /// Inserts or replaces `trial`, and returns whether its key and seed were new.
    pub fn insert(&mut self, trial: Trial) -> bool {
        self.trials.entry(trial.key.clone()).or_default().insert(trial.seed, trial).is_none()
    }

    pub(super) fn contains(&self, key: &str, seed: u64) -> bool {
        self.trials.get(key).is_some_and(|trials| trials.contains_key(&seed))
    }

    /// Lists the trials of `variant` on `row`, ordered by seed.
    pub fn list_trials(&self, row: &ExperimentRow, variant: &StrategyVariant) -> Vec<&Trial> {
        let trials_by_seed = self.trials.get(&compute_trial_key(row, variant));
        row.seeds.iter().filter_map(|seed| trials_by_seed?.get(seed)).collect()
    }
}

/// The keys and seeds of an experiment's trials.
struct RequestedTrials<'a> {
    /// By key, the sorted seeds of each row that has it.
    seed_lists: HashMap<String, Vec<&'a [u64]>>,
}

impl<'a> RequestedTrials<'a> {
    fn new(experiment: &'a Experiment) -> Self {
        let mut seed_lists: HashMap<String, Vec<&[u64]>> = HashMap::new();
        for row in &experiment.rows {
            for variant in &experiment.variants {
                seed_lists.entry(compute_trial_key(row, variant)).or_default().push(&row.seeds);
            }
        }
        Self { seed_lists }
    }

    fn contains(&self, trial: &Trial) -> bool {
        let mut seed_lists = self.seed_lists.get(&trial.key).into_iter().flatten();
        seed_lists.any(|seeds| seeds.binary_search(&trial.seed).is_ok())
    }
}
