//! The result of `check`: a description of a problem.

use serde::Serialize;

use super::explanation::{format_series_name, is_next_choice};
use super::result::{FORMAT, TraceVerdicts};
use super::terminal::format_trace_verdict;
use super::text::{format_count, format_number, format_significant, indent_line, indent_under, join_lines};
use crate::problem::Problem;
use crate::signal::{Interpolation, Levels, Space};

/// A formula may look ahead further than the simulation by this fraction, which is rounding error.
const HORIZON_TOLERANCE: f64 = 1e-9;

/// A description of a valid problem.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CheckResult {
    /// The version of the JSON format.
    pub format: u32,
    /// The simulated time, in seconds.
    pub horizon: f64,
    /// The number of timestamps of a stimulus.
    pub samples: usize,
    /// The number of decision variables that the search varies.
    pub decisions: usize,
    /// A line of text for each input and parameter.
    pub signals: Vec<String>,
    /// The names of the outputs.
    pub outputs: Vec<String>,
    /// A description of each requirement.
    pub requirements: Vec<RequirementDescription>,
    /// The simulation of `--simulate`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trial: Option<TestSimulation>,
}

/// A requirement as it was parsed.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RequirementDescription {
    /// The requirement's name.
    pub name: String,
    /// Its source text, on one line.
    pub formula: String,
    /// The formula as an English sentence.
    pub english: String,
    /// How far its bounded windows look ahead, in seconds.
    pub horizon: f64,
    /// Whether it also has an unbounded window.
    pub unbounded: bool,
}

/// One simulation that tests whether the simulator works.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TestSimulation {
    /// A line of text for each input and parameter.
    pub inputs: Vec<String>,
    /// The wall-clock time, including the simulator's start-up.
    pub seconds: f64,
    /// The error message, if the simulation or the evaluation of a requirement failed.
    pub failure: Option<String>,
    /// The range of each output.
    pub outputs: Vec<OutputRange>,
    /// The verdict of each requirement on the trace.
    pub verdicts: TraceVerdicts,
}

/// The extremes of one output. In JSON it is the array `[name, min, max]`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(into = "(String, f64, f64)")]
pub struct OutputRange {
    /// The output's name.
    pub name: String,
    /// Its minimum over the trace.
    pub min: f64,
    /// Its maximum over the trace.
    pub max: f64,
}

impl From<OutputRange> for (String, f64, f64) {
    fn from(range: OutputRange) -> Self {
        (range.name, range.min, range.max)
    }
}

impl CheckResult {
    /// Describes `problem`, with no simulation.
    pub fn new(problem: &Problem) -> Self {
        let space = &problem.space;
        let requirements = problem.requirements.iter().map(|(name, requirement)| RequirementDescription {
            name: name.clone(),
            formula: requirement.text.split_whitespace().collect::<Vec<_>>().join(" "),
            english: requirement.formula.to_english(),
            horizon: requirement.formula.compute_horizon(),
            unbounded: requirement.formula.is_unbounded(),
        });
        Self {
            format: FORMAT,
            horizon: space.horizon(),
            samples: space.time.len(),
            decisions: count_searched_decisions(space),
            signals: describe_signals(space),
            outputs: problem.outputs.clone(),
            requirements: requirements.collect(),
            trial: None,
        }
    }

    /// The summary for the terminal. `origin` is the name of the problem's file or benchmark.
    pub fn format_summary(&self, origin: &str) -> String {
        let horizon = format_number(self.horizon);
        let decisions = format_count(self.decisions, "value");
        let heading =
            format!("{origin}: valid, {horizon} s in {} samples, {decisions} to search", self.samples);
        let outputs = format!("outputs: {}", self.outputs.join(", "));
        let mut blocks = vec![indent_under(heading, self.signals.iter().cloned().chain([outputs]))];
        blocks.extend(self.requirements.iter().map(|requirement| requirement.format_lines(self.horizon)));
        blocks.extend(self.trial.as_ref().map(TestSimulation::format_lines));
        blocks.iter().map(|lines| join_lines(lines)).collect::<Vec<_>>().join("\n")
    }
}

