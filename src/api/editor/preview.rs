//! The preview of a requirement: its formula, warnings, examples, and its verdict on the user's trace.

use super::traces::{ExpiredUpload, TraceStore};
use crate::analysis::generate_examples;
use crate::api::evaluate_trace;
use crate::error::Error;
use crate::problem::Problem;
use crate::report::editor::{EvaluatedTrace, RequirementPreview};
use crate::report::text::format_number;
use crate::signal::{Range, Trace};
use crate::stl::{FormValidationError, Formula, MonitorError, RequirementForm};

/// The end of the timeline if neither the formula nor a problem has a horizon, in seconds.
const DEFAULT_END_TIME: f64 = 10.0;

/// The length of the timeline as a multiple of the formula's horizon.
const BOUNDED_TIMELINE_FACTOR: f64 = 1.25;
const UNBOUNDED_TIMELINE_FACTOR: f64 = 4.0;

#[derive(Debug, thiserror::Error)]
enum UserTraceError {
    #[error(transparent)]
    Expired(#[from] ExpiredUpload),
    #[error(transparent)]
    Read(#[from] Error),
    #[error(transparent)]
    Evaluate(#[from] MonitorError),
}

/// The preview of the requirement in `form`, for a page with the upload `trace_id`.
pub fn create_preview(
    form: &RequirementForm,
    problem: Option<&Problem>,
    traces: &TraceStore,
    trace_id: Option<&str>,
) -> Result<RequirementPreview, FormValidationError> {
    let (formula, formula_text) = form.to_formula()?;
    let end_time = compute_end_time(&formula, problem);
    let [passing, failing] = generate_examples(&formula, end_time, |name| find_range(problem?, name))
        .map(|example| evaluate_preview_trace(&formula, &example?).ok());
    let user_trace = evaluate_user_trace(&formula, traces, trace_id);
    Ok(RequirementPreview {
        english: formula.to_english(),
        formula: formula_text,
        warnings: list_warnings(form, &formula, problem),
        end_time,
        timeline_rows: form.build_timeline(end_time)?,
        passing,
        failing,
        trace_error: user_trace.as_ref().err().map(ToString::to_string),
        trace: user_trace.ok().flatten(),
    })
}

fn compute_end_time(formula: &Formula, problem: Option<&Problem>) -> f64 {
    let problem_horizon = problem.map(|problem| problem.space.horizon());
    if formula.compute_horizon() == 0.0 {
        problem_horizon.unwrap_or(DEFAULT_END_TIME)
    } else if formula.is_unbounded() {
        problem_horizon.unwrap_or(0.0).max(UNBOUNDED_TIMELINE_FACTOR * formula.compute_horizon())
    } else {
        BOUNDED_TIMELINE_FACTOR * formula.compute_horizon()
    }
}

/// The range of an input or parameter.
fn find_range(problem: &Problem, signal_name: &str) -> Option<Range> {
    problem.space.iter_ranges().find(|(name, _)| *name == signal_name).map(|(_, range)| range)
}

fn list_warnings(form: &RequirementForm, formula: &Formula, problem: Option<&Problem>) -> Vec<String> {
    let mut warnings = Vec::new();
    if form.has_untimed_condition() {
        warnings.push("A condition that is in no time window is checked only at the start.".into());
    }
    let Some(problem) = problem else { return warnings };
    if formula.compute_horizon() > problem.space.horizon() {
        warnings.push(format!(
            "The windows reach to {} s, and the problem simulates only {} s.",
            format_number(formula.compute_horizon()),
            format_number(problem.space.horizon())
        ));
    }
    for reference in formula.readings() {
        let name = &reference.signal;
        if !problem.outputs.contains(name) && find_range(problem, name).is_none() {
            warnings.push(format!("{} has no signal “{name}”.", problem.origin));
        }
    }
    warnings
}

/// `None` if the page has no trace.
fn evaluate_user_trace(
    formula: &Formula,
    traces: &TraceStore,
    trace_id: Option<&str>,
) -> Result<Option<EvaluatedTrace>, UserTraceError> {
    let Some(table) = traces.get(trace_id)? else { return Ok(None) };
    let trace = table.to_trace(formula.readings().iter().map(|reference| &reference.signal))?;
    Ok(Some(evaluate_preview_trace(formula, &trace)?))
}

fn evaluate_preview_trace(formula: &Formula, trace: &Trace) -> Result<EvaluatedTrace, MonitorError> {
    Ok(EvaluatedTrace::new(formula, trace, evaluate_trace("", formula, trace)?))
}
