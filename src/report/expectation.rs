//! The confirmation of the incumbent in a run with repeats: the input with the lowest mean robustness.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::robustness::Robustness;
use super::text::{format_count, format_interval, format_number, indent_under};
use crate::analysis::probability::{compute_binomial_interval, compute_mean_interval};
use crate::stl::{Evaluation, Verdict};

const CONFIDENCE: f64 = 0.95;

/// Statistics of the simulations that repeat a requirement's incumbent on fresh seeds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expectation {
    /// The path of the input's file, relative to the run directory.
    pub input: String,
    /// The number of confirmation simulations. The other fields describe only these.
    pub simulations: usize,
    /// The confidence level of both intervals.
    pub confidence: f64,
    /// The mean over the simulations that did not fail; `None` if all failed.
    pub mean_robustness: Option<Robustness>,
    /// Student's interval of the mean, which is exact only for normally distributed robustness.
    pub mean_interval: Option<[f64; 2]>,
    /// The number of simulations that violated the requirement.
    pub violations: usize,
    /// The number of simulations that failed or were inconclusive.
    pub undecided: usize,
    /// The confidence interval of the violation probability.
    pub violation_probability: [f64; 2],
}

impl Expectation {
    /// `confirmations` has `None` for each simulation that failed.
    pub(crate) fn new(input: String, confirmations: &[Option<Evaluation>]) -> Self {
        let simulations = confirmations.len();
        let evaluations = confirmations.iter().flatten();
        let count_verdicts =
            |verdict| evaluations.clone().filter(|evaluation| evaluation.verdict == verdict).count();
        let violations = count_verdicts(Verdict::Violated);
        let undecided = simulations - violations - count_verdicts(Verdict::Satisfied);
        let robustness_values: Vec<f64> = evaluations.map(Evaluation::robustness).collect();
        let (mean, mean_interval) = compute_mean_interval(&robustness_values, 1.0 - CONFIDENCE);
        Self {
            input,
            simulations,
            confidence: CONFIDENCE,
            mean_robustness: mean.map(Robustness),
            mean_interval,
            violations,
            undecided,
            violation_probability: compute_binomial_interval(
                simulations,
                violations,
                undecided,
                1.0 - CONFIDENCE,
            ),
        }
    }

    pub(super) fn format_lines(&self, run_directory: &Path) -> Vec<String> {
        let heading = format!("input with the lowest mean: {}", run_directory.join(&self.input).display());
        let details = match self.mean_robustness {
            Some(Robustness(mean)) => vec![self.format_mean(mean), self.format_violations()],
            None => vec!["not confirmed: no simulation on a fresh seed could be evaluated".into()],
        };
        indent_under(heading, details)
    }

    fn format_mean(&self, mean: f64) -> String {
        let mut line = format!(
            "on {}, mean robustness {}",
            format_count(self.simulations, "fresh seed"),
            format_number(mean)
        );
        if let Some(interval) = self.mean_interval.filter(|[low, high]| low < high) {
            line += &format!(
                " ({}% interval {})",
                format_number(100.0 * self.confidence),
                format_interval(interval)
            );
        }
        line
    }

    fn format_violations(&self) -> String {
        let mut counts = format!("violated on {}", self.violations);
        if self.undecided > 0 {
            counts += &format!(", {} undecided", self.undecided);
        }
        format!("{counts}: violation probability {}", format_interval(self.violation_probability))
    }
}
