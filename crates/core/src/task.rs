//! The part of a problem that a strategy may see.

use std::collections::BTreeMap;

use falsum_stl::signal::TerminationPolicy;
use falsum_stl::stl::{Fitness, Formula};

use crate::signal::Space;

/// A problem without its system: the search space and the requirements to violate.
#[derive(Clone, Debug)]
pub struct Task {
    /// The inputs and parameters to search.
    pub space: Space,
    /// The names of the system's outputs.
    pub outputs: Vec<String>,
    /// The formulas to violate. A requirement is identified by its index here.
    pub requirements: Vec<Formula>,
    /// What decides a requirement that an early termination leaves open.
    pub early_termination: TerminationPolicy,
    /// The user's fitness functions, by requirement index. A search removes them unless its strategy reads them.
    pub fitnesses: BTreeMap<usize, Fitness>,
}

impl Task {
    /// The names of the inputs, then the parameters, then the outputs.
    pub fn iter_signal_names(&self) -> impl Iterator<Item = &String> {
        self.space.iter_ranges().map(|(name, _)| name).chain(&self.outputs)
    }
}
