//! The samples of a journal: each result with its input.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::mem;

use super::event::{Event, StoredOutcome};
use crate::history::Candidate;

/// How a sample came into a run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SampleOrigin {
    /// The run proposed it with this `id`. With it, the run had `simulation_count` simulations.
    Simulated { id: usize, simulation_count: usize },
    /// It is from `--history`. Unless it `is_verified`, it is training data only.
    Imported { is_verified: bool },
}

#[derive(Clone, Debug)]
pub struct StoredSample<'a> {
    pub origin: SampleOrigin,
    pub candidate: Cow<'a, Candidate>,
    pub outcome: &'a StoredOutcome,
}

impl StoredSample<'_> {
    /// Whether it counts as a simulation of the run's system.
    pub fn is_verified(&self) -> bool {
        self.origin != SampleOrigin::Imported { is_verified: false }
    }

    pub fn is_imported(&self) -> bool {
        matches!(self.origin, SampleOrigin::Imported { .. })
    }

    /// The number of simulations that the run had spent when it had this sample. Imports precede all of them.
    pub fn simulation_count(&self) -> usize {
        match self.origin {
            SampleOrigin::Simulated { simulation_count, .. } => simulation_count,
            SampleOrigin::Imported { .. } => 0,
        }
    }
}

/// The samples of `events`, in the order in which a search commits them: the simulations that finish between two
/// proposals in the order of their ids.
pub fn list_samples(events: &[Event]) -> Vec<StoredSample<'_>> {
    let mut samples = Vec::new();
    let mut pending = HashMap::new();
    let mut batch = BTreeMap::new();
    let mut simulation_count = 0;
    for (index, event) in events.iter().enumerate() {
        match event {
            Event::Proposed(candidate) => _ = pending.insert(candidate.id, candidate),
            Event::Finished { id, outcome, .. } => {
                batch.extend(pending.remove(id).map(|candidate| (*id, (candidate, outcome))));
            }
            Event::Imported { decisions, seed, outcome, is_verified, .. } => samples.push(StoredSample {
                origin: SampleOrigin::Imported { is_verified: *is_verified },
                candidate: Cow::Owned(Candidate::from_import(decisions.clone(), *seed)),
                outcome,
            }),
            _ => {}
        }
        if matches!(events.get(index + 1), None | Some(Event::Proposed(_))) {
            for (id, (candidate, outcome)) in mem::take(&mut batch) {
                simulation_count += 1;
                let origin = SampleOrigin::Simulated { id, simulation_count };
                samples.push(StoredSample { origin, candidate: Cow::Borrowed(candidate), outcome });
            }
        }
    }
    samples
}
