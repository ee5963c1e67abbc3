//! The value types that a plan is evaluated over.

use crate::expr::F32x16;

/// A bounded lattice of robustness values.
///
/// [`Plan::evaluate`](super::Plan::evaluate) asks its caller for the value of each literal, and combines those
/// values with `meet` and `join` alone. So a type can carry more than a number, as [`Witness`] does, or many
/// numbers at once.
///
/// ```
/// use falsum_stl::stl::Lattice;
///
/// assert_eq!(2.0.meet(3.0).join(f64::BOTTOM), 2.0);
/// ```
pub trait Lattice: Copy {
    /// The identity of `meet`: the value of `true`.
    const TOP: Self;
    /// The identity of `join`: the value of `false`.
    const BOTTOM: Self;

    /// The minimum: the value of a conjunction.
    fn meet(self, other: Self) -> Self;

    /// The maximum: the value of a disjunction.
    fn join(self, other: Self) -> Self;

    /// Returns an equal value, to overwrite one of the values that `self` was selected from. LLVM would compile
    /// that to a masked store, which is slow on AMD processors. Adding zero prevents it.
    #[inline(always)]
    fn prevent_masked_store(self) -> Self {
        self
    }
}

/// The minimum of `first` and `second` if `is_min`, and otherwise the maximum.
#[inline(always)]
pub(super) fn select_extreme<V: Lattice>(is_min: bool, first: V, second: V) -> V {
    if is_min { first.meet(second) } else { first.join(second) }
}

/// The identity of [`select_extreme`].
#[inline(always)]
pub(super) fn get_identity<V: Lattice>(is_min: bool) -> V {
    if is_min { V::TOP } else { V::BOTTOM }
}

impl Lattice for f64 {
    const TOP: Self = f64::INFINITY;
    const BOTTOM: Self = f64::NEG_INFINITY;

    #[inline(always)]
    fn meet(self, other: Self) -> Self {
        if self < other { self } else { other }
    }

    #[inline(always)]
    fn join(self, other: Self) -> Self {
        if self > other { self } else { other }
    }

    #[inline(always)]
    fn prevent_masked_store(self) -> Self {
        self + 0.0
    }
}

impl Lattice for F32x16 {
    const TOP: Self = F32x16::from_scalar(f32::INFINITY);
    const BOTTOM: Self = F32x16::from_scalar(f32::NEG_INFINITY);

    #[inline(always)]
    fn meet(self, other: Self) -> Self {
        self.min(other)
    }

    #[inline(always)]
    fn join(self, other: Self) -> Self {
        self.max(other)
    }

    #[inline(always)]
    fn prevent_masked_store(self) -> Self {
        self + 0.0
    }
}

/// A robustness value with its origin. Of two equal values, `meet` and `join` keep the first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Witness {
    /// The robustness value.
    pub robustness: f64,
    /// The predicate index and sample index that determine it; `None` for a constant or an unknown value.
    pub source: Option<(usize, usize)>,
}

impl Lattice for Witness {
    const TOP: Self = Self { robustness: f64::TOP, source: None };
    const BOTTOM: Self = Self { robustness: f64::BOTTOM, source: None };

    #[inline]
    fn meet(self, other: Self) -> Self {
        if self.robustness <= other.robustness { self } else { other }
    }

    #[inline]
    fn join(self, other: Self) -> Self {
        if self.robustness >= other.robustness { self } else { other }
    }
}
