//! The mined values, as JSON and as terminal text.

use std::path::Path;

use indexmap::IndexMap;
use serde::Serialize;

use crate::analysis::UnknownAxis;
use crate::report::study::summary::StudySummary;
use crate::report::table::Table;
use crate::report::text::{format_count, format_number, indent_under};
use crate::report::verdict::SearchVerdict;

/// The summary lists this many points of a Pareto front. The report has all of them.
const MAX_LISTED_POINTS: usize = 25;

/// The tightest values of a requirement's unknowns that no trace violates.
#[derive(Clone, Debug, Serialize)]
pub struct MiningResult {
    /// The settings and the simulation counts of the search.
    #[serde(flatten)]
    pub summary: StudySummary,
    /// Whether the tightest values lie inside the given ranges.
    pub outcome: MiningOutcome,
    /// The tightest value, or with several unknowns the most balanced point of the `front`.
    #[serde(flatten)]
    pub point: FrontPoint,
    /// The run's simulation count at that point's trace; 0 if the trace was imported.
    pub found_in: Option<usize>,
    /// Sentences that describe how that trace violates the next tighter value.
    pub explanation: Vec<String>,
    /// Whether a window passes the horizon at the mined values.
    pub passes_horizon: bool,
    /// The Pareto front of the tightest values.
    pub front: Vec<FrontPoint>,
    /// The requirements that contain the unknowns.
    pub requirements: Vec<MinedRequirement>,
    #[serde(skip)]
    pub(crate) axes: Vec<UnknownAxis>,
}

/// Where the tightest values lie relative to the ranges of the unknowns.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum MiningOutcome {
    /// They lie inside the ranges.
    Found,
    /// No trace violates even the tightest values of the ranges.
    TightestNotViolated,
    /// A trace violates even the loosest values of the ranges.
    LoosestViolated,
    /// No simulation could be evaluated.
    NoTrace,
}

/// A value for each unknown, and the trace that bounds it.
#[derive(Clone, Debug, Serialize)]
pub struct FrontPoint {
    /// The value of each unknown by name; `None` if there is no result.
    pub unknowns: IndexMap<String, Option<f64>>,
    /// The path of the trace that violates any tighter values, relative to the run directory.
    pub trace: Option<String>,
}

/// A requirement that contains unknowns.
#[derive(Clone, Debug, Serialize)]
pub struct MinedRequirement {
    /// The requirement's name.
    pub name: String,
    /// Its source text.
    pub formula: String,
    /// Whether it is the one that the result's trace violates.
    pub decides: bool,
}

/// `value` with six significant digits, rounded towards the loose end of `axis`, so that no trace violates the
/// printed value either.
pub(crate) fn format_mined_value(axis: &UnknownAxis, value: f64) -> String {
    if value.is_subnormal() {
        return format!("just {} 0", if value > 0.0 { "above" } else { "below" });
    }
    let loose_direction = (axis.loosest - axis.tightest).signum();
    let rounded: f64 = format_number(value).parse().unwrap_or(value);
    let last_digit_unit = 10f64.powf(value.abs().log10().floor() - 5.0);
    let is_tighter = (rounded - value) * loose_direction < 0.0;
    format_number(if is_tighter { rounded + loose_direction * last_digit_unit } else { rounded })
}

impl MiningResult {
    pub(in crate::report::study) const CAVEAT: &str =
        "This is no proof: an input that was not tried may call for looser values.";

    pub(in crate::report::study) fn get_verdict(&self) -> SearchVerdict {
        match self.outcome {
            MiningOutcome::LoosestViolated => SearchVerdict::Violated,
            _ if self.passes_horizon => SearchVerdict::Undecided,
            outcome => self.summary.decide_without_violation(outcome != MiningOutcome::NoTrace),
        }
    }

    pub(in crate::report::study) fn format_lines(&self, run_directory: &Path) -> Vec<String> {
        let mut details = self.format_remarks();
        if let Some((file, source)) = self.point.trace.as_ref().zip(self.describe_trace_source()) {
            details.push(format!("trace, from {source}: {}", run_directory.join(file).display()));
        }
        if self.front.len() > 1 {
            let table = self.create_front_table(run_directory).to_text();
            details.extend(table.lines().take(1 + MAX_LISTED_POINTS).map(String::from));
        }
        if self.front.len() > MAX_LISTED_POINTS {
            details.push(format!("and {} more in the report", self.front.len() - MAX_LISTED_POINTS));
        }
        indent_under(self.format_finding(), details)
    }

    pub(super) fn format_finding(&self) -> String {
        let values = self.format_assignments(self.format_values(&self.point));
        let finding = match self.outcome {
            MiningOutcome::NoTrace => "no trace could be evaluated, so nothing is known".into(),
            MiningOutcome::LoosestViolated => {
                let loosest_values =
                    self.format_assignments(self.axes.iter().map(|axis| format_number(axis.loosest)));
                format!("violated even at {loosest_values}, the loosest in the range; widen it")
            }
            MiningOutcome::TightestNotViolated => {
                format!("not violated even at {values}, the tightest in the range; widen it")
            }
            MiningOutcome::Found if self.front.len() > 1 => {
                format!(
                    "a front of {}; the most balanced is {values}",
                    format_count(self.front.len(), "point")
                )
            }
            MiningOutcome::Found => format!("{values} is the tightest that no trace violates"),
        };
        let names: Vec<&str> = self.requirements.iter().map(|requirement| &*requirement.name).collect();
        format!("{}: {finding}", names.join(", "))
    }

    /// The sentences that follow the finding.
    pub(super) fn format_remarks(&self) -> Vec<String> {
        let mut remarks = self.explanation.clone();
        if self.passes_horizon {
            remarks.push(
                "a window then reaches past the horizon, and that part is untested: the true value may be looser".into(),
            );
        }
        remarks
    }

    pub(super) fn describe_trace_source(&self) -> Option<String> {
        self.found_in.map(|simulation_number| match simulation_number {
            0 => "an earlier run".into(),
            _ => format!("simulation {simulation_number}"),
        })
    }

    /// The Pareto front, with paths that start with `run_directory`.
    pub(super) fn create_front_table(&self, run_directory: &Path) -> Table {
        let rows = self.front.iter().map(|point| {
            let trace_path = point.trace.as_ref().map(|file| run_directory.join(file).display().to_string());
            let mut cells = self.format_values(point);
            cells.push(trace_path.unwrap_or_else(|| "none".into()));
            cells
        });
        Table {
            title: "The front".into(),
            note: "No trace violates a row. Its own trace violates it once it is made tighter.".into(),
            header: self.axes.iter().map(|axis| axis.name.clone()).chain(["trace".into()]).collect(),
            label_column_count: self.axes.len() + 1,
            rows: rows.collect(),
            ..Table::default()
        }
    }

    /// `a = 1, b = 2`, for as many unknowns as there are `values`.
    pub(super) fn format_assignments(&self, values: impl IntoIterator<Item = String>) -> String {
        let assignments =
            self.axes.iter().zip(values).map(|(axis, value)| format!("{} = {value}", axis.name));
        assignments.collect::<Vec<_>>().join(", ")
    }

    fn format_values(&self, point: &FrontPoint) -> Vec<String> {
        let values = self.axes.iter().zip(point.unknowns.values());
        values
            .map(|(axis, value)| value.map(|value| format_mined_value(axis, value)).unwrap_or_default())
            .collect()
    }
}
