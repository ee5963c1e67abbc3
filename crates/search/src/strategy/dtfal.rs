//! Falsification with a decision tree: Kundu, Gon and Ray, "Data-driven falsification of cyber-physical
//! systems", arXiv:2505.03863.
//!
//! A regression tree maps decisions to robustness. Its leaf with the lowest prediction is a box of inputs.
//! A batch of uniform samples of that box is simulated, and the tree is fitted again.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::random::sample_uniform;
use super::{Forecast, Options, Round, Strategy, options};
use crate::solve::Region;
use crate::surrogate::{LeafBox, collect_leaf_boxes, fit_regression_tree};
use falsum_core::history::History;
use falsum_stl::error::Result;

const MAX_TRAINING_SAMPLES: usize = 500;
/// Training targets are clamped to this magnitude, so that their squares are finite.
const MAX_TARGET_MAGNITUDE: f64 = 1e100;

#[derive(Serialize, Deserialize)]
struct DtfalOptions {
    /// The number of uniform samples before the first tree.
    #[serde(rename = "initial")]
    initial_sample_count: usize,
    /// The number of samples from each tree's box.
    #[serde(rename = "batch")]
    batch_size: usize,
    /// The minimum number of samples in a leaf.
    #[serde(rename = "leaf")]
    min_leaf_size: usize,
}

const DEFAULT_OPTIONS: DtfalOptions =
    DtfalOptions { initial_sample_count: 15, batch_size: 5, min_leaf_size: 2 };

struct Dtfal {
    options: DtfalOptions,
    /// The current batch of each requirement.
    batches: Vec<RegionBatch>,
}

/// A batch of uniform samples of one region.
#[derive(Clone)]
struct RegionBatch {
    region: Region,
    remaining_count: usize,
}

pub(super) fn create_strategy(overrides: &Options, history: &History) -> Result<Box<dyn Strategy>> {
    let options = options::apply_overrides(DEFAULT_OPTIONS, overrides)?;
    options::check_range("initial", options.initial_sample_count, 0, 100_000)?;
    options::check_range("batch", options.batch_size, 1, 100_000)?;
    options::check_range("leaf", options.min_leaf_size, 1, MAX_TRAINING_SAMPLES)?;
    let initial_batch = RegionBatch {
        region: Region::unit_cube(history.task.space.dimension()),
        remaining_count: options.initial_sample_count,
    };
    Ok(Box::new(Dtfal { options, batches: vec![initial_batch; history.task.requirements.len()] }))
}

impl Dtfal {
    /// Fits a tree to the newest `max_sample_count` samples of finite robustness, and returns its leaves.
    fn fit_leaves(&self, round: &Round, max_sample_count: usize) -> Vec<LeafBox> {
        let mut points = Vec::new();
        let mut targets = Vec::new();
        let newest_first = round.history.samples.iter().rev();
        let samples = newest_first.filter(|sample| sample.robustness[round.requirement].is_finite());
        for sample in samples.take(max_sample_count) {
            let robustness = sample.robustness[round.requirement];
            points.push(sample.decisions.clone());
            targets.push(robustness.clamp(-MAX_TARGET_MAGNITUDE, MAX_TARGET_MAGNITUDE));
        }
        let nodes = fit_regression_tree(&points, &targets, self.options.min_leaf_size, None);
        collect_leaf_boxes(&nodes, round.history.task.space.dimension())
    }

    fn plan_batch(&self, round: &mut Round) -> RegionBatch {
        // Half of the trees use only recent samples, so that the search can leave a local minimum.
        let max_sample_count = if round.rng.random() {
            MAX_TRAINING_SAMPLES
        } else {
            2 * self.options.initial_sample_count.max(self.options.batch_size)
        };
        let leaves = self.fit_leaves(round, max_sample_count);
        let region = match leaves.into_iter().min_by(|lhs, rhs| lhs.prediction.total_cmp(&rhs.prediction)) {
            Some(leaf) => Region { low: leaf.low, high: leaf.high },
            None => Region::unit_cube(round.history.task.space.dimension()),
        };
        RegionBatch { region, remaining_count: self.options.batch_size }
    }
}

impl Strategy for Dtfal {
    fn propose(&mut self, round: &mut Round) -> Vec<f64> {
        if self.batches[round.requirement].remaining_count == 0 {
            self.batches[round.requirement] = self.plan_batch(round);
        }
        let batch = &mut self.batches[round.requirement];
        batch.remaining_count -= 1;
        batch.region.denormalize_point(sample_uniform(round.history.task.space.dimension(), &mut round.rng))
    }

    fn forecast(&mut self, round: &mut Round, points: &[Vec<f64>]) -> Option<Vec<Forecast>> {
        let leaves = self.fit_leaves(round, MAX_TRAINING_SAMPLES);
        let forecasts = points.iter().map(|point| {
            let leaf = leaves.iter().find(|leaf| leaf.contains_point(point))?;
            Some(Forecast { robustness: leaf.prediction, outputs: None })
        });
        forecasts.collect()
    }
}
