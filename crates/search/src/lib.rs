//! The search for inputs that violate a requirement.
//!
//! | Module | Job |
//! |---|---|
//! | [`engine`] | Runs the system under test, counts every simulation, and records the verdicts |
//! | [`strategy`] | Proposes candidates and observes samples; the default is the loop in [`strategy::refine`] |
//! | [`solve`] | Minimises an acquisition function over such a model |
//! | [`surrogate`] | Fits inexpensive models to the traces so far |
//!
//! Each module depends only on those below it. Only the engine sees a simulator, so a prediction never becomes a
//! verdict. All randomness derives from the seed and the round index, and inner searches stop at work counts, so
//! runs are reproducible.
//!
//! # Example
//!
//! One round of the default strategy, without the engine:
//!
//! ```
//! use falsum_core::history::History;
//! use falsum_search::strategy::{self, Options, Round, create_round_rng};
//!
//! fn propose_first_input(history: &History) -> falsum_stl::error::Result<Vec<f64>> {
//!     let mut strategy = strategy::create_builtin("auto", &Options::new(), history)?;
//!     let mut round = Round { history, requirement: 0, pending: &[], rng: create_round_rng(0, 0) };
//!     Ok(strategy.propose(&mut round))
//! }
//! ```

pub mod engine;
mod option_reader;
mod parallel;
mod ranking;
pub mod solve;
pub mod strategy;
pub mod surrogate;
#[cfg(test)]
mod test_fixture;

pub use option_reader::OptionReader;
