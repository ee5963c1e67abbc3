//! The candidates, simulations and samples of a run, in memory.

mod candidate;
mod grid;
mod samples;
mod simulation;

pub use self::candidate::{Candidate, CandidateOrigin, Prediction, Repeat};
pub use self::grid::{Grid, GridTrace};
pub use self::samples::{History, Sample, estimate_robustness};
pub use self::simulation::Simulation;
