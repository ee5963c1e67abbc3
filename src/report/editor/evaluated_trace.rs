//! A trace as the editor shows it: its verdict, the explanation, and a plot of each signal.

use serde::Serialize;

use crate::report::explanation::describe_untested_parts;
use crate::report::plot::{Limit, LineStyle, MAX_BUCKETS, Marker, Plot, Series};
use crate::report::result::TraceVerdict;
use crate::report::text::format_significant;
use crate::signal::Trace;
use crate::stl::{Explanation, Formula, Node, Predicate, Verdict};

#[derive(Clone, Debug, Serialize)]
pub struct EvaluatedTrace {
    verdict: Verdict,
    sentences: Vec<String>,
    plots: Vec<Plot>,
}

impl EvaluatedTrace {
    /// `result` is the verdict of `formula` on `trace`. Each predicate must compare a signal with a constant.
    pub fn new(formula: &Formula, trace: &Trace, result: TraceVerdict) -> Self {
        let explanation = formula.explain(trace).ok();
        let plots = trace.columns().iter().map(|(name, values)| {
            let mut plot = Plot {
                series: vec![Series::with_exact_values(
                    name,
                    LineStyle::Steps,
                    trace.time(),
                    values,
                    MAX_BUCKETS,
                )],
                limits: list_limits(formula, name),
                ..Plot::over_time(name, trace.time())
            };
            if let Some(explanation) = &explanation {
                plot.focus_interval = find_relevant_interval(formula, explanation, name, trace.time());
                if result.verdict == Verdict::Violated {
                    plot.shaded_interval = explanation.find_main_fact().map(|fact| fact.time_range);
                    plot.markers = create_markers(formula, explanation, name, values);
                }
            }
            plot
        });
        let plots = plots.collect();
        let mut sentences = Vec::from_iter(result.remark);
        sentences.extend(result.explanation);
        sentences.extend(describe_untested_parts(&result.triggers_never_held, 0));
        Self { verdict: result.verdict, sentences, plots }
    }
}

fn compares_signal(predicate: &Predicate, signal_name: &str) -> bool {
    predicate.sides[0].name().trim_matches('"') == signal_name
}

/// The distinct constants that `formula` compares the signal with, in ascending order.
fn list_limits(formula: &Formula, signal_name: &str) -> Vec<Limit> {
    let mut limits: Vec<Limit> = formula
        .predicates()
        .iter()
        .filter(|predicate| compares_signal(predicate, signal_name))
        .filter_map(|predicate| predicate.sides[1].value.as_constant())
        .map(|value| Limit { value, label: format_significant(value, 10) })
        .collect();
    limits.sort_by(|lhs, rhs| lhs.value.total_cmp(&rhs.value));
    limits.dedup();
    limits
}

/// The time interval in which the verdict depends on the signal; `None` if the explanation omits operands.
fn find_relevant_interval(
    formula: &Formula,
    explanation: &Explanation,
    signal_name: &str,
    timestamps: &[f64],
) -> Option<[f64; 2]> {
    if explanation.subformulas.iter().any(|node| node.omitted_count > 0) {
        return None;
    }
    let is_comparison = |node: &Node| matches!(node, Node::Predicate(index) if compares_signal(&formula.predicates()[*index], signal_name));
    explanation
        .subformulas
        .iter()
        .filter(|node| is_comparison(&formula.nodes()[node.node]) && !node.read_range.is_empty())
        .map(|node| node.read_range.clone())
        .reduce(|lhs, rhs| lhs.start.min(rhs.start)..lhs.end.max(rhs.end))
        .map(|samples| Plot::get_time_interval(timestamps, &samples))
}

/// A marker for each fact about the signal that has these `values`.
fn create_markers(
    formula: &Formula,
    explanation: &Explanation,
    signal_name: &str,
    values: &[f64],
) -> Vec<Marker> {
    explanation
        .facts
        .iter()
        .filter(|fact| compares_signal(&formula.predicates()[fact.predicate], signal_name))
        .map(|fact| Marker { x: fact.time, y: values[fact.sample_index], is_violation: !fact.is_premise })
        .collect()
}
