//! Numerical routines that the intervals share.

use statrs::distribution::{ContinuousCDF, Normal};

/// The value that the magnitude of a standard normal variate exceeds with probability `alpha`.
pub(super) fn compute_critical_value(alpha: f64) -> f64 {
    -Normal::standard().inverse_cdf(alpha / 2.0)
}

/// The boundary between `inside` and `outside`, after `step_count` bisections and rounded towards `outside`.
pub(super) fn bisect_boundary(
    mut inside: f64,
    mut outside: f64,
    step_count: usize,
    is_outside: impl Fn(f64) -> bool,
) -> f64 {
    for _ in 0..step_count {
        let middle = inside.midpoint(outside);
        if is_outside(middle) {
            outside = middle;
        } else {
            inside = middle;
        }
    }
    outside
}
