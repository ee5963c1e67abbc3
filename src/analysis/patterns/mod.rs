//! Patterns in how robustness depends on the inputs, found in the simulations of a run.

mod factors;
mod influence;
mod rules;
#[cfg(test)]
mod tests;

pub use self::factors::{Factor, FactorTable, Observation};
pub use self::influence::{Influences, compute_influences};
pub use self::rules::{CriticalRegion, FactorBounds, find_critical_region};
