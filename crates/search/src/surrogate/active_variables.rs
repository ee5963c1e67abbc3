//! The decision variables that can affect a requirement.

use std::ops::Range;

use super::{Encoder, GridFormula};
use falsum_core::signal::Space;

/// A subset of the decision variables, grouped by input or parameter.
#[derive(Clone, Debug)]
pub struct ActiveVariables {
    /// For each input and parameter that has active variables, their indices, in order of time.
    pub blocks: Vec<Range<usize>>,
}

impl ActiveVariables {
    /// Selects all variables except those whose range is a point, and those that act after the last step
    /// that `formula` reads.
    pub fn new(space: &Space, encoder: &Encoder, formula: &GridFormula) -> Self {
        let acts_in_time = |&variable: &usize| encoder.affected_steps[variable].start < formula.step_count;
        let blocks = space
            .iter_decision_blocks()
            .zip(space.iter_ranges())
            .filter(|(_, (_, range))| !range.is_point())
            .filter_map(|(block, _)| Some(block.start..block.clone().rfind(acts_in_time)? + 1));
        Self { blocks: blocks.collect() }
    }

    /// Iterates over the indices of the variables.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.blocks.iter().flat_map(Range::clone)
    }

    /// The number of variables.
    pub fn count(&self) -> usize {
        self.blocks.iter().map(Range::len).sum()
    }

    /// Returns the squared Euclidean distance between two decision vectors, over these variables only.
    pub fn compute_squared_distance(&self, lhs: &[f64], rhs: &[f64]) -> f64 {
        let sum_block = |block: &Range<usize>| {
            let pairs = lhs[block.clone()].iter().zip(&rhs[block.clone()]);
            pairs.map(|(lhs, rhs)| (lhs - rhs) * (lhs - rhs)).sum::<f64>()
        };
        self.blocks.iter().map(sum_block).sum()
    }
}
