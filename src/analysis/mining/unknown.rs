//! The quantities that are mined.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::signal::Range;

/// A threshold or time bound to mine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unknown {
    /// Its name in the requirements.
    pub name: String,
    /// The values that it may take.
    pub range: Range,
}

/// The text of an [`Unknown`] is not of the form `NAME=LO..HI`.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("expected NAME=LO..HI, such as limit=100..160.5")]
pub struct ParseUnknownError;

impl FromStr for Unknown {
    type Err = ParseUnknownError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, range) = text.rsplit_once('=').ok_or(ParseUnknownError)?;
        // `1...5` could be either `1. .. 5` or `1 .. .5`.
        let (low, high) =
            range.split_once("..").filter(|_| !range.contains("...")).ok_or(ParseUnknownError)?;
        let parse_bound = |bound: &str| bound.trim().parse::<f64>().map_err(|_| ParseUnknownError);
        Ok(Self {
            name: name.trim().into(),
            range: Range { low: parse_bound(low)?, high: parse_bound(high)? },
        })
    }
}

/// An unknown whose direction of monotonicity is known.
#[derive(Clone, Debug)]
pub struct UnknownAxis {
    /// The unknown's name.
    pub name: String,
    /// The end of its range at which the requirements are hardest to satisfy.
    pub tightest: f64,
    /// The end at which they are easiest to satisfy.
    pub loosest: f64,
}

impl UnknownAxis {
    /// Maps the tightest value to 0, and the loosest to 1.
    pub fn compute_looseness(&self, value: f64) -> f64 {
        (value - self.tightest) / (self.loosest - self.tightest)
    }

    /// Whether `value` is at least as tight as `other`.
    pub(super) fn is_at_least_as_tight(&self, value: f64, other: f64) -> bool {
        if self.tightest < self.loosest { value <= other } else { value >= other }
    }

    /// The value at `index` of `count` evenly spaced ones from the tightest to the loosest.
    pub(super) fn get_grid_value(&self, index: usize, count: usize) -> f64 {
        if index + 1 == count {
            return self.loosest;
        }
        self.tightest + (self.loosest - self.tightest) * index as f64 / (count - 1) as f64
    }
}
