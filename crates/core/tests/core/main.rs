//! Tests of the crate's public API.

mod input;
mod stimulus;
mod streaming;
