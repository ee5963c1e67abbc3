//! The range of a signal or parameter.

use serde::{Deserialize, Serialize};

/// A closed interval of feasible values.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Range {
    /// The lower bound.
    pub low: f64,
    /// The upper bound, which is not below `low`.
    pub high: f64,
}

impl Range {
    /// The value at `fraction` of the width above `low`. It is exact at 0 and 1, and never outside the range.
    pub fn denormalize(self, fraction: f64) -> f64 {
        (self.low * (1.0 - fraction) + self.high * fraction).clamp(self.low, self.high)
    }

    /// The fraction of the width, in [0, 1], by which `value` is above `low`; 0.5 for a range of one value.
    pub fn normalize(self, value: f64) -> f64 {
        if self.is_point() { 0.5 } else { ((value - self.low) / self.width()).clamp(0.0, 1.0) }
    }

    /// `high - low`
    pub fn width(self) -> f64 {
        self.high - self.low
    }

    /// Whether the range has one value.
    pub fn is_point(self) -> bool {
        self.low == self.high
    }
}
