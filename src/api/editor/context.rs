//! The signals and the horizon that the editor suggests, from a problem and a trace.

use indexmap::IndexMap;

use super::traces::TraceStore;
use crate::problem::Problem;
use crate::report::editor::{EditorContext, SignalSuggestion};
use crate::report::text::format_significant;
use crate::signal::{CsvTable, Range};

/// The default threshold of a signal, as a fraction of its range.
const THRESHOLD_FRACTION: f64 = 0.75;

/// The context of a page with the upload `trace_id`. If that has expired, the page starts without it.
pub fn create_context(
    problem: Option<&Problem>,
    traces: &TraceStore,
    trace_id: Option<&str>,
) -> EditorContext {
    let trace_id = trace_id.filter(|id| traces.get(Some(id)).is_ok());
    let table = traces.get(trace_id).ok().flatten();
    let mut suggestions = SignalSuggestions::default();
    if let Some(problem) = problem {
        suggestions.add_problem(problem);
    }
    if let Some(table) = &table {
        suggestions.add_trace(table, problem);
    }
    EditorContext {
        problem_name: problem.map(|problem| problem.origin.clone()),
        horizon: problem
            .map(|problem| problem.space.horizon())
            .or(table.as_deref().and_then(compute_duration)),
        signals: suggestions.0.into_values().collect(),
        trace_name: table.map(|table| table.path().display().to_string()),
        trace_id: trace_id.map(String::from),
    }
}

/// `None` for a trace with a single sample.
fn compute_duration(table: &CsvTable) -> Option<f64> {
    let duration = table.time().last()? - table.time().first()?;
    (duration > 0.0).then_some(duration)
}

#[derive(Default)]
struct SignalSuggestions(IndexMap<String, SignalSuggestion>);

impl SignalSuggestions {
    fn add_problem(&mut self, problem: &Problem) {
        let space = &problem.space;
        for name in &problem.outputs {
            self.add_signal(name, "output", None);
        }
        for (name, range) in space.iter_ranges() {
            if space.iter_switch_names().all(|switch_name| switch_name != name) {
                let kind = if space.inputs.contains_key(name) { "input" } else { "parameter" };
                self.add_signal(name, kind, Some(range));
            }
        }
    }

    fn add_trace(&mut self, table: &CsvTable, problem: Option<&Problem>) {
        for (column_name, values) in table.iter_signals() {
            let low = values.iter().copied().fold(values[0], f64::min);
            let high = values.iter().copied().fold(values[0], f64::max);
            let name =
                problem.and_then(|problem| find_signal_name(problem, column_name)).unwrap_or(column_name);
            self.add_signal(name, "in the trace", Some(Range { low, high }));
        }
    }

    /// A signal that was added before keeps its description, and its threshold if it has one.
    fn add_signal(&mut self, name: &str, kind: &str, range: Option<Range>) {
        let description = match range {
            Some(range) => format!(
                "{kind}, {} to {}",
                format_significant(range.low, 4),
                format_significant(range.high, 4)
            ),
            None => kind.into(),
        };
        let new_suggestion = SignalSuggestion { name: name.into(), description, default_threshold: None };
        let suggestion = self.0.entry(name.into()).or_insert(new_suggestion);
        if suggestion.default_threshold.is_none() {
            suggestion.default_threshold = range.map(|range| range.denormalize(THRESHOLD_FRACTION));
        }
    }
}

/// The signal of `problem` whose name equals `column_name` but for case, if there is exactly one.
fn find_signal_name<'a>(problem: &'a Problem, column_name: &str) -> Option<&'a str> {
    let names = problem.outputs.iter().chain(problem.space.iter_ranges().map(|(name, _)| name));
    let mut matches = names.filter(|name| name.eq_ignore_ascii_case(column_name));
    matches.next().filter(|_| matches.next().is_none()).map(String::as_str)
}
