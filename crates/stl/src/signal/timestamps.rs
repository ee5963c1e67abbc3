//! Comparing timestamps that have rounding errors.

/// The tolerance is at most this fraction of the distance between the two timestamps.
const DISTANCE_TOLERANCE: f64 = 1e-7;

/// It is also at most this fraction of the mean step.
const STEP_TOLERANCE: f64 = 1e-3;

/// The rounding error allowed between two of the timestamps `time` that should lie `distance` apart.
pub fn compute_time_tolerance(time: &[f64], distance: f64) -> f64 {
    compute_span_tolerance(time.len(), [time[0], time[time.len() - 1]], distance)
}

/// The same among `sample_count` timestamps, given only the first and the last.
#[inline]
pub fn compute_span_tolerance(sample_count: usize, [first, last]: [f64; 2], distance: f64) -> f64 {
    let mean_step = (last - first) / sample_count as f64;
    let representation_error = 2.0 * f64::EPSILON * first.abs().max(last.abs());
    (DISTANCE_TOLERANCE * distance).min(STEP_TOLERANCE * mean_step) + representation_error
}

/// The index of the sample whose value holds at `query_time`: the last at or before it, or else the first.
pub fn find_held_sample(time: &[f64], query_time: f64) -> usize {
    let max_timestamp = query_time + compute_time_tolerance(time, (query_time - time[0]).abs());
    time.partition_point(|&timestamp| timestamp <= max_timestamp).saturating_sub(1)
}
