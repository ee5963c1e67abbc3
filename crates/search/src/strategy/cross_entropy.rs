//! The cross-entropy method: Sankaranarayanan and Fainekos, "Falsification of temporal properties of hybrid
//! systems using the cross-entropy method", HSCC 2012.
//!
//! Each decision is sampled from its own histogram. After each generation, the histograms move towards those
//! of the elite: the samples with the lowest robustness.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::optimizer::{Optimizer, OptimizerStrategy, ScoredPoint};
use super::{Options, Rng, Strategy, options};
use falsum_core::history::History;
use falsum_stl::error::Result;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct CrossEntropyOptions {
    /// The number of equal-width bins in each histogram.
    #[serde(rename = "bins")]
    bin_count: usize,
    /// The number of samples in a generation.
    #[serde(rename = "population")]
    population_size: usize,
    /// The fraction of a generation that forms the elite.
    #[serde(rename = "elite")]
    elite_fraction: f64,
    /// The weight of the elite in the updated histograms.
    #[serde(rename = "rate")]
    learning_rate: f64,
    /// The number of generations between restarts.
    #[serde(rename = "generations")]
    generations_per_restart: usize,
}

const DEFAULT_OPTIONS: CrossEntropyOptions = CrossEntropyOptions {
    bin_count: 25,
    population_size: 50,
    elite_fraction: 0.2,
    learning_rate: 0.5,
    generations_per_restart: 20,
};

struct CrossEntropy {
    options: CrossEntropyOptions,
    /// The probability of each bin, with `bin_count` consecutive entries for each decision.
    probabilities: Vec<f64>,
    /// The best points of the current generation, in ascending order of value.
    elite: Vec<ScoredPoint>,
    /// The number of calls to `tell` since the last restart.
    evaluation_count: usize,
}

pub(super) fn create_strategy(overrides: &Options, history: &History) -> Result<Box<dyn Strategy>> {
    let options = options::apply_overrides(DEFAULT_OPTIONS, overrides)?;
    options::check_range("bins", options.bin_count, 2, 1000)?;
    options::check_range("population", options.population_size, 1, 10_000)?;
    options::check_range("elite", options.elite_fraction, 0.001, 1.0)?;
    options::check_range("rate", options.learning_rate, 0.0, 1.0)?;
    options::check_range("generations", options.generations_per_restart, 1, 100_000)?;
    let dimension = history.task.space.dimension();
    Ok(Box::new(OptimizerStrategy::with_robustness(history, || CrossEntropy::new(dimension, options))))
}

impl CrossEntropy {
    fn new(dimension: usize, options: CrossEntropyOptions) -> Self {
        let probabilities = vec![1.0 / options.bin_count as f64; dimension * options.bin_count];
        Self { options, probabilities, elite: Vec::new(), evaluation_count: 0 }
    }

    /// Moves the histograms towards those of the elite, and clears the elite.
    fn update_histograms(&mut self) {
        let CrossEntropyOptions { bin_count, learning_rate, .. } = self.options;
        for probability in &mut self.probabilities {
            *probability *= 1.0 - learning_rate;
        }
        let point_weight = learning_rate / self.elite.len() as f64;
        for ScoredPoint { point, .. } in self.elite.drain(..) {
            for (histogram, decision) in self.probabilities.chunks_mut(bin_count).zip(point) {
                let bin_index = ((decision * bin_count as f64) as usize).min(bin_count - 1);
                histogram[bin_index] += point_weight;
            }
        }
    }
}

/// Samples a value in [0, 1] from a histogram with these bin `probabilities`.
fn sample_histogram(probabilities: &[f64], rng: &mut Rng) -> f64 {
    let mut remainder: f64 = rng.random();
    let bin_index = probabilities.iter().position(|probability| {
        remainder -= probability;
        remainder < 0.0
    });
    // With rounding, the probabilities may sum to less than 1.
    let bin_index = bin_index.unwrap_or(probabilities.len() - 1);
    (bin_index as f64 + rng.random::<f64>()) / probabilities.len() as f64
}

impl Optimizer for CrossEntropy {
    type Value = f64;

    fn ask(&mut self, rng: &mut Rng) -> Vec<f64> {
        let histograms = self.probabilities.chunks(self.options.bin_count);
        histograms.map(|histogram| sample_histogram(histogram, rng)).collect()
    }

    fn tell(&mut self, point: Vec<f64>, value: f64, _: &mut Rng) {
        let CrossEntropyOptions { population_size, generations_per_restart, .. } = self.options;
        self.inject(&point, value);
        self.evaluation_count += 1;
        if self.evaluation_count == population_size * generations_per_restart {
            *self = Self::new(point.len(), self.options);
        } else if self.evaluation_count.is_multiple_of(population_size) && !self.elite.is_empty() {
            self.update_histograms();
        }
    }

    fn inject(&mut self, point: &[f64], value: f64) {
        let elite_size = (self.options.elite_fraction * self.options.population_size as f64).ceil() as usize;
        let rank = self.elite.partition_point(|member| member.value <= value);
        if rank < elite_size && value < f64::INFINITY {
            self.elite.insert(rank, ScoredPoint { point: point.to_vec(), value });
            self.elite.truncate(elite_size);
        }
    }
}
