//! A number that summarises a trace: arithmetic on minima, maxima and means over windows of time.

use std::ops::Range;

use super::cursor::Tolerance;
use super::formula::{Formula, Interval};
use super::plan::Plan;
use super::refinement::Refinement;
use super::timeline::Timeline;
use super::window::{TimeWindow, Window};
use crate::expr::{BinaryOperator, Expr};
use crate::signal::Trace;

/// Variables from this index on are aggregates. Those before it are signal references.
pub(super) const FIRST_AGGREGATE: usize = usize::MAX / 2;

/// A user's objective for a search, such as `max[0,10](speed) - mean(brake)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Fitness {
    /// It holds the signal references, and no condition.
    pub(super) formula: Formula,
    /// Each may use those before it.
    pub(super) aggregates: Vec<Aggregate>,
    pub(super) value: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Aggregate {
    pub summary: Aggregation,
    /// In seconds from the start of the trace.
    pub window: Interval,
    pub operand: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Aggregation {
    Min,
    Max,
    Mean,
}

impl Fitness {
    /// The value on `trace`; NaN if it is undefined, or if `trace` lacks one of its signals.
    pub fn evaluate(&self, trace: &Trace) -> f64 {
        let (Ok(signals), Some(timeline)) =
            (self.formula.find_signals(trace), self.create_timeline(trace.time()))
        else {
            return f64::NAN;
        };
        let plan = Plan::for_timeline(&self.formula, self.formula.root, &timeline, 0..0);
        let evaluate_expression = |expression: &Expr, positions: Range<usize>, aggregate_values: &[f64]| {
            expression.evaluate_columns(positions.len(), |variable| {
                match variable.checked_sub(FIRST_AGGREGATE) {
                    Some(index) => vec![aggregate_values[index]; positions.len()].into(),
                    None => plan.read_signal(variable, signals[variable], positions.clone()),
                }
            })
        };
        let mut aggregate_values = Vec::new();
        for Aggregate { summary, window, operand } in &self.aggregates {
            let span = timeline.find_spans(Window::Timed(TimeWindow::Future(*window)), 0..1)[0].range();
            // A window after the end of a truncated trace reads the last sample.
            let positions = span.start.min(timeline.len() - 1)..span.end;
            let values = evaluate_expression(operand, positions.clone(), &aggregate_values);
            let reduce_values =
                |op: BinaryOperator| values.iter().copied().reduce(|total, value| op.apply(total, value));
            let value = match summary {
                Aggregation::Min => reduce_values(BinaryOperator::Min),
                Aggregation::Max => reduce_values(BinaryOperator::Max),
                Aggregation::Mean => compute_mean(&values, &timeline, positions.start, *window),
            };
            aggregate_values.push(value.unwrap_or(f64::NAN));
        }
        evaluate_expression(&self.value, 0..1, &aggregate_values)[0]
    }

    /// The positions at which an operand can change; `None` if there are too many.
    fn create_timeline<'a>(&self, time: &'a [f64]) -> Option<Timeline<'a>> {
        let timeline = Timeline::from_timestamps(time);
        let max_shift =
            self.formula.readings.iter().map(|reference| reference.shift.abs()).fold(0.0, f64::max);
        if max_shift == 0.0 {
            return Some(timeline);
        }
        let refinement =
            Refinement::from_shifts(&self.formula, time, Tolerance::new(time, max_shift)).ok()?;
        Some(timeline.with_refinement(refinement))
    }
}

/// The mean over `window` of `values`, which start at `first_position` and each hold until the next position.
fn compute_mean(values: &[f64], timeline: &Timeline, first_position: usize, window: Interval) -> Option<f64> {
    let start_time = timeline.time[0] + window.lower;
    let end_time = timeline.time[0] + window.upper;
    let mut integral = 0.0;
    let mut total_duration = 0.0;
    for (value, position) in values.iter().zip(first_position..timeline.len() - 1) {
        let duration =
            timeline.get_time(position + 1).min(end_time) - timeline.get_time(position).max(start_time);
        if duration > 0.0 {
            integral += duration * value;
            total_duration += duration;
        }
    }
    if total_duration > 0.0 { Some(integral / total_duration) } else { values.last().copied() }
}
