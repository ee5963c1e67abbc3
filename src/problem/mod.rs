//! The problem: a system, its inputs and its requirements. `docs/problem-file.md` describes the file.
//!
//! A problem is made in three steps:
//!
//! 1. The text is parsed once into a typed definition, in which each value keeps its source location. This step
//!    checks keys, types and whatever else needs no other table.
//! 2. A [`ProblemSource`] holds that definition. Mining, conformance testing and [`Problem::with_function`] derive
//!    other problems by changing it.
//! 3. Building it reads the files that it names, resolves names and gives the [`Problem`]. A definition that no text
//!    describes is serialised only then, to the text that a run directory stores.

pub mod benchmarks;
mod constraints;
mod definition;
mod derive;
mod document;
mod files;
mod fingerprint;
mod fitness;
mod fmu;
mod import;
mod location;
mod model;
mod requirement;
mod requirements;
mod schema;
mod simulator;
mod source;
mod space;
#[cfg(test)]
mod tests;
mod validated;

pub use falsum_core::task::Task;

pub use self::document::{Document, Item};
pub(crate) use self::fingerprint::{Fingerprint, hash_content};
pub use self::import::import_requirements;
pub use self::requirement::Requirement;
pub use self::schema::SCHEMA;
pub use self::source::ProblemSource;
pub use self::validated::Problem;