impl RequirementDescription {
    fn format_lines(&self, simulated_horizon: f64) -> Vec<String> {
        let simulated = format_number(simulated_horizon);
        let required = format_number(self.horizon);
        let horizon = if self.unbounded && self.horizon == 0.0 {
            format!("all {simulated} s of the trace")
        } else if self.unbounded {
            format!("all {simulated} s of the trace, with windows that look {required} s ahead")
        } else if self.horizon > simulated_horizon * (1.0 + HORIZON_TOLERANCE) {
            format!("{required} s, but only {simulated} s are simulated, so the rest is untested")
        } else {
            format!("{required} s of the {simulated} s simulated")
        };
        indent_under(
            format!("{}: {}", self.name, self.formula),
            [self.english.clone(), format!("horizon: {horizon}")],
        )
    }
}

impl TestSimulation {
    fn format_lines(&self) -> Vec<String> {
        let verb = if self.failure.is_some() { "failed after" } else { "took" };
        let mut lines = vec![format!(
            "one simulation {verb} {} s, start-up included",
            format_significant(self.seconds, 2)
        )];
        lines.extend(self.inputs.iter().map(indent_line));
        for OutputRange { name, min, max } in &self.outputs {
            lines.push(format!("  {name} went from {} to {}", format_number(*min), format_number(*max)));
        }
        lines.extend(self.failure.clone());
        lines.extend(self.verdicts.requirements.iter().flat_map(format_trace_verdict));
        lines
    }
}

fn count_searched_decisions(space: &Space) -> usize {
    let mut decision_count = 0;
    for (index, ((_, range), block)) in space.iter_ranges().zip(space.iter_decision_blocks()).enumerate() {
        if !range.is_point() && !space.is_fixed(index) {
            decision_count += block.len();
        }
    }
    decision_count
}

#[derive(PartialEq)]
struct SignalDescription {
    /// `input` or `parameter`.
    kind: &'static str,
    domain: String,
}

/// One line for each input and parameter, or for each series of free choices with the same domain.
fn describe_signals(space: &Space) -> Vec<String> {
    let signals: Vec<(String, SignalDescription)> = space
        .iter_ranges()
        .enumerate()
        .map(|(index, (name, _))| (name.clone(), describe_signal(space, index)))
        .collect();
    signals
        .chunk_by(|(name, signal), (next_name, next_signal)| {
            signal == next_signal && is_next_choice(name, next_name)
        })
        .map(|series| {
            let (_, signal) = &series[0];
            format!("{} {}: {}", signal.kind, format_series_name(series), signal.domain)
        })
        .collect()
}

fn describe_signal(space: &Space, signal_index: usize) -> SignalDescription {
    let values = describe_values(space, signal_index);
    let Some((_, input)) = space.inputs.get_index(signal_index) else {
        return SignalDescription { kind: "parameter", domain: values };
    };
    let segments = format_count(input.boundaries.len() - 1, "segment");
    let shape = match input.interpolation {
        _ if space.is_fixed(signal_index) => "from a file".into(),
        _ if space.has_free_switch_times(signal_index) => {
            format!("{segments} whose switching times are searched")
        }
        Interpolation::Constant => format!("constant on {segments}"),
        Interpolation::Linear => format!("linear on {segments}"),
        Interpolation::Pchip => format!("smooth on {segments}"),
    };
    SignalDescription { kind: "input", domain: format!("{values}, {shape}") }
}

fn describe_values(space: &Space, signal_index: usize) -> String {
    let domain = space.get_domain(signal_index);
    let low = format_number(domain.range.low);
    let high = format_number(domain.range.high);
    match &domain.levels {
        _ if domain.range.is_point() => low,
        Some(Levels::Listed(values)) => {
            format!("one of {}", values.iter().copied().map(format_number).collect::<Vec<_>>().join(", "))
        }
        Some(Levels::Even(count)) if domain.range.width() + 1.0 == *count as f64 => {
            format!("whole numbers from {low} to {high}")
        }
        _ => format!("{low} to {high}"),
    }
}
