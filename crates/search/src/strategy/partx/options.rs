//! The options of `partx`.

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal};

use crate::strategy::{Options, options};
use falsum_stl::error::Result;

#[derive(Serialize, Deserialize)]
pub struct PartXOptions {
    /// A Latin hypercube fills each new subregion up to this many samples.
    #[serde(rename = "initial")]
    pub initial_sample_count: usize,
    /// The number of steps of Bayesian optimisation in each new subregion.
    #[serde(rename = "guided")]
    pub optimization_step_count: usize,
    /// The number of samples in each iteration that go to the subregions that are not bisected.
    #[serde(rename = "continued")]
    pub continued_sample_count: usize,
    /// The confidence level of the classification and of the volume's bounds.
    pub confidence: f64,
    /// The minimum side length of a subregion, as a fraction of the decision's range.
    #[serde(rename = "finest")]
    pub min_side_length: f64,
}

const DEFAULT_OPTIONS: PartXOptions = PartXOptions {
    initial_sample_count: 20,
    optimization_step_count: 10,
    continued_sample_count: 20,
    confidence: 0.95,
    min_side_length: 0.001,
};

impl PartXOptions {
    pub fn from_overrides(overrides: &Options) -> Result<Self> {
        let options = options::apply_overrides(DEFAULT_OPTIONS, overrides)?;
        options::check_range("initial", options.initial_sample_count, 2, 1_000)?;
        options::check_range("guided", options.optimization_step_count, 0, 1_000)?;
        options::check_range("continued", options.continued_sample_count, 1, 1_000)?;
        options::check_range("confidence", options.confidence, 0.5, 0.9999)?;
        options::check_range("finest", options.min_side_length, 1e-6, 1.0)?;
        Ok(options)
    }

    /// Returns the half-width of a two-sided confidence interval, in standard deviations.
    pub fn compute_z_score(&self) -> f64 {
        Normal::standard().inverse_cdf(0.5 + self.confidence / 2.0)
    }
}
