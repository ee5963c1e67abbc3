//! The verdict of a search. The exit status, JSON, JUnit, terminal text and HTML all derive from it.

use serde::Serialize;

use super::text::format_count;
use crate::engine::StopReason;
use crate::stl::Verdict;

/// What a search shows about one requirement, or about several. The variants are in order of precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SearchVerdict {
    /// No violation was found, and no simulation left the requirement open. This is no proof.
    NotViolated,
    /// No violation was found, but the search may have missed one that it simulated.
    Undecided,
    /// A counterexample was found.
    Violated,
}

impl SearchVerdict {
    /// The verdict of several requirements together.
    pub fn combine(verdicts: impl IntoIterator<Item = Self>) -> Self {
        verdicts.into_iter().max().unwrap_or(Self::NotViolated)
    }
}

impl From<Verdict> for SearchVerdict {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Satisfied => Self::NotViolated,
            Verdict::Inconclusive => Self::Undecided,
            Verdict::Violated => Self::Violated,
        }
    }
}

/// The number of a run's simulations with each result for one requirement.
#[derive(Clone, Copy, Debug, Default)]
pub struct VerdictCounts {
    violated: usize,
    satisfied: usize,
    /// Complete traces on which a window passes the horizon.
    inconclusive: usize,
    /// Traces that ended before the horizon with the requirement still open.
    truncated: usize,
    /// Simulations with no trace on which the requirement could be evaluated.
    failed: usize,
}

impl VerdictCounts {
    /// Counts one simulation, whose `verdict` is `None` if it failed.
    ///
    /// An imported trace that `is_truncated` and inconclusive is not counted, as its input may be simulated again.
    pub fn add_simulation(&mut self, verdict: Option<Verdict>, is_truncated: bool, is_imported: bool) {
        match verdict {
            Some(Verdict::Violated) => self.violated += 1,
            Some(Verdict::Satisfied) => self.satisfied += 1,
            Some(Verdict::Inconclusive) if is_truncated => self.truncated += usize::from(!is_imported),
            Some(Verdict::Inconclusive) => self.inconclusive += 1,
            None => self.failed += 1,
        }
    }

    /// The number of complete traces on which a window passes the horizon.
    pub fn inconclusive_count(&self) -> usize {
        self.inconclusive
    }

    /// The number of simulations that failed, or that ended before the horizon with the requirement still open.
    pub fn undecided_count(&self) -> usize {
        self.failed + self.truncated
    }

    /// The verdict of a run that stopped for `stop_reason`, and the reason if it is undecided.
    pub fn decide_verdict(&self, stop_reason: Option<StopReason>) -> (SearchVerdict, Option<String>) {
        if self.violated > 0 {
            return (SearchVerdict::Violated, None);
        }
        let reasons = self.list_undecided_reasons(stop_reason);
        if reasons.is_empty() {
            (SearchVerdict::NotViolated, None)
        } else {
            (SearchVerdict::Undecided, Some(reasons.join("; ")))
        }
    }

    fn list_undecided_reasons(&self, stop_reason: Option<StopReason>) -> Vec<String> {
        let mut reasons = Vec::new();
        if self.failed > 0 {
            reasons.push(format!("{} failed", format_count(self.failed, "simulation")));
        }
        if self.truncated > 0 {
            let simulations = format_count(self.truncated, "simulation");
            reasons.push(format!(
                "{simulations} ended early without a verdict: see `[system] early_termination`"
            ));
        }
        if self.satisfied + self.truncated == 0 {
            reasons.push(match self.inconclusive {
                0 => "no trace could be evaluated".into(),
                _ => "a window passes the horizon on every trace".into(),
            });
        }
        match stop_reason {
            Some(StopReason::Interrupted) => reasons.push("the run was interrupted".into()),
            Some(StopReason::SimulatorFailing) if self.failed == 0 => {
                reasons.push("the simulator could not start".into());
            }
            _ => {}
        }
        reasons
    }
}
