//! The part of a result that all studies share.

use serde::Serialize;

use crate::engine::StopReason;
use crate::report::result::{FailedSimulation, RunResult};
use crate::report::terminal::describe_stop_reason;
use crate::report::text::format_count;
use crate::report::verdict::SearchVerdict;

/// The settings and the simulation counts of a study's search.
#[derive(Clone, Debug, Serialize)]
pub struct StudySummary {
    /// The version of the JSON format.
    pub format: u32,
    /// The strategy's name.
    pub strategy: String,
    /// The seed of all random draws.
    pub seed: u64,
    /// The number of simulations, including failed ones.
    pub simulations: usize,
    /// The number of simulations that failed.
    pub failed_simulations: usize,
    /// The number of simulations that the system ended before the horizon.
    pub early_terminations: usize,
    /// The number of simulations that failed, or that ended before a requirement's verdict was known.
    pub undecided_simulations: usize,
    /// The number of samples from `--history`, which use no budget.
    pub imported: usize,
    /// Why the search stopped; `None` while it is in progress.
    pub stop_reason: Option<StopReason>,
    /// The simulations that failed.
    pub failures: Vec<FailedSimulation>,
}

impl From<RunResult> for StudySummary {
    fn from(result: RunResult) -> Self {
        let undecided_counts =
            result.requirements.iter().map(|requirement| requirement.undecided_simulations);
        Self {
            format: result.format,
            strategy: result.strategy,
            seed: result.seed,
            simulations: result.simulations,
            failed_simulations: result.failed_simulations,
            early_terminations: result.early_terminations,
            undecided_simulations: undecided_counts.max().unwrap_or(0),
            imported: result.imported,
            stop_reason: result.stop_reason,
            failures: result.failures,
        }
    }
}

impl StudySummary {
    /// The verdict of a study that found no violation, and that `has_trace` if any simulation could be evaluated.
    pub(super) fn decide_without_violation(&self, has_trace: bool) -> SearchVerdict {
        let was_aborted =
            matches!(self.stop_reason, Some(StopReason::Interrupted | StopReason::SimulatorFailing));
        if !has_trace || was_aborted || self.undecided_simulations > 0 {
            SearchVerdict::Undecided
        } else {
            SearchVerdict::NotViolated
        }
    }

    /// The sentence that says why the `verdict` is undecided, if it is.
    pub(super) fn explain_undecided(&self, verdict: SearchVerdict) -> Option<String> {
        (verdict == SearchVerdict::Undecided).then(|| match self.undecided_simulations {
            0 => "result: undecided".into(),
            count => {
                format!("result: undecided, as {} failed or ended early", format_count(count, "simulation"))
            }
        })
    }

    /// The number of simulations, and why the search stopped.
    pub(super) fn describe_search(&self) -> String {
        let stop_reason = match self.stop_reason {
            None => "the run is not over",
            Some(StopReason::AllViolated) => "the loosest values are violated",
            stop_reason => describe_stop_reason(stop_reason),
        };
        let terminations = match self.early_terminations {
            0 => String::new(),
            count => format!(" ({count} terminated early, {} undecided)", self.undecided_simulations),
        };
        format!("{}{terminations}; {stop_reason}", format_count(self.simulations, "simulation"))
    }
}
