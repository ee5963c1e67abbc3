//! The journal in `shrunk/`, which holds the simulations that `shrink` has spent on a run.

use std::time::Duration;

use super::directory::RunDirectory;
use super::event::{Event, StoredOutcome};
use super::journal::Journal;
use super::layout::SHRUNK;
use super::samples::list_samples;
use crate::analysis::Complexity;
use crate::error::Result;
use crate::history::{Candidate, Simulation};
use crate::signal::Space;

/// One simulation of `shrink`.
pub struct ShrinkAttempt {
    pub candidate: Candidate,
    pub outcome: StoredOutcome,
}

pub struct ShrinkJournal {
    pub journal: Journal,
    pub attempts: Vec<ShrinkAttempt>,
}

impl ShrinkJournal {
    /// Reads the journal of a run with this `space` and `requirement_count`; `None` if it has not been shrunk.
    pub fn read(directory: &RunDirectory, space: &Space, requirement_count: usize) -> Result<Option<Self>> {
        let path = directory.path.join(SHRUNK);
        Journal::exists(&path).then(|| Self::new(Journal::read(&path)?, space, requirement_count)).transpose()
    }

    /// Opens the journal for appending, and creates it if needed. The caller holds the run's lock.
    pub fn lock(directory: &RunDirectory, space: &Space, requirement_count: usize) -> Result<Self> {
        let opened = Journal::lock_or_create(&directory.path.join(SHRUNK), Duration::ZERO)?;
        Self::new(opened, space, requirement_count)
    }

    fn new(
        (journal, events): (Journal, Vec<Event>),
        space: &Space,
        requirement_count: usize,
    ) -> Result<Self> {
        journal.validate_events(&events, space.dimension(), requirement_count)?;
        let attempts = list_samples(&events).into_iter().map(|sample| ShrinkAttempt {
            candidate: sample.candidate.into_owned(),
            outcome: sample.outcome.clone(),
        });
        Ok(Self { journal, attempts: attempts.collect() })
    }

    /// The id for the next attempt.
    pub fn get_next_id(&self) -> usize {
        self.attempts.len() + 1
    }

    /// Appends `simulation`, whose candidate has the next id, and returns once it is on disk.
    pub fn append_simulation(&mut self, simulation: &Simulation) -> Result<()> {
        let candidate = simulation.candidate.clone();
        self.journal.append_event(&Event::Proposed(candidate.clone()))?;
        let outcome = self.journal.append_simulation(simulation)?;
        self.attempts.push(ShrinkAttempt { candidate, outcome });
        Ok(())
    }

    /// The simplest violation of the requirement at `requirement_index`, if it is simpler than the decisions of the
    /// run's `original` counterexample.
    pub fn find_simplest(
        &self,
        space: &Space,
        requirement_index: usize,
        original: &[f64],
    ) -> Option<&ShrinkAttempt> {
        let get_complexity =
            |attempt: &&ShrinkAttempt| Complexity::from_decisions(space, &attempt.candidate.decisions);
        let violations = self.attempts.iter().filter(|attempt| attempt.outcome.violates(requirement_index));
        violations
            .min_by_key(get_complexity)
            .filter(|best| get_complexity(best) < Complexity::from_decisions(space, original))
    }
}
