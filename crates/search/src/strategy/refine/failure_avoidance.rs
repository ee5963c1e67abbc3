//! Keeps the search away from failed simulations, and from candidates that are still being simulated.

use std::ops::Range;

use rand::RngExt;

use crate::solve::{ExclusionZone, Region};
use crate::surrogate::{ActiveVariables, Rng};
use falsum_core::history::{History, Sample};

/// Only this many of the newest failures get an exclusion zone.
const MAX_EXCLUDED_FAILURES: usize = 16;
/// The bisection between successes and failures stops at this fraction of a range.
const MIN_BISECTION_GAP: f64 = 0.03;
/// After this many consecutive failures, which is before the engine gives up, the search contracts around the
/// last success.
const MIN_FAILURES_FOR_RETREAT: usize = 6;
/// The factor on the radius of a contracting region, for each further failure.
const CONTRACTION_FACTOR: f64 = 0.7;
/// The limits on the number of contractions around the centre of the cube, and around the last success.
const MAX_INITIAL_CONTRACTIONS: usize = 4;
const MAX_RETREAT_CONTRACTIONS: usize = 10;

/// Returns the unit cube or, with a probability that grows with the number of failures, a part of it in which
/// simulations are likely to succeed.
pub(super) fn sample_safe_region(history: &History, rng: &mut Rng) -> Region {
    let samples = &history.samples;
    let dimension = history.task.space.dimension();
    let failure_count = samples.iter().filter(|sample| sample.is_failed).count();
    if failure_count > 0 && failure_count == samples.len() {
        return contract_region(&vec![0.5; dimension], failure_count.min(MAX_INITIAL_CONTRACTIONS));
    }
    let consecutive_failure_count = samples.iter().rev().take_while(|sample| sample.is_failed).count();
    if let Some(excess) = consecutive_failure_count.checked_sub(MIN_FAILURES_FOR_RETREAT) {
        let last_success = &samples[samples.len() - 1 - consecutive_failure_count];
        return contract_region(&last_success.decisions, excess.min(MAX_RETREAT_CONTRACTIONS));
    }
    let mut region = Region::unit_cube(dimension);
    if failure_count > 0 && !rng.random_bool((1.0 + failure_count as f64).powi(-2)) {
        for block in history.task.space.iter_decision_blocks() {
            restrict_block(&mut region, block, samples, consecutive_failure_count == 0);
        }
    }
    region
}

fn contract_region(center: &[f64], contraction_count: usize) -> Region {
    Region::from_center(center, 0.5 * CONTRACTION_FACTOR.powi(contraction_count as i32))
}

/// Where a failure took the input `block` beyond every success, bounds it by the successes or, if
/// `may_expand`, halfway to the nearest such failure.
fn restrict_block(region: &mut Region, block: Range<usize>, samples: &[Sample], may_expand: bool) {
    let compute_min = |sample: &Sample| sample.decisions[block.clone()].iter().copied().fold(1.0, f64::min);
    let compute_max = |sample: &Sample| sample.decisions[block.clone()].iter().copied().fold(0.0, f64::max);
    let bisect_gap = |success: f64, failure: f64| {
        let gap = failure - success;
        success + if may_expand && gap.abs() > MIN_BISECTION_GAP { gap / 2.0 } else { 0.0 }
    };
    let successes = samples.iter().filter(|sample| !sample.is_failed);
    let failures = samples.iter().filter(|sample| sample.is_failed);
    let min_success = successes.clone().map(compute_min).fold(1.0, f64::min);
    if let Some(failure) = failures.clone().map(compute_min).filter(|&min| min < min_success).reduce(f64::max)
    {
        region.low[block.clone()].fill(bisect_gap(min_success, failure));
    }
    let max_success = successes.map(compute_max).fold(0.0, f64::max);
    if let Some(failure) = failures.map(compute_max).filter(|&max| max > max_success).reduce(f64::min) {
        region.high[block.clone()].fill(bisect_gap(max_success, failure));
    }
}

/// Returns a zone around each recent failure and each `pending` candidate, which extends halfway to the
/// nearest success.
pub(super) fn build_exclusion_zones<'a>(
    history: &'a History,
    pending: &'a [Vec<f64>],
    active_variables: &ActiveVariables,
) -> Vec<ExclusionZone<'a>> {
    let build_zone = |center: &'a Vec<f64>| {
        let min_squared_distance = history
            .samples
            .iter()
            .filter(|sample| !sample.is_failed)
            .map(|sample| active_variables.compute_squared_distance(center, &sample.decisions))
            .fold(f64::INFINITY, f64::min);
        ExclusionZone { center, squared_radius: min_squared_distance / 4.0 }
    };
    let failures = history.samples.iter().rev().filter(|sample| sample.is_failed).take(MAX_EXCLUDED_FAILURES);
    failures.map(|sample| &sample.decisions).chain(pending).map(build_zone).collect()
}
