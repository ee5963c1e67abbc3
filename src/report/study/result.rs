//! The result of either kind of study.

use std::path::Path;

use serde::{Serialize, Serializer};

use super::conformance::ConformanceResult;
use super::mining::{MiningOutcome, MiningResult};
use super::summary::StudySummary;
use crate::report::text::{format_count, get_first_line, join_lines};
use crate::report::verdict::SearchVerdict;
use crate::run_directory::layout;

/// The result of a study. Its JSON has the key `verdict`, followed by the fields of the variant.
#[derive(Clone, Debug)]
pub enum StudyResult {
    /// The result of `mine`.
    Mining(MiningResult),
    /// The result of `conform`.
    Conformance(ConformanceResult),
}

#[derive(Serialize)]
struct StudyJson<'a> {
    verdict: SearchVerdict,
    #[serde(flatten)]
    mining: Option<&'a MiningResult>,
    #[serde(flatten)]
    conformance: Option<&'a ConformanceResult>,
}

impl Serialize for StudyResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let verdict = self.get_verdict();
        let json = match self {
            Self::Mining(result) => StudyJson { verdict, mining: Some(result), conformance: None },
            Self::Conformance(result) => StudyJson { verdict, mining: None, conformance: Some(result) },
        };
        json.serialize(serializer)
    }
}

impl StudyResult {
    /// The settings and the simulation counts of the search.
    pub fn summary(&self) -> &StudySummary {
        match self {
            Self::Mining(result) => &result.summary,
            Self::Conformance(result) => &result.summary,
        }
    }

    /// Violated if the loosest values are violated, or if the systems differ by more than their limit.
    pub fn get_verdict(&self) -> SearchVerdict {
        match self {
            Self::Mining(result) => result.get_verdict(),
            Self::Conformance(result) => result.get_verdict(),
        }
    }

    /// Whether no simulation could be evaluated.
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Mining(result) => result.outcome == MiningOutcome::NoTrace,
            Self::Conformance(result) => result.epsilon.is_none(),
        }
    }

    /// The summary for the terminal, with paths that start with `run_directory`.
    pub fn format_summary(&self, run_directory: &Path) -> String {
        let (mut lines, caveat) = match self {
            Self::Mining(result) => (result.format_lines(run_directory), MiningResult::CAVEAT),
            Self::Conformance(result) => (result.format_lines(run_directory), ConformanceResult::CAVEAT),
        };
        let summary = self.summary();
        if let Some(failure) = summary.failures.last() {
            let simulations = format_count(summary.failed_simulations, "simulation");
            lines.push(format!("{simulations} failed; the last: {}", get_first_line(&failure.message)));
            lines.push(format!("  input: {}", run_directory.join(&failure.input).display()));
        }
        let verdict = self.get_verdict();
        lines.extend(summary.explain_undecided(verdict));
        lines.push(summary.describe_search());
        if verdict != SearchVerdict::Violated && !self.is_empty() {
            lines.push(caveat.into());
        }
        lines.push(format!("report: {}", run_directory.join(layout::REPORT).display()));
        join_lines(&lines)
    }
}
