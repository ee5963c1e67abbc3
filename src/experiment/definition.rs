//! A validated experiment.

use std::collections::HashMap;

use serde::Serialize;

use super::published::PublishedResults;
use super::row::ExperimentRow;
use super::variant::StrategyVariant;
use crate::problem::Problem;
use crate::strategy::Custom;

/// A validated experiment file. Every variant runs on every row, once for each of the row's seeds.
#[derive(Clone, Debug)]
pub struct Experiment {
    /// The heading of the result files.
    pub title: String,
    /// The requirements to falsify. Never empty.
    pub rows: Vec<ExperimentRow>,
    /// The strategies to compare. Never empty; the first is the reference for ratios and tests.
    pub variants: Vec<StrategyVariant>,
    /// The published results to show beside those of the variants.
    pub published: PublishedResults,
    /// If set, the accuracy of the variants' surrogates is measured and no search runs.
    pub accuracy: Option<AccuracyDesign>,
    /// One message for each optional problem that failed to load.
    pub skip_reasons: Vec<String>,
}

/// The table `[accuracy]` of an experiment file.
#[derive(Clone, Debug, Serialize)]
pub struct AccuracyDesign {
    /// The sizes of the training sets, in ascending order. Each set contains the smaller ones.
    #[serde(rename = "training")]
    pub training_sizes: Vec<usize>,
    /// The number of test inputs that are drawn.
    #[serde(rename = "unseen")]
    pub test_input_count: usize,
}

/// Problems and strategies that the calling program adds to those of an experiment file.
#[derive(Clone, Debug, Default)]
pub struct Additions {
    /// Problems, by the names that the file uses for them.
    pub problems: HashMap<String, Problem>,
    /// Custom strategies. Those that the file does not name are appended to its variants.
    pub strategies: Vec<Custom>,
}

impl Experiment {
    /// Returns the number of trials of all variants.
    pub fn count_trials(&self) -> usize {
        self.variants.len() * self.count_trials_per_variant()
    }

    /// Returns the number of pairs of a row and a seed.
    pub fn count_trials_per_variant(&self) -> usize {
        self.rows.iter().map(|row| row.seeds.len()).sum()
    }
}
