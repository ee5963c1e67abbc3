//! The responses of the editor's server.

use serde::Serialize;

use super::evaluated_trace::EvaluatedTrace;
use crate::stl::TimelineRow;

/// The problem and the trace that a page works with.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct EditorContext {
    pub problem_name: Option<String>,
    /// That of the problem, or else the duration of the trace.
    pub horizon: Option<f64>,
    pub signals: Vec<SignalSuggestion>,
    pub trace_name: Option<String>,
    /// Identifies the trace in later requests, if the page has uploaded it.
    pub trace_id: Option<String>,
}

/// A signal that the form suggests.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SignalSuggestion {
    pub name: String,
    /// Its kind and its range.
    pub description: String,
    pub default_threshold: Option<f64>,
}

/// A requirement in each of its representations.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RequirementPreview {
    pub english: String,
    pub formula: String,
    pub warnings: Vec<String>,
    /// The end of the timeline and of the examples, in seconds.
    pub end_time: f64,
    pub timeline_rows: Vec<TimelineRow>,
    pub passing: Option<EvaluatedTrace>,
    pub failing: Option<EvaluatedTrace>,
    /// The user's trace, if there is one and it can be evaluated.
    pub trace: Option<EvaluatedTrace>,
    /// Why the user's trace cannot be evaluated.
    pub trace_error: Option<String>,
}
