//! Analyses of traces and runs: patterns in the inputs, coverage, shrinking, mining, closeness and probabilities.

mod closeness;
mod coverage;
mod examples;
mod mining;
mod patterns;
pub(crate) mod probability;
mod rounding;
mod shrink;

pub use self::closeness::{NearestSample, find_nearest_samples};
pub use self::coverage::Coverage;
pub(crate) use self::coverage::compute_coverage;
pub(crate) use self::examples::generate_examples;
pub(crate) use self::mining::{
    FormulaFamily, MiningLine, UnknownAxis, compute_front, create_retargeting_strategy,
};
pub use self::mining::{ParseUnknownError, Unknown};
pub(crate) use self::patterns::{
    CriticalRegion, Factor, FactorBounds, FactorTable, Influences, Observation, compute_influences,
    find_critical_region,
};
pub use self::shrink::{Complexity, Oracle, shrink_counterexample};
