//! The result of `estimate`.

use indexmap::IndexMap;
use serde::Serialize;

use super::text::{
    format_count, format_interval, format_number, format_significant, get_first_line, indent_under,
    join_lines,
};
use super::verdict::SearchVerdict;

/// A longer description of a violating input is omitted from the summary.
const MAX_INPUT_DESCRIPTION_LENGTH: usize = 200;

/// The estimated violation probabilities of a problem's requirements.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct EstimateResult {
    /// The version of the JSON format.
    pub format: u32,
    /// The seed of all random draws.
    pub seed: u64,
    /// The confidence level of each requirement's interval.
    pub confidence: f64,
    /// The probability that the intervals were tested against, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub threshold: Option<f64>,
    /// The number of all simulations, including failed ones and those of searches.
    pub simulations: usize,
    /// The number of simulations that failed.
    pub failed_simulations: usize,
    /// The number of simulations that the system ended before the horizon.
    pub early_terminations: usize,
    /// The error message of the last simulation that failed.
    pub last_failure: Option<String>,
    /// Why sampling stopped.
    pub stop_reason: EstimateStopReason,
    /// The estimate for each requirement.
    pub requirements: Vec<ProbabilityEstimate>,
}

/// Why `estimate` stopped sampling.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum EstimateStopReason {
    /// The stopping rule of each requirement was met.
    Finished,
    /// The budget was used up.
    BudgetSpent,
    /// Too many consecutive simulations failed.
    SimulatorFailing,
    /// The user interrupted it.
    Interrupted,
}

/// The estimated violation probability of one requirement.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ProbabilityEstimate {
    /// The requirement's name.
    pub name: String,
    /// The confidence interval.
    pub violation_probability: [f64; 2],
    /// The point estimate; `None` if there was no simulation.
    pub estimate: Option<f64>,
    /// Whether the confidence level holds for any number of simulations, and not only asymptotically.
    pub exact: bool,
    /// Whether the interval is as narrow as requested.
    pub precise: bool,
    /// The result of the test against a threshold, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<ThresholdVerdict>,
    /// The number of simulations from which the interval is computed.
    pub simulations: usize,
    /// The number of those that violated the requirement.
    pub violations: usize,
    /// The number of those that failed or were inconclusive. The interval allows for either verdict on each.
    pub undecided: usize,
    /// The first violation that `simulate` can reproduce, which excludes those with importance-sampled noise.
    /// The simulations of a search for the `choices` are not considered.
    pub first_violation: Option<FirstViolation>,
    /// The number of earlier simulations that searched for the choices or fitted the proposal distribution.
    pub search_simulations: usize,
    /// The values that a search chose, by input or parameter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub choices: Option<IndexMap<String, ChosenValue>>,
    /// The `choices` as lines of text.
    #[serde(skip)]
    pub(crate) choice_descriptions: Vec<String>,
}

/// The arguments with which `simulate` reproduces a violation.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FirstViolation {
    /// The simulator's seed.
    pub seed: u64,
    /// The inputs and parameters, as the text of a CSV file.
    pub input: String,
    /// A summary of each sampled input and parameter.
    #[serde(skip)]
    pub(crate) input_descriptions: Vec<String>,
}

impl FirstViolation {
    fn format_line(&self) -> String {
        let description = self.input_descriptions.join("; ");
        let suffix = match description.len() {
            0 => String::new(),
            1..=MAX_INPUT_DESCRIPTION_LENGTH => format!(", with {description}"),
            _ => "; `--json` gives its input".into(),
        };
        format!("first violation: seed {}{suffix}", self.seed)
    }
}

/// What a search chose for one input or parameter.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum ChosenValue {
    /// A parameter's value.
    Parameter(f64),
    /// An input's values at its knots.
    Input(Vec<f64>),
}

/// The position of a confidence interval relative to the threshold.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ThresholdVerdict {
    /// The interval is below the threshold.
    Below,
    /// The interval is above the threshold.
    Above,
    /// The interval contains the threshold.
    Undecided,
}

impl EstimateResult {
    /// The combined verdict of the `requirements`.
    pub fn combine_verdicts(&self) -> SearchVerdict {
        SearchVerdict::combine(self.requirements.iter().map(ProbabilityEstimate::to_verdict))
    }

    /// The summary for the terminal.
    pub fn format_summary(&self) -> String {
        let mut lines = Vec::new();
        for requirement in &self.requirements {
            lines.extend(indent_under(
                requirement.format_heading(self.confidence),
                requirement.format_details(self.threshold),
            ));
        }
        let mut total = format_count(self.simulations, "simulation");
        if let Some(message) = &self.last_failure {
            lines.push(format!("the last failure: {}", get_first_line(message)));
            total += &format!(" ({} failed)", self.failed_simulations);
        }
        if self.early_terminations > 0 {
            total += &format!(" ({} terminated early)", self.early_terminations);
        }
        let stop_reason = match self.stop_reason {
            EstimateStopReason::Finished => "",
            EstimateStopReason::BudgetSpent => ": the budget is spent",
            EstimateStopReason::SimulatorFailing => ": the simulator keeps failing",
            EstimateStopReason::Interrupted => ": interrupted",
        };
        lines.push(format!("{total}, seed {}{stop_reason}", self.seed));
        join_lines(&lines)
    }
}

impl ProbabilityEstimate {
    /// A probability above the threshold is a violation. Without a threshold, a precise interval is a success.
    fn to_verdict(&self) -> SearchVerdict {
        match self.verdict {
            Some(ThresholdVerdict::Above) => SearchVerdict::Violated,
            Some(ThresholdVerdict::Below) => SearchVerdict::NotViolated,
            None if self.precise => SearchVerdict::NotViolated,
            Some(ThresholdVerdict::Undecided) | None => SearchVerdict::Undecided,
        }
    }

    fn format_heading(&self, confidence: f64) -> String {
        let interval = format_interval(self.violation_probability);
        let qualifier = if self.exact { "" } else { "about " };
        let level = format_significant(100.0 * confidence, 12);
        format!("{}: violation probability {interval}, with {qualifier}{level}% confidence", self.name)
    }

    fn format_details(&self, threshold: Option<f64>) -> Vec<String> {
        let mut lines = Vec::new();
        if let Some((verdict, threshold)) = self.verdict.zip(threshold) {
            let relation = match verdict {
                ThresholdVerdict::Below => "that is below",
                ThresholdVerdict::Above => "that is above",
                ThresholdVerdict::Undecided => "undecided: that holds",
            };
            lines.push(format!("{relation} the threshold of {}", format_number(threshold)));
        }
        let simulations = format_count(self.simulations, "simulation");
        lines.push(match self.estimate.filter(|_| !self.exact) {
            Some(estimate) => format!(
                "estimate {}, by importance sampling with {simulations}; the interval is only asymptotic",
                format_significant(estimate, 3)
            ),
            None => format!("violated in {} of {simulations}", self.violations),
        });
        lines.extend(self.first_violation.as_ref().map(FirstViolation::format_line));
        if self.undecided > 0 {
            let undecided = format_count(self.undecided, "simulation");
            lines.push(format!(
                "{undecided} failed or had no verdict, and the interval is wider to allow for either"
            ));
        }
        if !self.precise && self.verdict.is_none() {
            lines.push("the interval is wider than was asked".into());
        }
        if self.search_simulations > 0 {
            lines.push(format!(
                "after a search of {}",
                format_count(self.search_simulations, "other simulation")
            ));
        }
        lines.extend(self.choice_descriptions.iter().map(|description| format!("chosen: {description}")));
        lines
    }
}
