//! The fields of a search, its constructors and its queries.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use falsum_core::history::{Candidate, History, Simulation};
use falsum_core::task::Task;
use falsum_stl::error::{Error, Result};

use crate::engine::early_stop::EarlyStopCondition;
use crate::engine::failure_counter::FailureCounter;
use crate::engine::repeats::{RepeatIncumbent, RepeatScheduler};
use crate::engine::requirement_state::RequirementState;
use crate::engine::settings::{Settings, StopReason};
use crate::strategy::{
    ByProducts, Custom, Options, Strategy, create_round_rng, custom, parse_objective, reads_fitnesses,
};

/// The random stream of the by-products. A candidate's seed comes from the stream `!id`, and no id is 0.
const BY_PRODUCTS_STREAM: u64 = !0;

/// The whole state of a run. The same calls in the same order always rebuild it.
///
/// A candidate is *pending* from `propose_candidate` to `finish_simulation`. Its simulation is then *uncommitted*
/// until `commit_results` counts it and passes it to the strategy.
pub struct Search {
    pub(super) settings: Settings,
    pub(super) history: History,
    pub(super) strategy: Box<dyn Strategy>,
    pub(super) requirement_states: Vec<RequirementState>,
    pub(super) repeats: Option<RepeatScheduler>,
    /// Decisions to simulate before any proposal of the strategy.
    pub(super) queued_decisions: VecDeque<Vec<f64>>,
    /// For a noisy system, the seed with which an unverified import violated a requirement, by stimulus hash.
    pub(super) violating_seeds: HashMap<u64, u64>,
    pub(super) pending: Vec<Candidate>,
    pub(super) uncommitted: Vec<Simulation>,
    /// The stimulus hash of each input that is simulated or pending.
    pub(super) known_inputs: HashSet<u64>,
    /// Whether a proposal has found no new input.
    pub(super) is_exhausted: bool,
    pub(super) proposal_count: usize,
    pub(super) committed_count: usize,
    pub(super) early_termination_count: usize,
    pub(super) failures: FailureCounter,
    pub(super) overhead_time: f64,
    pub(super) simulator_time: f64,
}

impl Search {
    /// A search of `task` by the built-in strategy that the `settings` name.
    pub fn new(task: Arc<Task>, settings: Settings) -> Result<Self> {
        Self::with_custom_strategies(&[], task, settings)
    }

    /// Like [`Search::new`], but the `settings` may also name one of the `custom_strategies`.
    pub fn with_custom_strategies(
        custom_strategies: &[Custom],
        mut task: Arc<Task>,
        settings: Settings,
    ) -> Result<Self> {
        if !task.fitnesses.is_empty() && !reads_fitnesses(&settings.strategy) {
            Arc::make_mut(&mut task).fitnesses.clear();
        }
        settings
            .validate_repeats(task.requirements.len())
            .map_err(|error| Error::Argument(error.to_string()))?;
        let history = History { time_shift: parse_objective(&settings.options)?, ..History::new(task) };
        let strategy = match history.task.space.dimension() {
            // Only the seed can vary, so there is nothing to learn.
            0 => custom::create_strategy(&[], "random", &Options::new(), &history)?,
            _ => custom::create_strategy(custom_strategies, &settings.strategy, &settings.options, &history)?,
        };
        Ok(Self::with_strategy(history, strategy, settings))
    }

    /// A search by `strategy`, which was created for the empty `history`.
    pub fn with_strategy(history: History, strategy: Box<dyn Strategy>, settings: Settings) -> Self {
        let requirement_count = history.task.requirements.len();
        Self {
            requirement_states: vec![RequirementState::default(); requirement_count],
            repeats: RepeatScheduler::new(&settings, requirement_count),
            settings,
            history,
            strategy,
            queued_decisions: VecDeque::new(),
            violating_seeds: HashMap::new(),
            pending: Vec::new(),
            uncommitted: Vec::new(),
            known_inputs: HashSet::new(),
            is_exhausted: false,
            proposal_count: 0,
            committed_count: 0,
            early_termination_count: 0,
            failures: FailureCounter::default(),
            overhead_time: 0.0,
            simulator_time: 0.0,
        }
    }

