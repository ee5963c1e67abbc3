//! Matches each sample of one trace with its nearest neighbour in a sliding window of another.

use indexmap::IndexMap;

use super::sample_tree::{NearestSample, SampleTree};
use crate::signal::{Trace, compute_time_tolerance, find_held_sample};

/// For each sample of `source`, the nearest among the samples of `target` within `tau` seconds and the one that is
/// held at that time. If `target` is truncated, a sample whose neighbour may lie after its end has the distance 0.
///
/// # Panics
///
/// If either trace lacks a signal that `scales` names.
pub fn find_nearest_samples(
    source: &Trace,
    target: &Trace,
    scales: &IndexMap<String, f64>,
    tau: f64,
) -> Vec<NearestSample> {
    let target_time = target.time();
    let tree =
        SampleTree::new(target_time, collect_rows(target, scales), scales.values().copied().collect(), tau);
    let tolerance = compute_time_tolerance(target_time, tau);
    let radius = tau + tolerance;
    let source_rows = collect_rows(source, scales);
    let mut window = 0..0;
    let mut previous_index = 0;
    let mut neighbours = Vec::with_capacity(source.time().len());
    for (&time, row) in source.time().iter().zip(source_rows.chunks(scales.len())) {
        if target.is_truncated() && time + tau > target.end_time() + tolerance {
            neighbours.push(NearestSample { distance: 0.0, sample_index: target_time.len() - 1 });
            continue;
        }
        window.start +=
            target_time[window.start..].iter().take_while(|&&other| other < time - radius).count();
        window.end += target_time[window.end..].iter().take_while(|&&other| other <= time + radius).count();
        if target_time.get(window.start).is_none_or(|&other| other > time) {
            window.start = window.start.min(find_held_sample(target_time, time));
            window.end = window.end.max(window.start + 1);
        }
        // The successor of the previous neighbour is often the nearest, and then prunes most of the tree.
        let initial_index = (previous_index + 1).clamp(window.start, window.end - 1);
        let neighbour = tree.find_nearest(row, &window, initial_index);
        previous_index = neighbour.sample_index;
        neighbours.push(neighbour);
    }
    neighbours
}

/// The signals that `scales` names, in row-major order.
fn collect_rows(trace: &Trace, scales: &IndexMap<String, f64>) -> Vec<f64> {
    let columns: Vec<&[f64]> = scales.keys().map(|name| &trace.columns()[name][..]).collect();
    (0..trace.time().len()).flat_map(|index| columns.iter().map(move |column| column[index])).collect()
}
