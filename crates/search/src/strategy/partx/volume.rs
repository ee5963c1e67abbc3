//! The estimate of the violating volume, and its confidence bounds.
//!
//! In each subregion, the lower bound counts the points whose confidence band is entirely below zero, and the
//! upper bound those whose band extends below zero. A Gaussian process has no information about a set that
//! contains no sample. Each bound is therefore widened by the largest volume that one subregion's uniform
//! samples may have missed, at the confidence level.

use super::leaf::PartitionLeaf;
use super::options::PartXOptions;
use super::partition::Partition;
use crate::strategy::{Rng, Subregion, ViolatingVolume};
use crate::surrogate::Normal;
use falsum_core::signal::Space;

/// The number of SIMD batches of uniform points at which each subregion's Gaussian process is evaluated.
const ESTIMATION_BATCH_COUNT: usize = 128;

/// One confidence bound, accumulated over the subregions.
#[derive(Default)]
struct VolumeBound {
    /// The bound according to the Gaussian processes.
    modeled_volume: f64,
    max_missed_volume: f64,
}

impl VolumeBound {
    /// Both fractions are relative to the subregion's `volume`.
    fn add_subregion(&mut self, volume: f64, modeled_fraction: f64, missed_fraction: f64) {
        self.modeled_volume += volume * modeled_fraction;
        self.max_missed_volume = self.max_missed_volume.max(volume * missed_fraction);
    }
}

/// Classifies copies of the leaves of `partition` again, and sums their violating volumes. `points` has the
/// point of every sample of the run.
pub fn estimate_volume(
    partition: &Partition,
    options: &PartXOptions,
    points: &[Vec<f64>],
    space: &Space,
    rng: &mut Rng,
) -> ViolatingVolume {
    let z_score = options.compute_z_score();
    let mut lower_bound = VolumeBound::default();
    let mut upper_bound = VolumeBound::default();
    let mut subregions = Vec::new();
    for mut leaf in partition.leaves.iter().cloned() {
        let posteriors =
            leaf.classify_region(&partition.active_variables, points, z_score, ESTIMATION_BATCH_COUNT, rng);
        let min_fraction = compute_negative_fraction(&posteriors, z_score).unwrap_or(0.0);
        let max_fraction = compute_negative_fraction(&posteriors, -z_score).unwrap_or(1.0);
        let uniform_count = leaf.samples.iter().filter(|sample| sample.is_uniform).count();
        let missed_fraction = 1.0 - (1.0 - options.confidence).powf(1.0 / uniform_count as f64);
        let volume = leaf.compute_volume();
        lower_bound.add_subregion(volume, min_fraction, missed_fraction.min(min_fraction));
        upper_bound.add_subregion(volume, max_fraction, missed_fraction.min(1.0 - max_fraction));
        subregions.push(describe_leaf(&leaf, partition.get_split_decisions(&leaf), space));
    }
    subregions.sort_by(|lhs, rhs| lhs.path.cmp(&rhs.path));
    let estimate: f64 =
        subregions.iter().map(|subregion| subregion.compute_volume() * subregion.violating_fraction).sum();
    ViolatingVolume {
        estimate,
        low: (lower_bound.modeled_volume - lower_bound.max_missed_volume).min(estimate),
        high: (upper_bound.modeled_volume + upper_bound.max_missed_volume).max(estimate),
        confidence: options.confidence,
        subregions,
    }
}

/// Returns the fraction of `posteriors` whose mean plus `z_score` standard deviations is negative, or `None` if
/// there are none.
fn compute_negative_fraction(posteriors: &[Normal], z_score: f64) -> Option<f64> {
    let negative_count = posteriors
        .iter()
        .filter(|posterior| posterior.mean + z_score * posterior.standard_deviation < 0.0)
        .count();
    (!posteriors.is_empty()).then(|| negative_count as f64 / posteriors.len() as f64)
}

fn describe_leaf(leaf: &PartitionLeaf, split_decisions: &[usize], space: &Space) -> Subregion {
    Subregion {
        class: leaf.class,
        path: leaf.path.iter().map(|&is_upper| if is_upper { '1' } else { '0' }).collect(),
        ranges: split_decisions.iter().map(|&index| describe_range(leaf, index, space)).collect(),
        sample_count: leaf.samples.len(),
        violating_fraction: leaf.violating_fraction,
    }
}

/// Returns the name of a decision, and its bounds in `leaf` in physical units.
fn describe_range(leaf: &PartitionLeaf, decision_index: usize, space: &Space) -> (String, [f64; 2]) {
    let (signal_index, block) = (space.iter_decision_blocks().enumerate())
        .find(|(_, block)| block.contains(&decision_index))
        .expect("every decision belongs to a signal");
    let (signal_name, _) = space.iter_ranges().nth(signal_index).expect("every signal has a range");
    let name = match block.len() {
        1 => signal_name.clone(),
        _ => format!("{signal_name}[{}]", decision_index - block.start + 1),
    };
    let domain = space.get_domain(signal_index);
    let low = leaf.region.low[decision_index];
    let high = leaf.region.high[decision_index];
    // A level whose interval starts at the upper face belongs to the adjacent subregion.
    let high = if domain.levels.is_some() { high.next_down() } else { high };
    (name, [domain.decode_decision(low), domain.decode_decision(high)])
}
