//! The results of `run`, `resume`, `replay` and `monitor`.

use serde::Serialize;

use super::expectation::Expectation;
pub use super::robustness::Robustness;
use super::verdict::SearchVerdict;
use crate::analysis::Coverage;
use crate::engine::StopReason;
pub use crate::run_directory::FORMAT;
use crate::stl::Verdict;
use crate::strategy::ViolatingVolume;

/// The result of a search, which is also the content of `result.json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RunResult {
    /// The version of the JSON format.
    pub format: u32,
    /// The combined verdict of the `requirements`.
    pub verdict: SearchVerdict,
    /// The strategy's name.
    pub strategy: String,
    /// The seed of all random draws.
    pub seed: u64,
    /// The number of simulations, including failed ones.
    pub simulations: usize,
    /// The number of simulations that failed.
    pub failed_simulations: usize,
    /// The number of simulations that were stopped once their requirements were decided.
    pub stopped_early: usize,
    /// The number of simulations that the system ended before the horizon.
    pub early_terminations: usize,
    /// The number of samples from `--history`, which use no budget.
    pub imported: usize,
    /// Why the run stopped; `None` while an ask-and-tell run is in progress.
    pub stop_reason: Option<StopReason>,
    /// The result for each requirement.
    pub requirements: Vec<RequirementResult>,
    /// The simulations that failed.
    pub failures: Vec<FailedSimulation>,
    /// The simulated part of the range of each searched input and parameter.
    pub coverage: Vec<Coverage>,
    /// The paths of the files that the strategy wrote, relative to the run directory.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
}

impl RunResult {
    /// Whether any requirement is violated.
    pub fn is_violated(&self) -> bool {
        self.verdict == SearchVerdict::Violated
    }
}

/// The result of a search for one requirement.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RequirementResult {
    /// The requirement's name.
    pub name: String,
    /// The verdict over all simulations of the run.
    pub verdict: SearchVerdict,
    /// Why the verdict is undecided.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remark: Option<String>,
    /// The robustness of the first counterexample, or else the minimum; `None` if no trace could be evaluated.
    pub robustness: Option<Robustness>,
    /// The run's simulation count at the first violation, or else at the end.
    pub simulations: usize,
    /// The first of the `counterexamples`.
    pub counterexample: Option<String>,
    /// The paths of the counterexamples, relative to the run directory.
    pub counterexamples: Vec<String>,
    /// If it was not violated, the premises of implications that held on no trace.
    pub triggers_never_held: Vec<String>,
    /// The number of complete traces on which one of its windows passes the horizon.
    pub inconclusive_traces: usize,
    /// The number of simulations that failed, or that ended before its verdict was known.
    pub undecided_simulations: usize,
    /// Sentences that describe the violation, or else the nearest miss.
    pub explanation: Vec<String>,
    /// In a run with repeats, the confirmation of the input with the lowest mean robustness.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expectation: Option<Expectation>,
    /// The fraction of violating inputs, if the strategy estimates it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub volume: Option<ViolatingVolume>,
}

/// A simulation that failed.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FailedSimulation {
    /// The simulation's id.
    pub simulation: usize,
    /// The error message.
    pub message: String,
    /// The path of its input's file, relative to the run directory.
    pub input: String,
}

/// The verdicts of requirements on given traces.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TraceVerdicts {
    /// The version of the JSON format.
    pub format: u32,
    /// An entry for each pair of a requirement and a trace.
    pub requirements: Vec<TraceVerdict>,
}

impl TraceVerdicts {
    /// The combined verdict of the `requirements`.
    pub fn combine_verdicts(&self) -> SearchVerdict {
        SearchVerdict::combine(self.requirements.iter().map(|requirement| requirement.verdict.into()))
    }

    /// Whether any of the `requirements` has this `verdict`.
    pub fn any(&self, verdict: Verdict) -> bool {
        self.requirements.iter().any(|requirement| requirement.verdict == verdict)
    }
}

/// The verdict of one requirement on one trace.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TraceVerdict {
    /// The requirement's name.
    pub name: String,
    /// The verdict; inconclusive if the simulation failed.
    pub verdict: Verdict,
    /// The robustness; `None` if the simulation failed.
    pub robustness: Option<Robustness>,
    /// The time robustness, if it was requested.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_robustness: Option<TimeRobustness>,
    /// The path of the counterexample that was replayed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counterexample: Option<String>,
    /// Why the verdict is inconclusive, or how a replay differs from the stored trace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remark: Option<String>,
    /// The premises of implications that never held on the trace.
    pub triggers_never_held: Vec<String>,
    /// Sentences that describe the violation, or else the nearest miss.
    pub explanation: Vec<String>,
}

/// How far events can shift in time without changing the verdict, in seconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct TimeRobustness {
    /// The left time robustness, which looks into the past.
    pub left: Robustness,
    /// The right time robustness, which looks into the future.
    pub right: Robustness,
    /// The time robustness for shifts in both directions.
    pub both: Robustness,
}
