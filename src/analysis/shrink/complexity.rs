//! The order in which one input is simpler than another.

use serde::Serialize;

use super::signal::SearchedSignal;
use crate::signal::Space;

/// The complexity of an input. The fields are compared lexicographically.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Complexity {
    /// The number of changes between consecutive values of an input.
    pub jumps: usize,
    /// The number of values that differ from their signal's neutral value: 0, or else the middle of the range.
    pub active: usize,
    /// The index of the coarsest decimal grid that contains a value, summed over the runs of equal values.
    pub fineness: usize,
}

impl Complexity {
    /// The complexity of the point `decisions` of `space`.
    pub fn from_decisions(space: &Space, decisions: &[f64]) -> Self {
        let mut total = Self::default();
        for signal in SearchedSignal::collect_all(space) {
            for (run_index, run) in decisions[signal.block.clone()].chunk_by(f64::eq).enumerate() {
                total.jumps += usize::from(run_index > 0);
                if signal.neutral_decision.is_some_and(|neutral| neutral != run[0]) {
                    total.active += run.len();
                }
                total.fineness += signal.find_coarsest_grid(run[0]);
            }
        }
        total
    }
}
