//! Reads a run directory. Every operation on an existing run starts here.

use std::path::Path;
use std::time::Duration;

use indexmap::IndexSet;

use super::directory::RunDirectory;
use super::event::Event;
use super::journal::Journal;
use super::layout::PROBLEM;
use super::manifest::Manifest;
use super::samples::{StoredSample, list_samples};
use crate::error::Result;
use crate::problem::{Document, Problem};

/// A run as its directory holds it. Traces stay on disk until [`Journal::load_trace`] is called.
pub struct StoredRun {
    pub directory: RunDirectory,
    pub manifest: Manifest,
    pub journal: Journal,
    pub events: Vec<Event>,
}

impl StoredRun {
    /// Reads the run in `path`, which another process may be running. `problem_file` is the new path of the run's
    /// problem, if it has moved.
    pub fn read(path: &Path, problem_file: Option<&Path>) -> Result<Self> {
        let directory = RunDirectory::open(path)?;
        Self::new(directory, Journal::read(path)?, problem_file)
    }

    /// Like [`StoredRun::read`], with exclusive access for writing.
    pub fn lock(path: &Path, problem_file: Option<&Path>, lock_timeout: Duration) -> Result<Self> {
        let directory = RunDirectory::open(path)?;
        Self::new(directory, Journal::lock(path, lock_timeout)?, problem_file)
    }

    /// Reads the journal of a run that this process has open with this `manifest`.
    pub fn read_journal(directory: &RunDirectory, manifest: &Manifest) -> Result<Self> {
        let (journal, events) = Journal::read(&directory.path)?;
        Ok(Self { directory: directory.clone(), manifest: manifest.clone(), journal, events })
    }

    fn new(
        directory: RunDirectory,
        (journal, events): (Journal, Vec<Event>),
        problem_file: Option<&Path>,
    ) -> Result<Self> {
        let manifest = Manifest::read(&directory, problem_file)?;
        Ok(Self { directory, manifest, journal, events })
    }

    /// Parses the run's copy of its problem.
    pub fn read_problem(&self) -> Result<Problem> {
        let path = self.directory.path.join(PROBLEM);
        let parsed = Problem::parse(
            &path.display().to_string(),
            &Document::read_text(&path)?,
            &self.manifest.problem_directory,
        );
        let problem = parsed.or_else(|error| self.manifest.check_location().and(Err(error)))?;
        problem.select_requirements(&self.manifest.requirements)?;
        Ok(self.restore_search_space(problem))
    }

    /// `problem` with the decisions that the journal has. An earlier version had none for the ties of a model.
    pub fn restore_search_space(&self, problem: Problem) -> Problem {
        let fits_journal = |problem: &Problem| self.validate_events(problem).is_ok();
        let untied_problem = problem.remove_tie_decisions();
        untied_problem.filter(|untied| !fits_journal(&problem) && fits_journal(untied)).unwrap_or(problem)
    }

    /// Checks that each event has the decisions and requirements of the run's `problem`.
    pub fn validate_events(&self, problem: &Problem) -> Result<()> {
        self.journal.validate_events(
            &self.events,
            problem.space.dimension(),
            self.manifest.requirements.len(),
        )
    }

    /// All samples, in the order in which the search committed them.
    pub fn list_samples(&self) -> Vec<StoredSample<'_>> {
        list_samples(&self.events)
    }

    /// The samples that count as simulations of the run's system, checked against the run's `problem`.
    pub fn list_verified_samples(&self, problem: &Problem) -> Result<Vec<StoredSample<'_>>> {
        self.validate_events(problem)?;
        Ok(self.list_samples().into_iter().filter(StoredSample::is_verified).collect())
    }

    /// The paths that `--history` named.
    pub fn list_import_sources(&self) -> IndexSet<&str> {
        let sources = self.events.iter().filter_map(|event| match event {
            Event::Imported { source, .. } => Some(source.as_str()),
            _ => None,
        });
        sources.collect()
    }

    /// The indices of the requirement and the premise of each [`Event::TriggerHeld`].
    pub fn list_held_triggers(&self) -> IndexSet<(usize, usize)> {
        let triggers = self.events.iter().filter_map(|event| match event {
            Event::TriggerHeld { requirement, trigger } => Some((*requirement, *trigger)),
            _ => None,
        });
        triggers.collect()
    }
}
