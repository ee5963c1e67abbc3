//! The results of `run`, `resume`, `replay` and `monitor` as terminal text.

use std::path::Path;

use super::explanation::describe_untested_parts;
use super::result::{RequirementResult, Robustness, RunResult, TimeRobustness, TraceVerdict, TraceVerdicts};
use super::text::{
    format_count, format_number, format_percent, format_significant, get_first_line, indent_under, join_lines,
};
use super::verdict::SearchVerdict;
use crate::analysis::Coverage;
use crate::engine::StopReason;
use crate::run_directory::layout;
use crate::stl::Verdict;
use crate::strategy::{SubregionClass, ViolatingVolume};

/// The summary lists this many failed simulations and covered ranges. The JSON has all of them.
const MAX_LISTED_FAILURES: usize = 3;
const MAX_LISTED_RANGES: usize = 4;

/// The summary of a run, with paths that start with `run_directory`.
pub fn format_run(result: &RunResult, run_directory: &Path) -> String {
    let mut lines: Vec<String> = result
        .requirements
        .iter()
        .flat_map(|requirement| format_requirement(requirement, run_directory))
        .collect();
    lines.extend(format_failures(result, run_directory));
    lines.push(format!(
        "{}, strategy {}, seed {}: {}",
        format_simulation_counts(result),
        result.strategy,
        result.seed,
        describe_stop_reason(result.stop_reason)
    ));
    if result.requirements.iter().any(|requirement| requirement.verdict != SearchVerdict::Violated) {
        lines.extend(format_coverage(&result.coverage));
        if result.stopped_early > 0 {
            lines.push("On a trace that was stopped early, robustness may be only a bound.".into());
        }
        lines.push("A search that finds no violation does not show that there is none.".into());
    }
    lines.extend(result.files.iter().map(|file| format!("learnt: {}", run_directory.join(file).display())));
    let report_path = run_directory.join(layout::REPORT);
    if report_path.is_file() {
        lines.push(format!("report: {}", report_path.display()));
    }
    join_lines(&lines)
}

fn format_failures(result: &RunResult, run_directory: &Path) -> Vec<String> {
    // The error message of a run that was aborted already quotes the last failure.
    let was_aborted = result.stop_reason == Some(StopReason::SimulatorFailing);
    let max_count = if was_aborted { 1 } else { MAX_LISTED_FAILURES };
    let mut lines = Vec::new();
    for failure in result.failures.iter().take(max_count) {
        lines.push(format!("simulation {} failed: {}", failure.simulation, get_first_line(&failure.message)));
        lines.push(format!("  input: {}", run_directory.join(&failure.input).display()));
    }
    lines
}

fn format_simulation_counts(result: &RunResult) -> String {
    let mut text = format_count(result.simulations, "simulation");
    for (count, label) in [
        (result.failed_simulations, "failed"),
        (result.early_terminations, "terminated early"),
        (result.stopped_early, "stopped early"),
    ] {
        if count > 0 {
            text += &format!(" ({count} {label})");
        }
    }
    if result.imported > 0 {
        text += &format!(" and {}", format_count(result.imported, "imported sample"));
    }
    text
}

/// The simulated ranges of the first inputs and parameters; `None` if `coverage` is empty.
fn format_coverage(coverage: &[Coverage]) -> Option<String> {
    let mut ranges = Vec::new();
    for Coverage { name, simulated_range: [low, high], .. } in coverage.iter().take(MAX_LISTED_RANGES) {
        ranges.push(format!(
            "{name} from {} to {}",
            format_significant(*low, 4),
            format_significant(*high, 4)
        ));
    }
    if coverage.len() > MAX_LISTED_RANGES {
        ranges.push(format!("and {} more", coverage.len() - MAX_LISTED_RANGES));
    }
    (!ranges.is_empty()).then(|| format!("tried: {}", ranges.join(", ")))
}

/// Why a run stopped, as a clause. `stop_reason` is `None` for a run in progress.
pub(crate) fn describe_stop_reason(stop_reason: Option<StopReason>) -> &'static str {
    match stop_reason {
        Some(StopReason::AllViolated) => "every requirement is violated",
        Some(StopReason::BudgetSpent) => "the budget is spent",
        Some(StopReason::InputsExhausted) => "no new input was found, and only a `noisy` system repeats one",
        Some(StopReason::TimeLimit) => "the time limit is reached",
        Some(StopReason::SimulatorFailing) => "the simulations keep failing",
        Some(StopReason::Interrupted) => "interrupted",
        None => "the run is in progress",
    }
}

