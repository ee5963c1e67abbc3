//! Searches that need a built-in benchmark or a problem file.

mod benchmarks;
mod fitness;
mod invariance;
mod transformation;
