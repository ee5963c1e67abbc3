//! Generates a trace that satisfies a requirement, and a similar one that violates it.
//!
//! Each signal takes a few levels around its thresholds. A random assignment of levels is repaired at the sample
//! that decides the verdict, as in WalkSAT (Selman, Kautz and Cohen, AAAI 1994). The most readable result is kept,
//! and the exact monitor confirms it.

mod generator;
mod levels;
mod selection;

pub use self::selection::generate_examples;
