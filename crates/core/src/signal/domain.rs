//! The mapping between one decision in [0, 1] and the values that it stands for.

use std::sync::Arc;

use falsum_stl::signal::Range;

/// A listed value counts as an integer only below this magnitude, where `f64` and JSON represent it exactly.
const MAX_INTEGER_MAGNITUDE: f64 = 1e15;

/// A value within this fraction of the gap between two levels from one of them is rounded to it in any direction.
const LEVEL_TOLERANCE: f64 = 1e-9;

/// A finite set of values. They divide a decision's interval equally, in increasing order.
#[derive(Clone, Debug, PartialEq)]
pub enum Levels {
    /// This many values, evenly spaced over the range.
    Even(usize),
    /// These increasing values.
    Listed(Arc<[f64]>),
}

/// The feasible values of an input or parameter.
#[derive(Clone, Debug, PartialEq)]
pub struct Domain {
    /// The lowest and highest value.
    pub range: Range,
    /// `None` if the whole range is feasible.
    pub levels: Option<Levels>,
}

/// Which level represents a value between two levels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rounding {
    /// The nearer one.
    Nearest,
    /// The lower one.
    Down,
    /// The higher one.
    Up,
}

impl Levels {
    fn len(&self) -> usize {
        match self {
            Self::Even(level_count) => *level_count,
            Self::Listed(values) => values.len(),
        }
    }

    fn find_index(&self, decision: f64) -> usize {
        ((decision * self.len() as f64) as usize).min(self.len() - 1)
    }

    /// The canonical decision of the level with this index.
    fn encode_index(&self, level_index: usize) -> f64 {
        if self.len() == 1 { 0.5 } else { level_index as f64 / (self.len() - 1) as f64 }
    }

    fn get_value(&self, range: Range, level_index: usize) -> f64 {
        match self {
            Self::Listed(values) => values[level_index],
            Self::Even(level_count) if level_index + 1 == *level_count => range.high,
            // For integers the spacing is exactly 1.
            Self::Even(level_count) => {
                range.low + range.width() / (level_count - 1) as f64 * level_index as f64
            }
        }
    }
}

impl Domain {
    /// Whether the values are levels, and all of them integers.
    pub fn is_integer(&self) -> bool {
        match &self.levels {
            Some(Levels::Listed(values)) => {
                values.iter().all(|value| value.fract() == 0.0 && value.abs() < MAX_INTEGER_MAGNITUDE)
            }
            Some(Levels::Even(_)) => true,
            None => false,
        }
    }

    /// The canonical decision in [0, 1] that has the same value as `decision`.
    pub fn snap_decision(&self, decision: f64) -> f64 {
        let decision =
            if self.range.is_point() || decision.is_nan() { 0.5 } else { decision.clamp(0.0, 1.0) };
        self.levels.as_ref().map_or(decision, |levels| levels.encode_index(levels.find_index(decision)))
    }

    /// The value that `decision` stands for.
    pub fn decode_decision(&self, decision: f64) -> f64 {
        match &self.levels {
            None => self.range.denormalize(decision),
            Some(levels) => levels.get_value(self.range, levels.find_index(decision)),
        }
    }

    /// The decision of the feasible value next to `value`.
    pub fn encode_value(&self, value: f64, rounding: Rounding) -> f64 {
        let Some(levels) = &self.levels else { return self.range.normalize(value) };
        let last_index = levels.len() - 1;
        let lower_index = match levels {
            Levels::Even(_) => (self.range.normalize(value) * last_index as f64) as usize,
            Levels::Listed(values) => values.partition_point(|&level| level <= value).saturating_sub(1),
        };
        let upper_index = (lower_index + 1).min(last_index);
        let lower_value = levels.get_value(self.range, lower_index);
        let upper_value = levels.get_value(self.range, upper_index);
        let threshold = match rounding {
            Rounding::Nearest => 0.5,
            Rounding::Down => 1.0 - LEVEL_TOLERANCE,
            Rounding::Up => LEVEL_TOLERANCE,
        };
        let rounds_up = value - lower_value > threshold * (upper_value - lower_value);
        levels.encode_index(if rounds_up { upper_index } else { lower_index })
    }
}
