//! The result of `reach`.

use std::path::PathBuf;

use serde::Serialize;

use super::text::{format_count, format_number, format_time, indent_under, join_lines};
use super::verdict::SearchVerdict;

/// The summary lists this many steps of a witness. The JSON has all of them.
const MAX_LISTED_STEPS: usize = 20;

/// The result of bounded reachability analysis.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ReachResult {
    /// The version of the JSON format.
    pub format: u32,
    /// The maximum number of jumps and ticks on a path.
    pub depth: usize,
    /// The maximum duration of a path, in seconds.
    pub horizon: f64,
    /// The run directory with the witnesses, if there are any.
    pub folder: Option<PathBuf>,
    /// The result for each requirement.
    pub requirements: Vec<RequirementReach>,
}

/// The result of the analysis for one requirement.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RequirementReach {
    /// The requirement's name.
    pub name: String,
    /// The verdict within the bounds on depth and time.
    pub verdict: SearchVerdict,
    /// The depth of the witness, if there is one.
    pub depth: Option<usize>,
    /// The jumps and ticks of the witness.
    pub steps: Vec<WitnessStep>,
    /// The path of the witness's trace, relative to the run directory.
    pub counterexample: Option<String>,
    /// Why the verdict is undecided, or why the witness may not be the shortest.
    pub remark: Option<String>,
    /// Sentences that describe the violation.
    pub explanation: Vec<String>,
    /// The number of paths that were explored.
    pub paths: usize,
    /// The number of linear programs that were solved.
    pub linear_programs: usize,
}

/// A jump or tick of a witness.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct WitnessStep {
    /// Its time, in seconds.
    pub time: f64,
    /// The edges that are taken together; none for a tick.
    pub edges: Vec<String>,
}

impl ReachResult {
    /// The combined verdict of the `requirements`.
    pub fn combine_verdicts(&self) -> SearchVerdict {
        SearchVerdict::combine(self.requirements.iter().map(|requirement| requirement.verdict))
    }

    /// The summary for the terminal.
    pub fn format_summary(&self) -> String {
        let mut lines = Vec::new();
        for requirement in &self.requirements {
            lines.extend(indent_under(self.format_heading(requirement), self.format_details(requirement)));
        }
        if self.requirements.iter().any(|requirement| requirement.verdict == SearchVerdict::NotViolated) {
            lines.push("This says nothing about runs with more jumps or more time.".into());
        }
        join_lines(&lines)
    }

    fn format_heading(&self, requirement: &RequirementReach) -> String {
        let verdict = match (requirement.verdict, requirement.depth) {
            (SearchVerdict::Violated, Some(depth)) => format!("violated at depth {depth}"),
            (SearchVerdict::NotViolated, _) => {
                format!(
                    "no violation within {} and {} s",
                    format_count(self.depth, "jump"),
                    format_number(self.horizon)
                )
            }
            _ => "undecided".into(),
        };
        format!("{}: {verdict}", requirement.name)
    }

    fn format_details(&self, requirement: &RequirementReach) -> Vec<String> {
        let steps = &requirement.steps;
        let mut lines: Vec<String> = steps.iter().take(MAX_LISTED_STEPS).map(format_step).collect();
        if steps.len() > MAX_LISTED_STEPS {
            lines.push(format!("and {} more", steps.len() - MAX_LISTED_STEPS));
        }
        lines.extend(requirement.explanation.iter().chain(&requirement.remark).cloned());
        if let Some(run_directory) = &self.folder
            && let Some(file) = &requirement.counterexample
        {
            lines.push(format!("witness: {}", run_directory.join(file).display()));
        }
        lines
    }
}

fn format_step(step: &WitnessStep) -> String {
    let edges = if step.edges.is_empty() { "tick".into() } else { step.edges.join(", ") };
    format!("at {} s: {edges}", format_time(step.time))
}
