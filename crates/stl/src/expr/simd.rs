//! A SIMD vector that holds one value for each of many candidates.

use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub};

use super::number::Numeric;

/// The number of candidates that a surrogate and the monitor evaluate at once.
pub const LANE_COUNT: usize = 16;

/// Runs `kernel`, compiled for the best instruction set of this processor.
///
/// Only code that is inlined into `kernel` benefits, so mark it and its callees `#[inline(always)]`.
#[inline(always)]
pub fn dispatch_simd<R>(kernel: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(kernel)
}

/// One value for each candidate. Single precision is sufficient for a surrogate, and twice as fast.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(64))]
pub struct F32x16(pub [f32; LANE_COUNT]);

/// Without this, LLVM vectorises the loop around a lane-wise operation, with gathers, and not the operation itself,
/// which is several times slower. It does not vectorise a loop that contains inline assembly.
#[inline(always)]
fn prevent_outer_loop_vectorization() {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    // SAFETY: the assembly is empty.
    unsafe {
        std::arch::asm!("", options(nomem, nostack, preserves_flags));
    }
}

impl F32x16 {
    /// 0 in every lane.
    pub const ZERO: Self = Self::from_scalar(0.0);

    /// `value` in every lane.
    #[inline(always)]
    pub const fn from_scalar(value: f32) -> Self {
        Self([value; LANE_COUNT])
    }

    /// Applies `function` to each lane.
    #[inline(always)]
    pub fn map_lanes(mut self, function: impl Fn(f32) -> f32) -> Self {
        for lane in &mut self.0 {
            *lane = function(*lane);
        }
        prevent_outer_loop_vectorization();
        self
    }

    /// Applies `function` to each lane and the same lane of `other`.
    #[inline(always)]
    pub fn zip_lanes(mut self, other: Self, function: impl Fn(f32, f32) -> f32) -> Self {
        for lane_index in 0..LANE_COUNT {
            self.0[lane_index] = function(self.0[lane_index], other.0[lane_index]);
        }
        prevent_outer_loop_vectorization();
        self
    }

    /// Adds `vector * factor`, as a fused multiply-add if the processor has one.
    #[inline(always)]
    pub fn add_product(&mut self, vector: Self, factor: f32) {
        *self = self.zip_lanes(vector, |sum, value| sum.algebraic_add(value.algebraic_mul(factor)));
    }

    /// The minimum in each lane; that of `other` if either is NaN.
    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        self.zip_lanes(other, |left, right| if left < right { left } else { right })
    }

    /// The maximum in each lane; that of `other` if either is NaN.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.zip_lanes(other, |left, right| if left > right { left } else { right })
    }
}

impl Numeric for F32x16 {
    #[inline(always)]
    fn splat(value: f64) -> Self {
        Self::from_scalar(value as f32)
    }

    #[inline(always)]
    fn abs(self) -> Self {
        self.map_lanes(f32::abs)
    }

    #[inline(always)]
    fn map(self, function: impl Fn(f64) -> f64) -> Self {
        self.map_lanes(|value| function(value.into()) as f32)
    }

    #[inline(always)]
    fn zip(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        self.zip_lanes(other, |left, right| function(left.into(), right.into()) as f32)
    }
}

/// Implements each operator with a vector, and with a scalar, as its right operand.
macro_rules! implement_operators {
    ($($operator_trait:ident $method:ident $operator:tt),*) => {$(
        impl $operator_trait for F32x16 {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip_lanes(other, |left, right| left $operator right)
            }
        }

        impl $operator_trait<f32> for F32x16 {
            type Output = Self;
            #[inline(always)]
            fn $method(self, scalar: f32) -> Self {
                self.map_lanes(|value| value $operator scalar)
            }
        }
    )*};
}

implement_operators!(Add add +, Sub sub -, Mul mul *, Div div /);

impl Neg for F32x16 {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        self.map_lanes(|value| -value)
    }
}

impl AddAssign for F32x16 {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}
