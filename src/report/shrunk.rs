//! The result of `shrink`.

use std::path::Path;

use serde::Serialize;

use super::robustness::Robustness;
use super::text::{format_count, format_number, indent_under, join_lines};
use crate::analysis::Complexity;

/// The simplified counterexamples of a run.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ShrinkResult {
    /// The version of the JSON format.
    pub format: u32,
    /// The number of simulations of this call, including failed ones.
    pub simulations: usize,
    /// The number of those that failed.
    pub failed_simulations: usize,
    /// Whether the user interrupted it.
    pub interrupted: bool,
    /// The result for each violated requirement.
    pub requirements: Vec<ShrunkCounterexample>,
}

/// The simplest counterexample that was found for one requirement.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ShrunkCounterexample {
    /// The requirement's name.
    pub name: String,
    /// The path of its file, relative to the run directory. It is the original one if none is simpler.
    pub counterexample: String,
    /// The requirement's robustness on it.
    pub robustness: Robustness,
    /// The number of simulations for this requirement.
    pub simulations: usize,
    /// Whether the budget was used up, so that simplifications may be left to try.
    pub budget_spent: bool,
    /// The complexity of the original counterexample.
    pub before: Complexity,
    /// The complexity of this one.
    pub after: Complexity,
    /// A line of text for each input and parameter.
    pub inputs: Vec<String>,
    /// Sentences that describe the violation.
    pub explanation: Vec<String>,
}

impl ShrinkResult {
    /// The summary for the terminal, with paths that start with `run_directory`.
    pub fn format_summary(&self, run_directory: &Path) -> String {
        let mut lines: Vec<String> = self
            .requirements
            .iter()
            .flat_map(|requirement| requirement.format_lines(run_directory))
            .collect();
        if self.failed_simulations > 0 {
            lines.push(format!("{} failed", format_count(self.failed_simulations, "simulation")));
        }
        if self.interrupted || self.requirements.iter().any(|requirement| requirement.budget_spent) {
            let reason = if self.interrupted { "interrupted" } else { "the budget is spent" };
            lines.push(format!("{reason}; the same command continues from here"));
        }
        join_lines(&lines)
    }
}

impl ShrunkCounterexample {
    fn format_lines(&self, run_directory: &Path) -> Vec<String> {
        let simulations = format_count(self.simulations, "simulation");
        let robustness = format_number(self.robustness.0);
        let outcome = if self.after.jumps < self.before.jumps {
            let original_jumps = format_count(self.before.jumps, "jump");
            format!(
                "shrunk from {original_jumps} to {} in {simulations}, robustness {robustness}",
                self.after.jumps
            )
        } else if self.after < self.before {
            format!("shrunk to simpler values in {simulations}, robustness {robustness}")
        } else {
            format!("no simpler counterexample in {simulations}")
        };
        let file = format!("counterexample: {}", run_directory.join(&self.counterexample).display());
        let details = self.inputs.iter().chain(&self.explanation).cloned().chain([file]);
        indent_under(format!("{}: {outcome}", self.name), details)
    }
}
