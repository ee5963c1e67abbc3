//! One search of an experiment.

use serde::{Deserialize, Serialize};

use super::key::compute_trial_key;
use super::row::ExperimentRow;
use super::variant::StrategyVariant;
use crate::engine::{self, Clock, RequirementState, Search, Settings, StopReason};
use crate::error::{Error, Result};
use crate::system::SystemContext;

/// The result of one variant on one row with one seed, as the journal stores it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// A hash of the problem, strategy, options, budget and version.
    pub key: String,
    /// The seed of the search.
    pub seed: u64,
    /// The number of simulations, including those that failed.
    #[serde(rename = "simulations")]
    pub simulation_count: usize,
    /// The number of simulations that failed.
    #[serde(rename = "failed_simulations")]
    pub failure_count: usize,
    /// The number of simulations that terminated before the horizon.
    #[serde(rename = "early_terminations", default)]
    pub early_termination_count: usize,
    /// The CPU time of proposing, evaluating and fitting.
    #[serde(rename = "own_seconds")]
    pub overhead_seconds: f64,
    /// The wall time of the simulations.
    pub simulator_seconds: f64,
    /// One for each of the row's requirements.
    pub outcomes: Vec<RequirementOutcome>,
}

/// The result of a trial for one requirement.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RequirementOutcome {
    /// The number of simulations up to the first counterexample, or of the whole trial if there is none.
    #[serde(rename = "simulations")]
    pub simulation_count: usize,
    /// The robustness of the counterexample, or the lowest found if there is none.
    #[serde(with = "crate::json_float")]
    pub robustness: f64,
    /// The decisions of the counterexample.
    pub counterexample: Option<Vec<f64>>,
}

impl RequirementOutcome {
    fn new(state: &RequirementState, trial_simulation_count: usize) -> Self {
        let counterexample = state.counterexamples.first();
        let best = counterexample.or(state.best.as_ref());
        Self {
            simulation_count: counterexample.map_or(trial_simulation_count, |found| found.simulation_count),
            robustness: best.map_or(f64::INFINITY, |found| found.robustness),
            counterexample: counterexample.map(|found| found.candidate.decisions.clone()),
        }
    }
}

impl Trial {
    /// Runs a new search on this thread. Returns `None` if it is interrupted.
    pub fn run(
        row: &ExperimentRow,
        variant: &StrategyVariant,
        seed: u64,
        context: &SystemContext,
    ) -> Result<Option<Self>> {
        let settings = Settings {
            strategy: variant.strategy.clone(),
            options: variant.options.clone(),
            budget: row.budget,
            seed,
            clock: Clock::Thread,
            noisy: row.problem.is_noisy,
            ..Settings::default()
        };
        let mut search =
            Search::with_custom_strategies(variant.custom.as_slice(), row.task.clone(), settings)?;
        let mut systems = [row.problem.simulator.create_system(context)];
        match engine::run(&mut search, &mut systems, &context.interrupt, &mut ())? {
            StopReason::Interrupted => return Ok(None),
            StopReason::SimulatorFailing => {
                let reason = search.last_failure().unwrap_or_default();
                return Err(Error::Simulator(format!("the simulator keeps failing: {reason}")));
            }
            _ => {}
        }
        let simulation_count = search.simulation_count();
        let states = search.requirement_states().iter();
        Ok(Some(Self {
            key: compute_trial_key(row, variant),
            seed,
            simulation_count,
            failure_count: search.failure_count(),
            early_termination_count: search.early_termination_count(),
            overhead_seconds: search.overhead_seconds(),
            simulator_seconds: search.simulator_seconds(),
            outcomes: states.map(|state| RequirementOutcome::new(state, simulation_count)).collect(),
        }))
    }

    /// Whether every requirement of the row was falsified.
    pub fn is_solved(&self) -> bool {
        self.outcomes.iter().all(|outcome| outcome.counterexample.is_some())
    }

    /// Returns the robustness of the requirement that is farthest from a violation.
    pub fn compute_max_robustness(&self) -> f64 {
        self.outcomes.iter().map(|outcome| outcome.robustness).fold(f64::NEG_INFINITY, f64::max)
    }

    /// Iterates over the outcomes of the requirements that were falsified.
    pub(super) fn iter_violations(&self) -> impl Iterator<Item = &RequirementOutcome> {
        self.outcomes.iter().filter(|outcome| outcome.counterexample.is_some())
    }
}
