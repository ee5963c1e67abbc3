//! `estimate` through the library, against probabilities that are known exactly.

mod exact_coverage;
mod examples;
mod fixture;
mod intervals;
mod searches;
