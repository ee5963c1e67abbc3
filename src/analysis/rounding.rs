//! Rounding to decimal grids.

/// The multiple of `digit * 10^exponent` that is nearest to `value`, as that decimal number would be parsed. It is
/// `value` itself if the calculation overflows.
pub(super) fn round_to_decimal(value: f64, digit: f64, exponent: i32) -> f64 {
    let significand = (value / (digit * 10f64.powi(exponent))).round() * digit;
    let scale = 10f64.powi(exponent.abs());
    // Adding 0 turns -0 into 0.
    let rounded = 0.0 + if exponent < 0 { significand / scale } else { significand * scale };
    if rounded.is_finite() { rounded } else { value }
}
