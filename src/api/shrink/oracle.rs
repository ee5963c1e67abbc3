//! Simulates the inputs that the shrinking algorithm proposes.

use std::collections::HashSet;
use std::time::Instant;

use crate::analysis::Oracle;
use crate::api::control::Control;
use crate::api::session::{Session, create_passive_search};
use crate::engine::{self, EarlyStopCondition, Search, Settings, SimulationFailure, StopReason};
use crate::error::{Error, Result};
use crate::history::Candidate;
use crate::run_directory::{ShrinkJournal, SystemTracker};
use crate::system::{Fault, System};

/// Has the engine simulate and evaluate each input, and records it.
pub struct SimulationOracle<'a> {
    /// Counts the simulations and their failures.
    pub search: Search,
    pub journal: ShrinkJournal,
    /// The error that ended the simulations, if there is one.
    pub error: Option<Error>,
    system: Box<dyn System>,
    tracker: SystemTracker,
    control: &'a Control,
    is_noisy: bool,
    target: Target,
}

/// The counterexample that is being shrunk.
#[derive(Default)]
struct Target {
    requirement_index: usize,
    /// The counterexample's seed, so that a noisy simulator has the same noise.
    seed: u64,
    /// The count at which this requirement's part of the budget is used.
    max_simulation_count: usize,
    /// The hash of each input that has been simulated.
    simulated_inputs: HashSet<u64>,
}

impl<'a> SimulationOracle<'a> {
    /// An oracle for the run of `session`, with a total of `budget` simulations.
    pub fn new(session: &Session, budget: usize, control: &'a Control) -> Result<Self> {
        let task = session.search.task();
        let directory = &session.recorder.directory;
        let settings = Settings { counterexamples: usize::MAX, budget, ..Settings::default() };
        let mut tracker = SystemTracker::open(directory, vec![session.problem.clone()])?;
        tracker.start(1)?;
        Ok(Self {
            search: create_passive_search(task.clone(), settings),
            journal: ShrinkJournal::lock(directory, &task.space, task.requirements.len())?,
            error: None,
            system: session.problem.simulator.create_system(&session.create_context(control)?),
            tracker,
            control,
            is_noisy: session.problem.is_noisy,
            target: Target::default(),
        })
    }

    /// Turns to the `counterexample` of the requirement at `requirement_index`, with `budget` more simulations.
    pub fn set_target(&mut self, requirement_index: usize, counterexample: &Candidate, budget: usize) {
        let space = &self.search.task().space;
        let attempted = self.journal.attempts.iter().map(|attempt| &attempt.candidate);
        let comparable =
            attempted.filter(|candidate| !self.is_noisy || candidate.seed == counterexample.seed);
        let simulated = comparable.chain([counterexample]);
        self.target = Target {
            requirement_index,
            seed: counterexample.seed,
            max_simulation_count: self.search.simulation_count() + budget,
            simulated_inputs: simulated.map(|candidate| space.hash_stimulus(&candidate.decisions)).collect(),
        };
    }

    /// Stops the simulator, and returns the error that ended the simulations, if there is one.
    pub fn finish(mut self) -> Result<()> {
        self.tracker.finish(|| drop(self.system))?;
        self.error.map_or(Ok(()), Err)
    }

    /// Whether `decisions` violate the target requirement.
    fn simulate(&mut self, decisions: &[f64]) -> Result<bool> {
        let task = self.search.task().clone();
        let Target { requirement_index, seed, .. } = self.target;
        let id = self.journal.get_next_id();
        self.control.progress.update(
            self.search.simulation_count(),
            self.search.settings().budget,
            String::new,
        );
        self.system.set_id(id);
        let start = Instant::now();
        let stop_condition = EarlyStopCondition::for_verdicts(&task, vec![requirement_index]);
        let simulated = engine::simulate_until(
            self.system.as_mut(),
            task.space.create_stimulus(decisions),
            &task.outputs,
            task.early_termination,
            seed,
            &|trace| stop_condition.is_decided(trace),
        );
        let outcome = match simulated {
            Ok(trace) => Ok(trace),
            Err(Fault::CannotStart(message)) => return Err(Error::Simulator(message)),
            Err(Fault::Interrupted) => {
                self.control.interrupt.raise();
                return Ok(false);
            }
            Err(fault) => Err(SimulationFailure::Reported(fault.to_string())),
        };
        let mut candidate = Candidate::new(id, decisions.into(), seed);
        candidate.requirement = Some(requirement_index);
        let simulation = self.search.finish_simulation(candidate, outcome, start.elapsed().as_secs_f64());
        let is_violated = simulation.violates_requirement(requirement_index);
        self.journal.append_simulation(simulation)?;
        self.tracker.record_simulation()?;
        self.search.commit_results(&mut ())?;
        match (self.search.get_stop_reason(), self.search.last_failure()) {
            (Some(StopReason::SimulatorFailing), Some(message)) => Err(Error::Simulator(format!(
                "gave up after too many failures in a row; the last: {message}"
            ))),
            _ => Ok(is_violated),
        }
    }
}

impl Oracle for SimulationOracle<'_> {
    fn remaining_budget(&self) -> usize {
        let is_stopped = self.error.is_some() || self.control.interrupt.is_raised();
        if is_stopped { 0 } else { self.target.max_simulation_count - self.search.simulation_count() }
    }

    fn confirm_counterexample(&mut self, decisions: &[f64]) -> bool {
        if !self.target.simulated_inputs.insert(self.search.task().space.hash_stimulus(decisions)) {
            return false;
        }
        self.simulate(decisions).unwrap_or_else(|error| {
            self.error = Some(error);
            false
        })
    }
}
