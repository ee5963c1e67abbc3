//! The built-in models and their problem files.
//!
//! The ignored tests compare them with third-party data, in the directory that `FALSUM_REFERENCE_DATA` names.

mod lstm;
mod problems;
pub mod sampling;
mod textbook;
mod traces;
