//! Standardisation of a signal, so that no search depends on its physical unit.

use falsum_core::statistics::{QuantileMethod, compute_median};

/// A series that is this many times wider than the median one has diverged.
const MAX_RELATIVE_WIDTH: f64 = 1e3;
/// Wider series do not count towards the median width, whose multiples must not overflow.
const MAX_WIDTH: f64 = 1e300;
/// The lower limit of the variance, relative to the square of the median width.
const MIN_RELATIVE_VARIANCE: f64 = 1e-12;

/// The affine map between a signal's physical and standardised values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Standardizer {
    /// The physical value that maps to 0.
    pub center: f64,
    /// The physical distance that maps to 1.
    pub spread: f64,
    /// A value that is further than this from `center` belongs to a trace that has diverged.
    pub max_deviation: f64,
}

impl Standardizer {
    /// Takes the mean and standard deviation of all `series` except those that have diverged.
    pub fn from_series<'a>(series: impl Iterator<Item = &'a [f64]>) -> Self {
        Self::from_nonempty_series(&series.filter(|values| !values.is_empty()).collect::<Vec<_>>())
    }

    fn from_nonempty_series(series: &[&[f64]]) -> Self {
        let first_values = series.iter().map(|values| values[0]).filter(|value| value.is_finite());
        let origin = compute_median(first_values, QuantileMethod::Lower).unwrap_or(0.0);
        let widths: Vec<f64> = series.iter().map(|values| compute_width(values, origin)).collect();
        let usable_widths = widths.iter().copied().filter(|&width| width > 0.0 && width < MAX_WIDTH);
        let Some(median_width) = compute_median(usable_widths, QuantileMethod::Lower) else {
            let spread = if origin == 0.0 { 1.0 } else { origin.abs() };
            return Self { center: origin, spread, max_deviation: MAX_RELATIVE_WIDTH * spread };
        };
        let mut count = 0.0;
        let mut sum = 0.0;
        let mut sum_of_squares = 0.0;
        for (values, width) in series.iter().zip(widths) {
            if width > MAX_RELATIVE_WIDTH * median_width {
                continue;
            }
            for value in *values {
                let relative_value = (value - origin) / median_width;
                count += 1.0;
                sum += relative_value;
                sum_of_squares += relative_value * relative_value;
            }
        }
        let mean = sum / count;
        let variance = (sum_of_squares / count - mean * mean).max(MIN_RELATIVE_VARIANCE);
        Self {
            center: origin + median_width * mean,
            spread: median_width * variance.sqrt(),
            max_deviation: 2.0 * MAX_RELATIVE_WIDTH * median_width,
        }
    }

    /// Whether `value` is within `max_deviation` of `center`.
    pub fn contains(self, value: f64) -> bool {
        (value - self.center).abs() <= self.max_deviation
    }

    /// Whether an `f32` in the signal's physical unit resolves a thousandth of `spread`.
    pub fn fits_single_precision(self) -> bool {
        self.center.abs() * f64::from(f32::EPSILON) < 1e-3 * self.spread
    }

    /// Converts a standardised value to the physical unit.
    pub fn to_physical(self, standardized_value: f32) -> f64 {
        self.center + self.spread * f64::from(standardized_value)
    }

    /// Standardises a physical `value`, after clamping it to `max_deviation`.
    pub fn to_standardized(self, value: f64) -> f32 {
        ((value - self.center).clamp(-self.max_deviation, self.max_deviation) / self.spread) as f32
    }
}

/// Returns the largest distance of `values` from `origin`, which is infinite if any value is NaN.
fn compute_width(values: &[f64], origin: f64) -> f64 {
    values
        .iter()
        .map(|value| if value.is_nan() { f64::INFINITY } else { (value - origin).abs() })
        .fold(0.0, f64::max)
}
