//! The options of `falcaun`.

use serde::{Deserialize, Serialize};

use crate::strategy::{Options, options};
use falsum_stl::error::Result;

/// The maximum number of levels of a decision.
pub const MAX_LEVELS: usize = 65;

#[derive(Serialize, Deserialize)]
pub struct FalcaunOptions {
    /// The initial number of evenly spaced levels of each decision, including both ends of its range.
    #[serde(rename = "levels")]
    pub initial_level_count: usize,
    /// The maximum fraction of the simulations that answer queries of the learner and the model checker.
    #[serde(rename = "learning")]
    pub max_query_fraction: f64,
    #[serde(rename = "population")]
    pub population_size: usize,
    /// The probability that an offspring has two parents.
    #[serde(rename = "crossover")]
    pub crossover_probability: f64,
    /// The probability that a letter of an offspring is resampled.
    #[serde(rename = "mutation")]
    pub mutation_probability: f64,
}

const DEFAULT_OPTIONS: FalcaunOptions = FalcaunOptions {
    initial_level_count: 3,
    max_query_fraction: 0.5,
    population_size: 50,
    crossover_probability: 0.9,
    mutation_probability: 0.01,
};

impl FalcaunOptions {
    pub fn from_overrides(overrides: &Options) -> Result<Self> {
        let options = options::apply_overrides(DEFAULT_OPTIONS, overrides)?;
        options::check_range("levels", options.initial_level_count, 2, MAX_LEVELS)?;
        options::check_range("learning", options.max_query_fraction, 0.0, 1.0)?;
        options::check_range("population", options.population_size, 1, 10_000)?;
        options::check_range("crossover", options.crossover_probability, 0.0, 1.0)?;
        options::check_range("mutation", options.mutation_probability, 0.0, 1.0)?;
        Ok(options)
    }
}
