//! The arithmetic operators and their functions.

use super::number::Numeric;

/// An operator or function with one operand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UnaryOperator {
    /// `-x`.
    Negate,
    /// `abs(x)`.
    Abs,
    /// `sqrt(x)`.
    Sqrt,
    /// `exp(x)`.
    Exp,
    /// The natural logarithm.
    Log,
    /// The sine of an angle in radians.
    Sin,
    /// The cosine of an angle in radians.
    Cos,
}

/// An operator or function with two operands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BinaryOperator {
    /// `x + y`.
    Add,
    /// `x - y`.
    Subtract,
    /// `x * y`.
    Multiply,
    /// `x / y`.
    Divide,
    /// `x ^ y`.
    Power,
    /// The minimum, which unlike `f64::min` is NaN if either operand is.
    Min,
    /// The maximum, which unlike `f64::max` is NaN if either operand is.
    Max,
}

/// Matches `$operator`, and expands `$body` in each arm with `$function` bound to that arm's closure.
macro_rules! specialize {
    ($operator:expr, $function:ident => $body:expr, { $($pattern:path => $closure:expr,)* }) => {
        match $operator { $($pattern => { let $function = $closure; $body })* }
    };
}

/// Expands `$body` once for each unary operator on the type `N`, so that a loop in it has no branch and vectorises.
macro_rules! specialize_unary {
    ($operator:expr, $function:ident => $body:expr) => {
        specialize!($operator, $function => $body, {
            UnaryOperator::Negate => |x: N| -x,
            UnaryOperator::Abs => |x: N| x.abs(),
            UnaryOperator::Sqrt => |x: N| x.map(f64::sqrt),
            UnaryOperator::Exp => |x: N| x.map(f64::exp),
            UnaryOperator::Log => |x: N| x.map(f64::ln),
            UnaryOperator::Sin => |x: N| x.map(f64::sin),
            UnaryOperator::Cos => |x: N| x.map(f64::cos),
        })
    };
}

/// The same for the binary operators.
macro_rules! specialize_binary {
    ($operator:expr, $function:ident => $body:expr) => {
        specialize!($operator, $function => $body, {
            BinaryOperator::Add => |x: N, y: N| x + y,
            BinaryOperator::Subtract => |x: N, y: N| x - y,
            BinaryOperator::Multiply => |x: N, y: N| x * y,
            BinaryOperator::Divide => |x: N, y: N| x / y,
            BinaryOperator::Power => |x: N, y: N| x.zip(y, f64::powf),
            BinaryOperator::Min => |x: N, y: N| x.zip(y, |x, y| if x < y || x.is_nan() { x } else { y }),
            BinaryOperator::Max => |x: N, y: N| x.zip(y, |x, y| if x > y || x.is_nan() { x } else { y }),
        })
    };
}

impl UnaryOperator {
    /// The operator's result for `operand`.
    pub fn apply<N: Numeric>(self, operand: N) -> N {
        specialize_unary!(self, function => function(operand))
    }

    /// Replaces each of `values` by the operator's result.
    #[inline(always)]
    pub(super) fn apply_in_place<N: Numeric>(self, values: &mut [N]) {
        specialize_unary!(self, function => for value in values { *value = function(*value) });
    }
}

impl BinaryOperator {
    /// The operator's result for `left` and `right`.
    pub fn apply<N: Numeric>(self, left: N, right: N) -> N {
        specialize_binary!(self, function => function(left, right))
    }

    /// Applies the operator element by element, and stores the results in `left`.
    #[inline(always)]
    pub(super) fn apply_to_columns<N: Numeric>(self, left: &mut [N], right: &[N]) {
        specialize_binary!(self, function => for (x, y) in left.iter_mut().zip(right) { *x = function(*x, *y) });
    }

    /// Applies the operator to each of `left` and the one `right`, and stores the results in `left`.
    #[inline(always)]
    pub(super) fn apply_with_right_scalar<N: Numeric>(self, left: &mut [N], right: N) {
        specialize_binary!(self, function => for x in left { *x = function(*x, right) });
    }

    /// Applies the operator to the one `left` and each of `right`, and stores the results in `right`.
    #[inline(always)]
    pub(super) fn apply_with_left_scalar<N: Numeric>(self, left: N, right: &mut [N]) {
        specialize_binary!(self, function => for y in right { *y = function(left, *y) });
    }
}
