//! The online monitor: evaluations as samples arrive, in memory that is bounded by the formula's windows.
//!
//! Each step of the formula emits a value once no later sample can change it, as in Ničković and Yamaguchi,
//! "RTAMT: online robustness monitors from STL", ATVA 2020.

mod error;
mod monitor;
mod operator;
mod pipeline;
mod pointwise;
mod samples;
mod temporal;
mod value;

pub use error::OnlineError;
pub use monitor::{Online, StreamSummary};
