//! Arithmetic expressions over numbered variables.
//!
//! An expression can be evaluated at one point or on columns of samples, or interpreted in any other [`Algebra`].

mod affine;
mod columns;
mod expression;
mod number;
mod operator;
mod piecewise;
mod point;
mod simd;

pub use self::affine::Affine;
pub use self::expression::{Algebra, Expr, PostfixTerm};
pub use self::number::Numeric;
pub use self::operator::{BinaryOperator, UnaryOperator};
pub use self::piecewise::{MAX_PIECES, PiecewiseAffine};
pub use self::simd::{F32x16, LANE_COUNT, dispatch_simd};
