//! Minimisation of an acquisition function over a surrogate.

mod acquisition;
mod ascent;
mod circuit;
mod evolution;
mod milp;
mod mutation;
mod objective;
mod piecewise;
mod region;
mod registry;
mod solver;
mod subproblem;
#[cfg(test)]
mod tests;
mod zonotope;

pub use acquisition::{Acquisition, Robustness, evaluate_robustness};
pub(crate) use ascent::{maximize_acquisition, sample_uniform_batch};
pub use objective::{ExclusionZone, Objective};
pub use region::Region;
pub(crate) use registry::{create_acquisition, create_solver};
pub use solver::{Solution, Solver, SolverRequest};
