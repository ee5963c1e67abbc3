//! A finished simulation.

use falsum_stl::signal::Trace;
use falsum_stl::stl::{Evaluation, Verdict};

use super::candidate::Candidate;

/// A candidate, its trace, and the evaluation of each requirement on it.
#[derive(Clone, Debug)]
pub struct Simulation {
    /// The input.
    pub candidate: Candidate,
    /// The inputs, parameters and outputs; `None` if the simulator gave none.
    pub trace: Option<Trace>,
    /// One for each requirement; `None` if it could not be evaluated.
    pub evaluations: Vec<Option<Evaluation>>,
    /// Why there is no trace, why a requirement is undefined on it, or the error that left a requirement open.
    pub failure: Option<String>,
    /// The simulator's wall time.
    pub seconds: f64,
}

impl Simulation {
    /// Whether falsum stopped it because its requirements were decided.
    pub fn is_stopped_early(&self) -> bool {
        self.trace.as_ref().is_some_and(Trace::is_stopped_early)
    }

    /// Whether the system ended it before the horizon.
    pub fn is_terminated_early(&self) -> bool {
        self.trace.as_ref().and_then(Trace::termination).is_some()
    }

    /// Whether its trace is a prefix: it was stopped early, or terminated early and is not held.
    pub fn is_truncated(&self) -> bool {
        self.trace.as_ref().is_some_and(Trace::is_truncated)
    }

    /// Whether its trace violates the requirement with this index.
    pub fn violates_requirement(&self, requirement_index: usize) -> bool {
        self.evaluations[requirement_index].is_some_and(|evaluation| evaluation.verdict == Verdict::Violated)
    }
}
