//! The lattice of the online monitor: all that an evaluation needs in one value, so that one pass suffices.

use crate::stl::evaluation::{Evaluation, Verdict};
use crate::stl::formula::Relation;
use crate::stl::lattice::Lattice;

/// Bounds of robustness, each encoded as an integer rank with the same order: the bits of its magnitude, inverted
/// if the verdict is false. So there is a true and a false zero, and minima and maxima preserve the exact verdict.
#[derive(Clone, Copy, PartialEq)]
pub struct RankedBounds {
    lower: i64,
    upper: i64,
    /// The upper bound if every undefined literal is false.
    upper_if_undefined_is_false: i64,
}

const TRUE_RANK: i64 = f64::INFINITY.to_bits() as i64;
const FALSE_RANK: i64 = !TRUE_RANK;

impl RankedBounds {
    /// The value of whatever follows the stream.
    pub const UNKNOWN: Self = Self { lower: FALSE_RANK, ..Self::from_rank(TRUE_RANK) };

    const fn from_rank(rank: i64) -> Self {
        Self { lower: rank, upper: rank, upper_if_undefined_is_false: rank }
    }

    #[inline]
    pub fn from_literal(relation: Relation, negated: bool, margin: f64) -> Self {
        if margin.is_nan() {
            return Self { upper_if_undefined_is_false: FALSE_RANK, ..Self::UNKNOWN };
        }
        let magnitude = relation.compute_robustness(margin).abs().to_bits() as i64;
        let is_false = (relation.compute_truth(margin) > 0.0) == negated;
        Self::from_rank(magnitude ^ -i64::from(is_false))
    }

    #[inline]
    pub fn to_evaluation(self) -> Evaluation {
        let decode_rank = |rank: i64| f64::from_bits((rank ^ (rank >> 63) & i64::MAX) as u64);
        let verdict = Verdict::from_bounds(self.upper >= 0, self.lower >= 0);
        Evaluation { verdict, lower: decode_rank(self.lower), upper: decode_rank(self.upper) }
    }

    /// Whether the verdict depends on an undefined literal.
    pub fn is_undefined(self) -> bool {
        self.upper >= 0 && self.upper_if_undefined_is_false < 0
    }

    #[inline]
    fn zip_with(self, other: Self, select: impl Fn(i64, i64) -> i64) -> Self {
        Self {
            lower: select(self.lower, other.lower),
            upper: select(self.upper, other.upper),
            upper_if_undefined_is_false: select(
                self.upper_if_undefined_is_false,
                other.upper_if_undefined_is_false,
            ),
        }
    }
}

impl Lattice for RankedBounds {
    const TOP: Self = Self::from_rank(TRUE_RANK);
    const BOTTOM: Self = Self::from_rank(FALSE_RANK);

    #[inline]
    fn meet(self, other: Self) -> Self {
        self.zip_with(other, i64::min)
    }

    #[inline]
    fn join(self, other: Self) -> Self {
        self.zip_with(other, i64::max)
    }
}