    /// What is searched.
    pub fn task(&self) -> &Arc<Task> {
        &self.history.task
    }

    /// The settings with which it was created.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The samples that the strategy has observed.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// The state of each of the task's requirements.
    pub fn requirement_states(&self) -> &[RequirementState] {
        &self.requirement_states
    }

    /// In a search with repeats, the input with the lowest mean robustness for this requirement.
    pub fn get_repeat_incumbent(&self, requirement_index: usize) -> Option<&RepeatIncumbent> {
        self.repeats.as_ref()?.get_incumbent(requirement_index)
    }

    /// The candidates that were proposed and have not finished.
    pub fn pending(&self) -> &[Candidate] {
        &self.pending
    }

    /// The number of committed simulations, failed ones included.
    pub fn simulation_count(&self) -> usize {
        self.committed_count
    }

    /// The number of committed simulations that failed.
    pub fn failure_count(&self) -> usize {
        self.failures.failure_count()
    }

    /// The number of committed simulations that the system ended before the horizon.
    pub fn early_termination_count(&self) -> usize {
        self.early_termination_count
    }

    /// The message of the last committed failure.
    pub fn last_failure(&self) -> Option<&str> {
        self.failures.last_message()
    }

    /// The CPU time of proposing, evaluating and committing.
    pub fn overhead_seconds(&self) -> f64 {
        self.overhead_time
    }

    /// The total wall time of all simulations.
    pub fn simulator_seconds(&self) -> f64 {
        self.simulator_time
    }

    /// What the strategy has learnt besides counterexamples.
    pub fn compute_by_products(&self) -> ByProducts {
        self.strategy
            .by_products(&self.history, &mut create_round_rng(self.settings.seed, BY_PRODUCTS_STREAM))
    }

    /// Why the search is over; `None` if it is not.
    pub fn get_stop_reason(&self) -> Option<StopReason> {
        let budget = self.settings.budget;
        if self.iter_target_indices().next().is_none() {
            Some(StopReason::AllViolated)
        } else if self.failures.has_reached_limit() {
            Some(StopReason::SimulatorFailing)
        } else if self.committed_count >= budget
            || self.repeats.as_ref().is_some_and(|repeats| repeats.is_finished(budget))
        {
            Some(StopReason::BudgetSpent)
        } else {
            (self.is_exhausted && self.pending.is_empty()).then_some(StopReason::InputsExhausted)
        }
    }

    /// Resets the count of consecutive failures to 0 if it has reached the limit.
    pub fn reset_failure_count(&mut self) {
        self.failures.reset_at_limit();
    }

    pub(in crate::engine) fn uncommitted_count(&self) -> usize {
        self.uncommitted.len()
    }

    /// What a simulation that starts now must decide before it may be stopped.
    pub(in crate::engine) fn create_stop_condition(&self) -> EarlyStopCondition {
        // A mean over repeats needs complete traces.
        let may_stop = self.repeats.is_none() && !self.settings.needs_complete_traces;
        EarlyStopCondition {
            task: self.task().clone(),
            requirement_indices: if may_stop { self.iter_target_indices().collect() } else { Vec::new() },
            time_shift: self.history.time_shift,
            // Truncated at their first false sample, all violations would have about the same robustness.
            needs_exact_objective: self.settings.keep_going,
        }
    }

    /// The indices of the requirements that are still searched. With repeats, a violation does not end the search
    /// for the lowest mean.
    pub(super) fn iter_target_indices(&self) -> impl Iterator<Item = usize> {
        let targets_all = self.settings.keep_going || self.repeats.is_some();
        (0..self.requirement_states.len())
            .filter(move |&index| targets_all || self.needs_counterexample(index))
    }

    pub(super) fn needs_counterexample(&self, requirement_index: usize) -> bool {
        self.requirement_states[requirement_index].counterexamples.len() < self.settings.counterexamples
    }
}
