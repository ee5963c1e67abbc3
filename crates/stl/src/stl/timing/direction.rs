//! The time robustness of a literal.

use crate::stl::formula::Formula;
use crate::stl::lattice::Lattice;
use crate::stl::monitor::Monitor;
use crate::stl::step::Literal;
use crate::stl::timeline::Timeline;

/// The side on which time robustness looks for a change of truth value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TimeDirection {
    /// The past, so it tells how much later the signals may occur.
    Left,
    /// The future, so it tells how much earlier they may occur.
    Right,
    /// The nearer of the two.
    Both,
}

impl TimeDirection {
    /// Replaces `truths` (1, -1 or NaN), which are at the first of the timestamps `time`, by their time robustness.
    ///
    /// The first truth value has always held, and the last holds until `end_time`.
    pub fn score_truths(self, time: &[f64], truths: &mut [f64], end_time: f64) {
        let truth_count = truths.len();
        let mut run_start = 0;
        for run in truths.chunk_by_mut(|first, second| first == second) {
            let run_end = run_start + run.len();
            let previous_change =
                if run_start == 0 || self == Self::Right { f64::NEG_INFINITY } else { time[run_start] };
            let next_change = match self {
                Self::Left => f64::INFINITY,
                _ if run_end < truth_count => time[run_end],
                _ => end_time,
            };
            for (value, now) in run.iter_mut().zip(&time[run_start..]) {
                *value *= (now - previous_change).meet(next_change - now);
            }
            run_start = run_end;
        }
    }
}

/// A literal's truth value (1, -1 or NaN) at each position of a timeline at which the trace determines it.
pub struct LiteralTruths {
    pub values: Vec<f64>,
    /// The time until which the last value holds.
    pub end_time: f64,
}

impl LiteralTruths {
    /// After the known positions, the literal has the sign of `unknown`.
    pub fn new(
        formula: &Formula,
        monitor: &Monitor,
        timeline: &Timeline,
        literal: Literal,
        unknown: f64,
    ) -> Self {
        let known_count = timeline.count_known_for_predicate(formula, literal.predicate);
        let relation = formula.predicates[literal.predicate].relation;
        let mut values = monitor.compute_margins(literal.predicate, 0..known_count);
        for margin in values.iter_mut().filter(|margin| !margin.is_nan()) {
            *margin = literal.sign() * relation.compute_truth(*margin);
        }
        let is_open_ended = timeline.is_truncated || known_count < timeline.len();
        let changes_at_end = is_open_ended && values.last() != Some(&unknown.signum());
        let end_time = if changes_at_end {
            timeline.get_time(known_count.min(timeline.len() - 1))
        } else {
            f64::INFINITY
        };
        Self { values, end_time }
    }
}
