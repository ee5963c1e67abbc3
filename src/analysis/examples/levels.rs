//! The values that a signal can take in an example.

use crate::signal::Range;
use crate::stl::{Formula, Relation};

/// The levels around a single threshold differ from it by this fraction of its magnitude.
const RELATIVE_CLEARANCE: f64 = 0.25;

pub(super) struct SignalLevels {
    pub values: Vec<f64>,
    /// The number of leading `values` that are preferred. The others lie on a threshold of a continuous signal.
    pub preferred_count: usize,
    /// Whether the signal is tested for equality, as a gear or a mode is.
    pub is_discrete: bool,
}

impl SignalLevels {
    /// The levels around and on the constants with which `formula` compares a signal, clamped to `range`.
    pub fn new(formula: &Formula, reference_index: usize, range: Option<Range>) -> Self {
        let predicates = formula
            .predicates()
            .iter()
            .filter(|predicate| predicate.margin.iter_variables().eq([reference_index]));
        let is_discrete = predicates.clone().any(|predicate| predicate.relation == Relation::Zero);
        let mut thresholds: Vec<f64> =
            predicates.filter_map(|predicate| predicate.sides[1].value.as_constant()).collect();
        thresholds.sort_by(f64::total_cmp);
        thresholds.dedup();
        let low = thresholds[0];
        let high = thresholds[thresholds.len() - 1];
        let scale = if low < high { high - low } else { RELATIVE_CLEARANCE * low.abs() };
        let clearance = if is_discrete || scale == 0.0 { 1.0 } else { scale };

        let midpoints = thresholds.array_windows().map(|&[low, high]| low.midpoint(high));
        let mut values = vec![low - clearance, high + clearance];
        values.extend(midpoints.map(|midpoint| if is_discrete { midpoint.floor() } else { midpoint }));
        let preferred_count = values.len() + if is_discrete { thresholds.len() } else { 0 };
        values.extend(thresholds);
        let range = range.unwrap_or(Range { low: f64::MIN, high: f64::MAX });
        for value in &mut values {
            *value = value.clamp(range.low, range.high);
        }
        Self { values, preferred_count, is_discrete }
    }
}
