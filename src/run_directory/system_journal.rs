//! The subdirectories `first/` and `second/` of a run of `conform`.
//!
//! Each holds one system's problem, and a journal of its traces on their original timestamps. So the first system's
//! simulation is not lost when the second one's is interrupted.

use std::collections::HashMap;
use std::time::Duration;

use super::directory::RunDirectory;
use super::event::{Event, StoredOutcome};
use super::journal::Journal;
use super::layout::{PROBLEM, SIDES};
use super::study::SystemSource;
use crate::error::Result;
use crate::history::Simulation;
use crate::problem::{Document, Problem};
use crate::signal::Trace;

const LOCK_TIMEOUT: Duration = Duration::from_secs(1);

/// The simulations of one of the two systems. A `side` is an index into [`SIDES`].
pub struct SystemJournal {
    journal: Journal,
    /// The latest outcome for each simulation id of the run.
    outcomes: HashMap<usize, StoredOutcome>,
    /// The number of simulations when the journal was opened.
    pub simulation_count: usize,
}

impl SystemJournal {
    /// Creates the subdirectory of a `side`, with a copy of its `problem`.
    pub fn create(directory: &RunDirectory, side: usize, problem: &Problem) -> Result<()> {
        Journal::lock_or_create(&directory.path.join(SIDES[side]), Duration::ZERO)?;
        directory.write_text(&format!("{}/{PROBLEM}", SIDES[side]), &problem.text)
    }

    /// Parses the copy of the problem of a `side`, which came from `source`.
    pub fn read_problem(directory: &RunDirectory, side: usize, source: &SystemSource) -> Result<Problem> {
        let text = Document::read_text(&directory.path.join(SIDES[side]).join(PROBLEM))?;
        Problem::parse(&source.origin, &text, &source.directory)
    }

    pub fn read(directory: &RunDirectory, side: usize) -> Result<Self> {
        Journal::read(&directory.path.join(SIDES[side])).map(Self::new)
    }

    /// Opens the journal for appending.
    pub fn lock(directory: &RunDirectory, side: usize) -> Result<Self> {
        Journal::lock(&directory.path.join(SIDES[side]), LOCK_TIMEOUT).map(Self::new)
    }

    fn new((journal, events): (Journal, Vec<Event>)) -> Self {
        let simulation_count = events.len();
        let outcomes = events.into_iter().filter_map(|event| match event {
            Event::Finished { id, outcome, .. } => Some((id, outcome)),
            _ => None,
        });
        Self { journal, outcomes: outcomes.collect(), simulation_count }
    }

    /// The trace for the run's simulation `id`, if the journal had one when it was opened.
    pub fn load_trace(&self, id: usize) -> Result<Option<Trace>> {
        self.outcomes.get(&id).map_or(Ok(None), |outcome| self.journal.load_trace(outcome))
    }

    /// Appends this system's part of the run's simulation with the same id.
    pub fn append_simulation(&mut self, simulation: &Simulation) -> Result<()> {
        self.journal.append_simulation(simulation).map(drop)
    }
}
