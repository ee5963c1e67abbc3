//! The values on which expressions are evaluated.

use std::ops::{Add, Div, Mul, Neg, Sub};

/// A scalar, or a SIMD vector whose operations apply to each lane.
///
/// Generic code creates values with [`Self::splat`], and combines them with the arithmetic operators. Any other
/// function goes through [`Self::map`] or [`Self::zip`].
///
/// ```
/// use falsum_stl::expr::{F32x16, Numeric};
///
/// fn compute_norm<N: Numeric>(x: N, y: N) -> N {
///     (x * x + y * y).map(f64::sqrt)
/// }
///
/// assert_eq!(compute_norm(3.0, 4.0), 5.0);
/// assert_eq!(compute_norm(F32x16::splat(3.0), F32x16::splat(4.0)), F32x16::splat(5.0));
/// ```
pub trait Numeric:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + 'static
{
    /// `value` in every lane.
    fn splat(value: f64) -> Self;

    /// The absolute value of each lane.
    fn abs(self) -> Self;

    /// Applies `function` to each lane.
    fn map(self, function: impl Fn(f64) -> f64) -> Self;

    /// Applies `function` to each lane and the same lane of `other`.
    fn zip(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self;
}

impl Numeric for f64 {
    #[inline(always)]
    fn splat(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn abs(self) -> Self {
        self.abs()
    }

    #[inline(always)]
    fn map(self, function: impl Fn(f64) -> f64) -> Self {
        function(self)
    }

    #[inline(always)]
    fn zip(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        function(self, other)
    }
}
