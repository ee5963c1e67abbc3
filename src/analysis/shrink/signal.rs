//! Rounds the decisions of a signal to round values in its own unit.

use std::collections::HashSet;
use std::ops;

use crate::analysis::rounding::round_to_decimal;
use crate::signal::{Domain, Rounding, Space};

/// The number of decimal grids. Their spacings are 1, 0.5, 0.1, 0.05 and so on, times the largest power of ten that
/// is at most the range's width.
pub(super) const GRID_COUNT: usize = 14;

/// The index of the grid to which a mean or the middle of a range is rounded.
const MEAN_GRID_INDEX: usize = 2;

/// A decision that decodes exactly to a value is searched among this many adjacent floats in each direction.
const MAX_ULP_STEPS: usize = 8;

/// A value is on a grid if its distance is at most this fraction of the magnitude of the range.
const GRID_TOLERANCE: f64 = 8.0 * f64::EPSILON;

/// An input or parameter that is searched.
pub(super) struct SearchedSignal {
    pub index: usize,
    /// The indices of its decisions.
    pub block: ops::Range<usize>,
    /// The decision for 0 or, if that is out of range, for the middle. A switching time has none.
    pub neutral_decision: Option<f64>,
    domain: Domain,
}

/// The multiples of `digit * 10^exponent`.
struct DecimalGrid {
    digit: f64,
    exponent: i32,
}

impl DecimalGrid {
    fn round_value(&self, value: f64) -> f64 {
        round_to_decimal(value, self.digit, self.exponent)
    }
}

impl SearchedSignal {
    pub fn collect_all(space: &Space) -> Vec<Self> {
        let switch_names: HashSet<&String> = space.iter_switch_names().collect();
        let mut signals = Vec::new();
        for (index, ((name, range), block)) in
            space.iter_ranges().zip(space.iter_decision_blocks()).enumerate()
        {
            if range.is_point() || space.is_fixed(index) {
                continue;
            }
            let mut signal = Self { index, block, neutral_decision: None, domain: space.get_domain(index) };
            if !switch_names.contains(name) {
                let has_zero = (range.low..=range.high).contains(&0.0);
                signal.neutral_decision =
                    Some(if has_zero { signal.encode_value(0.0) } else { signal.round_mean(0.5) });
            }
            signals.push(signal);
        }
        signals
    }

    /// The decision for the feasible value nearest to `value`. If possible, it decodes to exactly `value`.
    fn encode_value(&self, value: f64) -> f64 {
        let is_exact = |decision: &f64| {
            (0.0..=1.0).contains(decision) && self.domain.decode_decision(*decision) == value
        };
        let nearest = self.domain.encode_value(value, Rounding::Nearest);
        let mut above = nearest;
        let mut below = nearest;
        for _ in 0..MAX_ULP_STEPS {
            if let Some(exact) = [above, below].into_iter().find(is_exact) {
                return exact;
            }
            above = above.next_up();
            below = below.next_down();
        }
        nearest
    }

    fn get_grid(&self, grid_index: usize) -> DecimalGrid {
        DecimalGrid {
            digit: if grid_index % 2 == 1 { 5.0 } else { 1.0 },
            exponent: self.domain.range.width().log10().floor() as i32 - grid_index.div_ceil(2) as i32,
        }
    }

    /// The decisions for the grid values on either side of `decision`, the nearer first.
    pub fn find_grid_neighbours(&self, decision: f64, grid_index: usize) -> [f64; 2] {
        let nearest = self.round_decision(decision, grid_index);
        if nearest == decision {
            return [nearest; 2];
        }
        let grid = self.get_grid(grid_index);
        let half_spacing = 0.5 * grid.digit * 10f64.powi(grid.exponent);
        let opposite_value =
            self.domain.decode_decision(decision) + half_spacing.copysign(decision - nearest);
        [nearest, self.encode_value(grid.round_value(opposite_value))]
    }

    /// The decision for the nearest value that is on the grid or is an end of the range.
    pub fn round_decision(&self, decision: f64, grid_index: usize) -> f64 {
        let value = self.domain.decode_decision(decision);
        let range = self.domain.range;
        let nearest = [self.get_grid(grid_index).round_value(value), range.low, range.high]
            .into_iter()
            .min_by(|lhs, rhs| (lhs - value).abs().total_cmp(&(rhs - value).abs()));
        self.encode_value(nearest.unwrap_or(value))
    }

    pub fn round_mean(&self, mean_decision: f64) -> f64 {
        self.round_decision(mean_decision, MEAN_GRID_INDEX)
    }

    /// The index of the coarsest grid that contains the value of `decision`, or `GRID_COUNT` if none does. It is 0
    /// at the ends of the range.
    pub fn find_coarsest_grid(&self, decision: f64) -> usize {
        let value = self.domain.decode_decision(decision);
        let range = self.domain.range;
        if value == range.low || value == range.high {
            return 0;
        }
        let tolerance = GRID_TOLERANCE * range.low.abs().max(range.high.abs());
        (0..GRID_COUNT)
            .find(|&grid_index| (self.get_grid(grid_index).round_value(value) - value).abs() <= tolerance)
            .unwrap_or(GRID_COUNT)
    }
}
