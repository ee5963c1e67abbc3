//! The partition of an experiment's trials among processes.

use std::fmt;
use std::str::FromStr;

/// One of several disjoint subsets of an experiment's trials. It is parsed from `3/8` and displayed as `3-of-8`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shard {
    /// In `1..=count`.
    number: usize,
    count: usize,
}

/// The error for a text that does not denote a [`Shard`].
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("expected I/N with I from 1 to N, such as 3/8, got `{0}`")]
pub struct ParseShardError(String);

impl Shard {
    /// The shard that contains every trial.
    pub const ALL_TRIALS: Self = Self { number: 1, count: 1 };

    /// Trials are assigned round-robin.
    pub(super) fn contains_trial(self, trial_index: usize) -> bool {
        trial_index % self.count == self.number - 1
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}-of-{}", self.number, self.count)
    }
}

impl FromStr for Shard {
    type Err = ParseShardError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Some((number, count)) = text.split_once('/')
            && let Ok(number) = number.trim().parse()
            && let Ok(count) = count.trim().parse()
            && (1..=count).contains(&number)
        {
            return Ok(Self { number, count });
        }
        Err(ParseShardError(text.into()))
    }
}
