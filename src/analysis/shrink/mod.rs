//! Simplifies a counterexample in steps, each of which is confirmed by a simulation.
//!
//! Changes to whole signals come first, and then changes to intervals of half the length each time, as in Zeller and
//! Hildebrandt, "Simplifying and isolating failure-inducing input", IEEE TSE 28(2), 2002.

mod complexity;
mod shrinker;
mod signal;

pub use self::complexity::Complexity;
pub use self::shrinker::{Oracle, shrink_counterexample};
