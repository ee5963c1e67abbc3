//! Many independent simulations, of which only the verdicts and robustness are kept.
//!
//! Each simulation is a function of its index, and the results are returned in order, so neither the number of
//! workers nor their speed affects them.

mod batch;
mod worker;

pub use self::batch::Sampler;
pub use self::worker::{SampleEvaluation, SampleInput};
