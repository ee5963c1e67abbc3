//! Sample quantiles. See Hyndman and Fan, "Sample quantiles in statistical packages", The American
//! Statistician 50(4), 1996.

/// How the quantile at probability `p` is taken from `n` sorted values, which are indexed from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QuantileMethod {
    /// The value at index `floor(p * (n - 1))`. The median of an even count is the lower middle value.
    Lower,
    /// The value at index `min(floor(p * n), n - 1)`. The median of an even count is the upper middle value.
    Upper,
    /// Linear interpolation at index `p * (n - 1)`. The median of an even count is the mean of the two
    /// middle values.
    Linear,
}

/// Returns the quantile of `values` at `probability`, in linear time, or `None` if `values` is empty.
///
/// Values are ordered by [`f64::total_cmp`].
///
/// # Panics
///
/// If `probability` is not in [0, 1].
pub fn compute_quantile(
    values: impl IntoIterator<Item = f64>,
    probability: f64,
    method: QuantileMethod,
) -> Option<f64> {
    assert!((0.0..=1.0).contains(&probability), "`probability` must be in [0, 1], got {probability}");
    let mut values: Vec<f64> = values.into_iter().collect();
    let last_index = values.len().checked_sub(1)?;
    let position = probability * last_index as f64;
    let index = match method {
        QuantileMethod::Lower | QuantileMethod::Linear => position as usize,
        QuantileMethod::Upper => last_index.min((probability * values.len() as f64) as usize),
    };
    let (_, &mut value, larger_values) = values.select_nth_unstable_by(index, f64::total_cmp);
    let weight = position.fract();
    if method != QuantileMethod::Linear || weight == 0.0 {
        return Some(value);
    }
    let next_value = larger_values.iter().copied().min_by(f64::total_cmp)?;
    Some((1.0 - weight) * value + weight * next_value)
}

/// Returns the median of `values`, or `None` if `values` is empty.
pub fn compute_median(values: impl IntoIterator<Item = f64>, method: QuantileMethod) -> Option<f64> {
    compute_quantile(values, 0.5, method)
}

#[cfg(test)]
mod tests {
    use super::QuantileMethod::{Linear, Lower, Upper};
    use super::*;

    #[test]
    fn median_of_even_count_depends_on_method() {
        let values = [7.0, 1.0, 4.0, 2.0];
        assert_eq!(compute_median(values, Lower), Some(2.0));
        assert_eq!(compute_median(values, Upper), Some(4.0));
        assert_eq!(compute_median(values, Linear), Some(3.0));
    }

    #[test]
    fn quantile_of_permuted_indices_matches_closed_form() {
        for count in 1..=100_usize {
            // 101 is prime, so this is a permutation of `0..count`.
            let values = (0..count).map(|index| (index * 101 % count) as f64);
            for eighths in 0..=8 {
                let actual = |method| compute_quantile(values.clone(), eighths as f64 / 8.0, method).unwrap();
                assert_eq!(actual(Lower), ((count - 1) * eighths / 8) as f64);
                assert_eq!(actual(Upper), (count * eighths / 8).min(count - 1) as f64);
                assert_eq!(actual(Linear), ((count - 1) * eighths) as f64 / 8.0);
            }
        }
    }

    #[test]
    fn quantile_of_no_values_is_none() {
        for method in [Lower, Upper, Linear] {
            assert_eq!(compute_quantile([], 0.25, method), None);
        }
    }

    #[test]
    fn interpolation_next_to_infinity_is_not_nan() {
        assert_eq!(compute_median([1.0, 2.0, f64::INFINITY], Linear), Some(2.0));
        assert_eq!(compute_median([f64::INFINITY; 2], Linear), Some(f64::INFINITY));
    }

    #[test]
    #[should_panic(expected = "`probability` must be in [0, 1], got 1.5")]
    fn probability_above_one_panics() {
        compute_quantile([1.0], 1.5, Lower);
    }
}
