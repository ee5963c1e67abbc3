//! Finds inputs that break signal temporal logic requirements, in few simulations.
//!
#![doc = include_str!("../docs/rust.md")]

pub mod analysis;
pub mod api;
pub mod cli;
pub mod experiment;
mod json_float;
pub mod problem;
pub mod report;
pub mod run_directory;
mod snapshot;
pub mod system;

pub use falsum_core::{history, signal, statistics};
pub use falsum_search::{engine, solve, strategy, surrogate};
pub use falsum_stl::{error, expr, stl};

/// Runs the Rust example of the manual's page on online monitoring.
#[cfg(doctest)]
#[doc = include_str!("../docs/online.md")]
struct OnlinePage;
