//! A series of a plot, downsampled after Jugel et al., "M4: a visualization-oriented time series data aggregation",
//! PVLDB 7(10), 2014.

use serde::Serialize;

/// The number of buckets of a series at full resolution, about one for each pixel.
pub const MAX_BUCKETS: usize = 600;

/// A rounded value has this many digits after its first, plus the leading digits that all values share.
const MIN_DECIMALS: usize = 5;
const MAX_SHARED_DIGITS: usize = 11;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LineStyle {
    Solid,
    Dashed,
    Dots,
    Steps,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Series {
    name: String,
    style: LineStyle,
    x: Vec<f64>,
    /// A value that is not finite becomes `null`, which is drawn as a gap.
    y: Vec<f64>,
    /// Whether the signal takes other values between these samples.
    is_downsampled: bool,
}

impl Series {
    /// The samples, rounded and downsampled to about two in each of `bucket_count` equal intervals of `x`.
    pub fn new(name: &str, style: LineStyle, x: &[f64], y: &[f64], bucket_count: usize) -> Self {
        let mut series = Self::with_exact_values(name, style, x, y, bucket_count);
        round_values(&mut series.x);
        round_values(&mut series.y);
        series
    }

    /// Like [`Series::new`], but without rounding.
    pub fn with_exact_values(
        name: &str,
        style: LineStyle,
        x: &[f64],
        y: &[f64],
        bucket_count: usize,
    ) -> Self {
        let indices = select_samples(x, y, bucket_count, style != LineStyle::Dots);
        let is_downsampled = indices
            .array_windows()
            .any(|&[start, end]| y[start..end].iter().any(|value| value.to_bits() != y[start].to_bits()));
        Self {
            name: name.into(),
            style,
            x: indices.iter().map(|&index| x[index]).collect(),
            y: indices.iter().map(|&index| y[index]).collect(),
            is_downsampled,
        }
    }
}

/// The indices of the first and last sample, and of the minimum and maximum in each bucket. If the series
/// `is_connected`, a constant interval needs only its ends, so a signal with few jumps is kept exactly.
fn select_samples(x: &[f64], y: &[f64], bucket_count: usize, is_connected: bool) -> Vec<usize> {
    let last_index = x.len().saturating_sub(1);
    let are_equal = |lhs: usize, rhs: usize| y[lhs] == y[rhs] || !y[lhs].is_finite() && !y[rhs].is_finite();
    let repeats_previous = |index: usize| is_connected && index > 0 && are_equal(index - 1, index);
    let repeats_next = |index: usize| is_connected && index < last_index && are_equal(index, index + 1);
    let candidates: Vec<usize> =
        (0..x.len()).filter(|&index| !(repeats_previous(index) && repeats_next(index))).collect();
    if candidates.len() <= 2 * bucket_count {
        return candidates;
    }

    let find_bucket =
        |index: usize| ((x[index] - x[0]) / (x[last_index] - x[0]) * bucket_count as f64) as usize;
    let compare_values = |lhs: &usize, rhs: &usize| y[*lhs].total_cmp(&y[*rhs]);
    let mut selected = vec![0, last_index];
    for bucket in candidates.chunk_by(|&lhs, &rhs| find_bucket(lhs) == find_bucket(rhs)) {
        let finite_indices = bucket.iter().copied().filter(|&index| y[index].is_finite());
        selected.extend(finite_indices.clone().min_by(compare_values));
        selected.extend(finite_indices.max_by(compare_values));
        // The ends of constant intervals that cross the bucket's boundaries, and the first gap.
        selected.extend(bucket.first().filter(|&&index| repeats_previous(index)));
        selected.extend(bucket.last().filter(|&&index| repeats_next(index)));
        selected.extend(bucket.iter().find(|&&index| !y[index].is_finite()));
    }
    selected.sort_unstable();
    selected.dedup();
    selected
}

/// Rounds to six significant digits, or to more if the range is small relative to the values. Integers and the
/// extremes stay exact.
fn round_values(values: &mut [f64]) {
    let finite_values = values.iter().copied().filter(|value| value.is_finite());
    let min = finite_values.clone().fold(f64::MAX, f64::min);
    let max = finite_values.fold(f64::MIN, f64::max);
    let shared_digit_count = (min.abs().max(max.abs()) / (max - min)).log10() as usize;
    let decimal_count = MIN_DECIMALS + shared_digit_count.min(MAX_SHARED_DIGITS);
    for value in values {
        if value.fract() != 0.0 && *value != min && *value != max {
            *value = format!("{value:.decimal_count$e}").parse().unwrap_or(*value);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn downsampling_keeps_the_extremes_of_each_bucket() {
        let x: Vec<f64> = (0..100_000).map(f64::from).collect();
        let mut y: Vec<f64> = x.iter().map(|x| 1e9 + (x * 0.37).sin()).collect();
        let spikes = [(41_234, 1e9 + 7.125), (77_777, 1e9 - 3.5), (900, 1e9 + 2.25)];
        for (index, value) in spikes {
            y[index] = value;
        }
        let series = Series::new("y", LineStyle::Solid, &x, &y, 100);
        assert!(series.x.len() <= 204);
        for (index, value) in spikes {
            assert!(series.x.iter().zip(&series.y).any(|point| point == (&x[index], &value)));
        }
    }

    #[test]
    fn downsampling_keeps_both_samples_of_each_jump() {
        let x: Vec<f64> = (0..10_000).map(f64::from).collect();
        let y: Vec<f64> = x.iter().map(|x| (x / 4321.0).floor()).collect();
        let series = Series::new("y", LineStyle::Solid, &x, &y, 10);
        assert_eq!(series.x, [0.0, 4320.0, 4321.0, 8641.0, 8642.0, 9999.0]);
    }
}
