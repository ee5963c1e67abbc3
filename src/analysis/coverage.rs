//! The part of each range that a run has simulated.

use std::ops;

use serde::Serialize;

use crate::signal::{Domain, Space};

/// The number of equal bins into which a range is divided.
const BIN_COUNT: usize = 10;

/// The bins that contain a feasible value are found by snapping the points of a grid with this many steps.
const PROBE_STEP_COUNT: usize = 10 * BIN_COUNT;

/// The coverage of one input or parameter.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Coverage {
    /// The name of the input or parameter.
    pub name: String,
    /// Its declared range.
    pub range: [f64; 2],
    /// The minimum and the maximum simulated value.
    #[serde(rename = "tried")]
    pub simulated_range: [f64; 2],
    /// The number of tenths of the range that contain a feasible value, summed over its decisions.
    #[serde(rename = "cells")]
    pub feasible_bin_count: usize,
    /// The number of those that contain a simulated value.
    #[serde(rename = "visited")]
    pub visited_bin_count: usize,
}

/// The coverage of each searched input and parameter by the decision vectors `points`; empty if there are none.
pub fn compute_coverage(space: &Space, points: &[&[f64]]) -> Vec<Coverage> {
    let signals = space.iter_ranges().zip(space.iter_decision_blocks()).enumerate();
    signals
        .filter(|(signal_index, ((_, range), _))| !range.is_point() && !space.is_fixed(*signal_index))
        .filter_map(|(signal_index, ((name, _), block))| {
            compute_signal_coverage(name, space.get_domain(signal_index), block, points)
        })
        .collect()
}

fn compute_signal_coverage(
    name: &str,
    domain: Domain,
    block: ops::Range<usize>,
    points: &[&[f64]],
) -> Option<Coverage> {
    let decisions = points.iter().flat_map(|point| &point[block.clone()]).copied();
    let min_decision = decisions.clone().reduce(f64::min)?;
    let max_decision = decisions.reduce(f64::max)?;
    let probes =
        (0..=PROBE_STEP_COUNT).map(|step| domain.snap_decision(step as f64 / PROBE_STEP_COUNT as f64));
    let visited_bin_counts = block.clone().map(|index| count_bins(points.iter().map(|point| point[index])));
    Some(Coverage {
        name: name.into(),
        range: [domain.range.low, domain.range.high],
        simulated_range: [domain.decode_decision(min_decision), domain.decode_decision(max_decision)],
        feasible_bin_count: count_bins(probes) * block.len(),
        visited_bin_count: visited_bin_counts.sum(),
    })
}

/// The number of bins that contain one of the `decisions`.
fn count_bins(decisions: impl Iterator<Item = f64>) -> usize {
    let bin_indices = decisions.map(|decision| ((decision * BIN_COUNT as f64) as usize).min(BIN_COUNT - 1));
    bin_indices.fold(0u16, |mask, bin_index| mask | 1 << bin_index).count_ones() as usize
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::problem::Problem;

    #[test]
    fn coverage_counts_only_feasible_bins() {
        let text = "system = { horizon = 4, step = 1, outputs = ['y'] }\n\
                    inputs.u = { range = [0, 100], segments = 4 }\n\
                    parameters = { m.range = [1000, 2000], k.values = [1, 2, 4], constant.range = [3, 3] }";
        let space = Problem::parse("p", text, Path::new(".")).unwrap().space;
        let signals = compute_coverage(
            &space,
            &[&[0.0, 0.0, 0.5, 0.5, 0.25, 0.0, 0.5], &[0.05, 0.1, 0.5, 0.75, 1.0, 1.0, 0.5]],
        );
        let actual: Vec<_> = signals
            .iter()
            .map(|signal| {
                (&*signal.name, signal.simulated_range, signal.visited_bin_count, signal.feasible_bin_count)
            })
            .collect();
        assert_eq!(
            actual,
            [("u", [0.0, 75.0], 6, 40), ("m", [1250.0, 2000.0], 2, 10), ("k", [1.0, 4.0], 2, 3)]
        );
    }
}
