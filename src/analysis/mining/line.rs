//! Bisection along one unknown, and the Pareto front of several.

use super::family::{FormulaFamily, MAX_UNKNOWNS};
use crate::signal::Trace;

/// The number of grid values of each unknown but the last, for one unknown, two and so on.
const GRID_SIZES: [usize; MAX_UNKNOWNS] = [1, 21, 9, 5];

/// One of several points leaves the grid only if that tightens an unknown by this fraction of its range.
const MIN_TIGHTENING: f64 = 0.005;

/// The trace that prevents a line's value from being tighter.
#[derive(Clone, Debug)]
pub struct BoundingTrace {
    /// The index of its sample in the run.
    pub sample_index: usize,
    /// The index of the requirement that it violates.
    pub requirement_index: usize,
    /// The loosest point of the line that it violates.
    pub point: Vec<f64>,
}

/// The points that differ only in one unknown.
#[derive(Clone, Debug)]
pub struct MiningLine {
    /// The tightest of them that no trace so far violates, or else the loosest.
    pub point: Vec<f64>,
    axis_index: usize,
    /// `None` if no trace violates the tightest point.
    pub bounding_trace: Option<BoundingTrace>,
    /// Whether even the loosest point is violated.
    pub is_loosest_violated: bool,
}

impl FormulaFamily {
    /// The lines along the last unknown, at their tightest points.
    pub fn create_lines(&self) -> Vec<MiningLine> {
        let last_index = self.axes.len() - 1;
        let points = self.generate_grid(last_index, GRID_SIZES[last_index]);
        points.into_iter().map(|point| MiningLine::new(self, point, last_index)).collect()
    }
}

impl MiningLine {
    fn new(family: &FormulaFamily, mut point: Vec<f64>, axis_index: usize) -> Self {
        point[axis_index] = family.axes[axis_index].tightest;
        Self { point, axis_index, bounding_trace: None, is_loosest_violated: false }
    }

    /// The coordinate of `point` that varies along the line.
    pub fn value(&self) -> f64 {
        self.point[self.axis_index]
    }

    fn create_point(&self, value: f64) -> Vec<f64> {
        let mut point = self.point.clone();
        point[self.axis_index] = value;
        point
    }

    /// Loosens `point` until `trace` does not violate it. Returns whether it was violated.
    pub fn observe_trace(&mut self, family: &FormulaFamily, sample_index: usize, trace: &Trace) -> bool {
        if self.is_loosest_violated {
            return false;
        }
        let find_violation = |value: f64| {
            let point = self.create_point(value);
            let requirement_index = family.find_violated_requirement(&point, trace)?;
            Some(BoundingTrace { sample_index, requirement_index, point })
        };
        let Some(tight_violation) = find_violation(self.value()) else { return false };
        let mut loose_value = family.axes[self.axis_index].loosest;
        let loosest_violation = find_violation(loose_value);
        let is_loosest_violated = loosest_violation.is_some();
        let mut violation = loosest_violation.unwrap_or(tight_violation);
        while let Some(middle) = bisect_floats(violation.point[self.axis_index], loose_value) {
            match find_violation(middle) {
                Some(looser_violation) => violation = looser_violation,
                None => loose_value = middle,
            }
        }
        self.point[self.axis_index] = loose_value;
        self.bounding_trace = Some(violation);
        self.is_loosest_violated = is_loosest_violated;
        true
    }

    /// Whether `point` is at least as tight as that of `other` in every unknown.
    fn dominates(&self, other: &Self, family: &FormulaFamily) -> bool {
        let mut axes = family.axes.iter().enumerate();
        axes.all(|(index, axis)| axis.is_at_least_as_tight(self.point[index], other.point[index]))
    }
}

/// The median of the floating-point numbers strictly between `lhs` and `rhs`, if there are any. Bisection thus ends
/// within 64 steps at any scale.
fn bisect_floats(lhs: f64, rhs: f64) -> Option<f64> {
    let to_rank = |value: f64| value.abs().to_bits() as i64 * if value < 0.0 { -1 } else { 1 };
    let rank = to_rank(lhs).midpoint(to_rank(rhs));
    let middle = f64::from_bits(rank.unsigned_abs()) * if rank < 0 { -1.0 } else { 1.0 };
    (middle != lhs && middle != rhs).then_some(middle)
}

/// The Pareto front of the `lines` that have an unviolated point, after tightening them in the other unknowns too.
/// `replay_traces` must have the lines that it is given observe every trace.
pub fn compute_front<E>(
    family: &FormulaFamily,
    mut lines: Vec<MiningLine>,
    replay_traces: impl Fn(&mut [MiningLine]) -> Result<(), E>,
) -> Result<Vec<MiningLine>, E> {
    lines.retain(|line| !line.is_loosest_violated);
    let min_tightening = if lines.len() > 1 { MIN_TIGHTENING } else { 0.0 };
    for (axis_index, axis) in family.axes.iter().enumerate().rev().skip(1) {
        let mut cross_lines: Vec<_> =
            lines.iter().map(|line| MiningLine::new(family, line.point.clone(), axis_index)).collect();
        replay_traces(&mut cross_lines)?;
        for (line, cross_line) in lines.iter_mut().zip(cross_lines) {
            if axis.compute_looseness(line.point[axis_index]) - axis.compute_looseness(cross_line.value())
                > min_tightening
            {
                line.point = cross_line.point;
                line.bounding_trace = cross_line.bounding_trace.or(line.bounding_trace.take());
            }
        }
    }
    let mut front_lines = Vec::<MiningLine>::new();
    for line in lines {
        if !front_lines.iter().any(|other| other.dominates(&line, family)) {
            front_lines.retain(|other| !line.dominates(other, family));
            front_lines.push(line);
        }
    }
    front_lines.sort_by(|lhs, rhs| lhs.point.partial_cmp(&rhs.point).expect("a point is finite"));
    Ok(front_lines)
}