/// A line with the verdict of one requirement, followed by indented details.
pub(super) fn format_requirement(result: &RequirementResult, run_directory: &Path) -> Vec<String> {
    let mut details = result.explanation.clone();
    for file in &result.counterexamples {
        details.push(format!("counterexample: {}", run_directory.join(file).display()));
    }
    let is_violated = result.verdict == SearchVerdict::Violated;
    let inconclusive_trace_count = if is_violated { 0 } else { result.inconclusive_traces };
    details.extend(describe_untested_parts(&result.triggers_never_held, inconclusive_trace_count));
    details.extend(result.expectation.iter().flat_map(|expectation| expectation.format_lines(run_directory)));
    details.extend(result.volume.iter().flat_map(format_volume));
    indent_under(format_heading(result), details)
}

fn format_heading(result: &RequirementResult) -> String {
    let simulations = format_count(result.simulations, "simulation");
    let remark = result.remark.as_deref().unwrap_or_default();
    let verdict = match result.verdict {
        SearchVerdict::Violated if result.simulations == 0 => "violated by a trace of an earlier run".into(),
        SearchVerdict::Violated => format!("violated after {simulations}"),
        SearchVerdict::Undecided => format!("undecided after {simulations} ({remark})"),
        SearchVerdict::NotViolated => format!("not violated in {simulations}"),
    };
    let label = if result.verdict == SearchVerdict::Violated { "robustness" } else { "lowest robustness" };
    match result.robustness {
        Some(Robustness(value)) => format!("{}: {verdict}, {label} {}", result.name, format_number(value)),
        None => format!("{}: {verdict}", result.name),
    }
}

/// A line for the estimated fraction of violating inputs, and one for the partition.
pub(super) fn format_volume(volume: &ViolatingVolume) -> [String; 2] {
    let estimate = format!(
        "violating inputs: about {}; from {} to {} at {}% confidence, if the model is right",
        format_percent(volume.estimate),
        format_percent(volume.low),
        format_percent(volume.high),
        format_significant(100.0 * volume.confidence, 4),
    );
    let partition = format!(
        "partition: {}, by volume {} safe, {} violating and {} open",
        format_count(volume.subregions.len(), "part"),
        format_percent(volume.compute_class_volume(SubregionClass::Safe)),
        format_percent(volume.compute_class_volume(SubregionClass::Violating)),
        format_percent(volume.compute_class_volume(SubregionClass::Open)),
    );
    [estimate, partition]
}

/// The summary of `replay` or `monitor`.
pub fn format_trace_verdicts(verdicts: &TraceVerdicts) -> String {
    let mut lines: Vec<String> = verdicts.requirements.iter().flat_map(format_trace_verdict).collect();
    if lines.is_empty() {
        lines.push("the run has no counterexample".into());
    }
    join_lines(&lines)
}

/// A line with the verdict on one trace, followed by indented details.
pub(super) fn format_trace_verdict(result: &TraceVerdict) -> Vec<String> {
    let robustness = result.robustness.map(|Robustness(value)| format_number(value)).unwrap_or_default();
    let remark = result.remark.as_deref().unwrap_or_default();
    let remark_suffix = if remark.is_empty() { String::new() } else { format!(" ({remark})") };
    let verdict = match result.verdict {
        Verdict::Violated => format!("violated, robustness {robustness}{remark_suffix}"),
        Verdict::Satisfied => format!("satisfied, robustness {robustness}{remark_suffix}"),
        Verdict::Inconclusive => format!("inconclusive: {remark}"),
    };
    let mut details = Vec::from_iter(result.time_robustness.map(format_time_robustness));
    details.extend(result.explanation.iter().cloned());
    details.extend(describe_untested_parts(&result.triggers_never_held, 0));
    indent_under(format!("{}: {verdict}", format_verdict_subject(result)), details)
}

/// The requirement's name, and the counterexample if one was replayed.
pub(super) fn format_verdict_subject(result: &TraceVerdict) -> String {
    match &result.counterexample {
        Some(file) => format!("{} on {file}", result.name),
        None => result.name.clone(),
    }
}

fn format_time_robustness(TimeRobustness { left, right, both }: TimeRobustness) -> String {
    format!(
        "time robustness: left {} s, right {} s, both {} s",
        format_number(left.0),
        format_number(right.0),
        format_number(both.0)
    )
}
