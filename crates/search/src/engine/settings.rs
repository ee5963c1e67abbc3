//! The settings of a search, and the reasons for which it stops.

use cpu_time::{ProcessTime, ThreadTime};
use serde::{Deserialize, Serialize};

use crate::strategy::{self, Options};

/// The traces of all repeats of one input are in memory together.
const MAX_REPEATS: usize = 10_000;
const MIN_CONFIRMATIONS: usize = 2;
const MAX_CONFIRMATIONS: usize = 1_000_000;

/// What controls a search. A run directory stores it under these field names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// The name of the strategy.
    pub strategy: String,
    /// The options of the strategy.
    pub options: Options,
    /// The maximum number of simulations, failed ones included.
    pub budget: usize,
    /// The seed of all the search's randomness.
    pub seed: u64,
    /// A requirement is a target until it has this many distinct counterexamples.
    pub counterexamples: usize,
    /// Whether a requirement stays a target even then, so that the whole budget is used.
    pub keep_going: bool,
    /// Whether an idle worker gets its next input at once, without waiting for the rest of its batch.
    pub asynchronous: bool,
    /// No simulation starts later than this many seconds after [`run`](crate::engine::run) is called.
    pub time_limit: Option<f64>,
    /// Whether the same input may give another trace, and so may be simulated again.
    pub noisy: bool,
    /// If above 1, the search minimises the mean robustness over this many seeds, and uses the whole budget.
    pub repeats: usize,
    /// With `repeats`, the number of simulations on new seeds that confirm each requirement's result.
    pub confirmations: usize,
    /// Whether no simulation is stopped early, because more than the verdicts is needed from its trace.
    #[serde(rename = "whole_traces", skip_serializing_if = "std::ops::Not::not")]
    pub needs_complete_traces: bool,
    /// The clock that measures the search's overhead.
    #[serde(skip)]
    pub clock: Clock,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            strategy: strategy::DEFAULT_STRATEGY.into(),
            options: Options::new(),
            budget: 300,
            seed: 0,
            counterexamples: 1,
            keep_going: false,
            asynchronous: false,
            time_limit: None,
            noisy: false,
            repeats: 1,
            confirmations: 30,
            needs_complete_traces: false,
            clock: Clock::default(),
        }
    }
}

/// Invalid values of `repeats` and `confirmations`.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(super) enum RepeatsError {
    #[error("`repeats` must be 1 or more, got 0")]
    NoRepeats,
    #[error(
        "there may be at most {MAX_REPEATS} repeats and {MAX_CONFIRMATIONS} confirmations, got {repeats} and \
         {confirmations}"
    )]
    TooMany { repeats: usize, confirmations: usize },
    #[error("repeats need a noisy system; set `noisy = true` if this one is")]
    NotNoisy,
    #[error("`confirmations` must be {MIN_CONFIRMATIONS} or more, got {confirmations}")]
    TooFewConfirmations { confirmations: usize },
    #[error(
        "the budget must be {min_budget} or more, got {budget}: {repeats} repeats of one input, and \
         {confirmations} confirmations for each requirement"
    )]
    BudgetTooSmall { budget: usize, min_budget: usize, repeats: usize, confirmations: usize },
}

impl Settings {
    pub(super) fn validate_repeats(&self, requirement_count: usize) -> Result<(), RepeatsError> {
        let &Self { repeats, confirmations, budget, .. } = self;
        let min_budget = repeats.saturating_add(confirmations.saturating_mul(requirement_count));
        if repeats == 0 {
            Err(RepeatsError::NoRepeats)
        } else if repeats == 1 {
            Ok(())
        } else if repeats > MAX_REPEATS || confirmations > MAX_CONFIRMATIONS {
            Err(RepeatsError::TooMany { repeats, confirmations })
        } else if !self.noisy {
            Err(RepeatsError::NotNoisy)
        } else if confirmations < MIN_CONFIRMATIONS {
            Err(RepeatsError::TooFewConfirmations { confirmations })
        } else if budget < min_budget {
            Err(RepeatsError::BudgetTooSmall { budget, min_budget, repeats, confirmations })
        } else {
            Ok(())
        }
    }
}

/// Which CPU time counts as overhead while the search proposes, evaluates and commits.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Clock {
    /// That of all threads, for a process with one search, whose strategy may use several cores.
    #[default]
    Process,
    /// That of the calling thread, for concurrent searches that have one thread each.
    Thread,
}

impl Clock {
    pub(super) fn read_seconds(self) -> f64 {
        match self {
            Self::Process => ProcessTime::now().as_duration().as_secs_f64(),
            Self::Thread => ThreadTime::now().as_duration().as_secs_f64(),
        }
    }
}

/// Why a search or a sampler stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StopReason {
    /// Every requirement has its counterexamples.
    AllViolated,
    /// The number of simulations has reached the budget.
    BudgetSpent,
    /// No feasible input was found that has not been simulated.
    InputsExhausted,
    /// The time limit has passed.
    TimeLimit,
    /// Too many consecutive simulations failed.
    SimulatorFailing,
    /// The interrupt was raised.
    Interrupted,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn huge_repeat_counts_are_refused_without_overflow() {
        for (repeats, confirmations) in [(usize::MAX, 2), (2, usize::MAX)] {
            let settings =
                Settings { repeats, confirmations, budget: usize::MAX, noisy: true, ..Settings::default() };
            assert_eq!(settings.validate_repeats(3), Err(RepeatsError::TooMany { repeats, confirmations }));
        }
    }
}
