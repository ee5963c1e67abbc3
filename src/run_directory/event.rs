//! The lines of `journal.jsonl`.

use serde::{Deserialize, Serialize};

use super::encoding::TraceHeader;
use super::error::JournalMismatch;
use crate::history::{Candidate, Simulation};
use crate::json_float;
use crate::stl::Verdict;

/// One line of a journal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum Event {
    /// A candidate is about to be simulated.
    Proposed(Candidate),
    /// A simulation has ended.
    Finished {
        /// The id of the proposed candidate.
        id: usize,
        /// The simulator's wall time.
        seconds: f64,
        /// The simulation's result.
        #[serde(flatten)]
        outcome: StoredOutcome,
    },
    /// A sample was taken from an earlier run or a log.
    Imported {
        /// The path that `--history` named.
        source: String,
        /// Whether it counts as a simulation of this system. Otherwise it is training data only.
        #[serde(rename = "genuine")]
        is_verified: bool,
        /// The input, as values from 0 to 1.
        decisions: Vec<f64>,
        /// The seed of a noisy simulator.
        seed: u64,
        /// The sample's result, for this run's requirements.
        #[serde(flatten)]
        outcome: StoredOutcome,
    },
    /// An input is to be simulated before any that the strategy proposes.
    Queued {
        /// The input, as values from 0 to 1.
        decisions: Vec<f64>,
    },
    /// The premise of an implication has held for the first time. A report then need not read every trace.
    #[serde(rename = "held")]
    TriggerHeld {
        /// The index of the requirement.
        requirement: usize,
        /// The index of the premise in that requirement.
        trigger: usize,
    },
    /// The monitor gives other verdicts for a stored trace than the version of falsum that stored it.
    /// [`Journal`](super::Journal) applies this to the earlier event when it reads the journal.
    Reevaluated {
        /// The line of the earlier event, counted from 1.
        line: usize,
        /// What replaces its [`StoredOutcome::evaluations`].
        #[serde(rename = "judgements")]
        evaluations: Vec<Option<StoredEvaluation>>,
    },
}

/// The result of a simulation, as a journal holds it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredOutcome {
    /// Why there is no trace, or why a requirement could not be evaluated on it.
    pub failure: Option<String>,
    /// One for each of the run's requirements; `None` where it could not be evaluated.
    #[serde(rename = "judgements")]
    pub evaluations: Vec<Option<StoredEvaluation>>,
    /// [`Journal::load_trace`](super::Journal::load_trace) reads the trace.
    pub trace: Option<TraceHeader>,
}

/// The result of evaluating one requirement on one trace.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredEvaluation {
    /// Whether the trace violates the requirement.
    pub verdict: Verdict,
    /// The signed margin, which may be infinite.
    #[serde(with = "json_float")]
    pub robustness: f64,
}

impl Event {
    /// The result that a finished or imported simulation has.
    pub fn outcome(&self) -> Option<&StoredOutcome> {
        match self {
            Self::Finished { outcome, .. } | Self::Imported { outcome, .. } => Some(outcome),
            _ => None,
        }
    }

    /// Whether it holds a result that counts as a simulation of the run's system.
    pub(crate) fn is_verified_sample(&self) -> bool {
        matches!(self, Self::Finished { .. } | Self::Imported { is_verified: true, .. })
    }

    /// Checks the event against a run with `dimension` decisions and `requirement_count` requirements.
    pub(super) fn validate(&self, dimension: usize, requirement_count: usize) -> Result<(), JournalMismatch> {
        if let Self::Proposed(Candidate { decisions, .. })
        | Self::Imported { decisions, .. }
        | Self::Queued { decisions } = self
            && decisions.len() != dimension
        {
            return Err(JournalMismatch::DecisionCount { actual: decisions.len(), expected: dimension });
        }
        match self.outcome().map(|outcome| outcome.evaluations.len()) {
            Some(actual) if actual != requirement_count => {
                Err(JournalMismatch::EvaluationCount { actual, expected: requirement_count })
            }
            _ => Ok(()),
        }
    }
}

impl StoredEvaluation {
    /// The evaluation of each requirement on the trace of `simulation`.
    pub(crate) fn list_all(simulation: &Simulation) -> Vec<Option<Self>> {
        let evaluations = simulation.evaluations.iter().map(|evaluation| {
            evaluation
                .map(|evaluation| Self { verdict: evaluation.verdict, robustness: evaluation.robustness() })
        });
        evaluations.collect()
    }
}

impl StoredOutcome {
    /// The verdict of the requirement at `requirement_index`, if it could be evaluated.
    pub fn get_verdict(&self, requirement_index: usize) -> Option<Verdict> {
        Some((*self.evaluations.get(requirement_index)?)?.verdict)
    }

    /// Whether the trace violates the requirement at `requirement_index`.
    pub fn violates(&self, requirement_index: usize) -> bool {
        self.get_verdict(requirement_index) == Some(Verdict::Violated)
    }

    /// Whether falsum stopped the simulation once its requirements were decided.
    pub fn is_stopped_early(&self) -> bool {
        self.trace.as_ref().is_some_and(|header| header.is_stopped_early)
    }

    /// Whether the system ended the simulation before the horizon.
    pub fn is_terminated_early(&self) -> bool {
        self.trace.as_ref().is_some_and(|header| header.termination.is_some())
    }

    /// Whether the trace is a prefix: it was stopped early, or terminated early and is not held.
    pub fn is_truncated(&self) -> bool {
        let termination = self.trace.as_ref().and_then(|header| header.termination.as_ref());
        self.is_stopped_early() || termination.is_some_and(|termination| !termination.is_held())
    }
}
