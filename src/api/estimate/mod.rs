//! Estimates the probability that each requirement is violated. It creates no run directory.

mod operation;
mod options;
mod results;

pub use self::operation::estimate;
pub use self::options::{Choices, EstimateOptions};
