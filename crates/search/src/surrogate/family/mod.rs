//! The surrogate families, and the choice among them.
//!
//! To add a family, implement [`SurrogateFamily`] in a new file and add a row to `FAMILIES` in `registry.rs`.
//! The row makes `surrogate=NAME` valid in `run` and `compare`, and its weight puts the family in the pool of
//! `auto`.

mod arx;
mod constant;
mod custom;
mod interface;
mod koopman;
mod registry;
mod selector;

pub use arx::{Arx, ArxHyperparameters};
pub(crate) use custom::SharedSurrogate;
pub use custom::Surrogate;
pub use interface::{FitRequest, PoolHyperparameters, SurrogateFamily};
pub use koopman::{Koopman, KoopmanHyperparameters};
pub(crate) use selector::FamilySelector;
