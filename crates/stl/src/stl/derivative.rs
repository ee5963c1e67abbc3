//! Bounds on an expression's derivative, by forward-mode differentiation in interval arithmetic.

use std::f64::consts::{FRAC_PI_2, TAU};

use crate::expr::{Algebra, BinaryOperator, UnaryOperator};
use crate::signal::Range;

pub(super) const UNBOUNDED_RANGE: Range = Range { low: f64::NEG_INFINITY, high: f64::INFINITY };

/// The range of an expression, and that of its derivative with respect to one variable.
#[derive(Clone, Copy)]
pub(super) struct DualRange {
    value: Range,
    pub derivative: Range,
}

impl DualRange {
    pub fn from_variable(value: Range, is_differentiated: bool) -> Self {
        Self { value, derivative: create_point(is_differentiated.into()) }
    }

    /// The chain rule, for an outer function with the ranges `value` and `derivative` on this argument.
    fn apply_chain_rule(self, value: Range, derivative: Range) -> Self {
        Self { value, derivative: multiply_ranges(self.derivative, derivative) }
    }

    fn negate(self) -> Self {
        self.apply_chain_rule(Range { low: -self.value.high, high: -self.value.low }, create_point(-1.0))
    }

    fn raise_to_power(self, exponent: f64) -> Self {
        let derivative = multiply_ranges(create_point(exponent), compute_power(self.value, exponent - 1.0));
        self.apply_chain_rule(compute_power(self.value, exponent), derivative)
    }
}

/// It holds the value of each variable.
pub(super) struct DerivativeAlgebra(pub Vec<DualRange>);

impl Algebra for DerivativeAlgebra {
    type Value = DualRange;

    fn constant(&mut self, value: f64) -> DualRange {
        DualRange { value: create_point(value), derivative: create_point(0.0) }
    }

    fn variable(&mut self, index: usize) -> DualRange {
        self.0[index]
    }

    fn unary(&mut self, operator: UnaryOperator, operand: DualRange) -> DualRange {
        let Range { low, high } = operand.value;
        let map_bounds = |function: fn(f64) -> f64| Range { low: function(low), high: function(high) };
        // Each derivative of the sine advances its argument by a quarter turn.
        let differentiate_sine =
            |order: f64| compute_sine(add_ranges(operand.value, create_point(order * FRAC_PI_2)));
        match operator {
            UnaryOperator::Abs if low >= 0.0 => operand,
            UnaryOperator::Abs if high > 0.0 => operand
                .apply_chain_rule(Range { low: 0.0, high: high.max(-low) }, Range { low: -1.0, high: 1.0 }),
            UnaryOperator::Negate | UnaryOperator::Abs => operand.negate(),
            UnaryOperator::Sqrt => {
                DualRange { value: map_bounds(|bound| bound.max(0.0).sqrt()), ..operand.raise_to_power(0.5) }
            }
            UnaryOperator::Exp => operand.apply_chain_rule(map_bounds(f64::exp), map_bounds(f64::exp)),
            UnaryOperator::Log if low < 0.0 => operand.apply_chain_rule(UNBOUNDED_RANGE, UNBOUNDED_RANGE),
            UnaryOperator::Log => {
                operand.apply_chain_rule(map_bounds(f64::ln), compute_power(operand.value, -1.0))
            }
            UnaryOperator::Sin => operand.apply_chain_rule(differentiate_sine(0.0), differentiate_sine(1.0)),
            UnaryOperator::Cos => operand.apply_chain_rule(differentiate_sine(1.0), differentiate_sine(2.0)),
        }
    }

    fn binary(&mut self, operator: BinaryOperator, left: DualRange, right: DualRange) -> DualRange {
        let select_operand = |select: fn(f64, f64) -> f64| DualRange {
            value: Range {
                low: select(left.value.low, right.value.low),
                high: select(left.value.high, right.value.high),
            },
            derivative: compute_hull(left.derivative, right.derivative),
        };
        match operator {
            BinaryOperator::Add => DualRange {
                value: add_ranges(left.value, right.value),
                derivative: add_ranges(left.derivative, right.derivative),
            },
            BinaryOperator::Subtract => self.binary(BinaryOperator::Add, left, right.negate()),
            BinaryOperator::Multiply => DualRange {
                value: multiply_ranges(left.value, right.value),
                derivative: add_ranges(
                    multiply_ranges(left.derivative, right.value),
                    multiply_ranges(left.value, right.derivative),
                ),
            },
            BinaryOperator::Divide => self.binary(BinaryOperator::Multiply, left, right.raise_to_power(-1.0)),
            BinaryOperator::Power if right.value.low == right.value.high => {
                left.raise_to_power(right.value.low)
            }
            BinaryOperator::Power => {
                let logarithm = self.unary(UnaryOperator::Log, left);
                let exponent = self.binary(BinaryOperator::Multiply, right, logarithm);
                let power = self.unary(UnaryOperator::Exp, exponent);
                if left.value.low < 0.0 { DualRange { value: UNBOUNDED_RANGE, ..power } } else { power }
            }
            BinaryOperator::Min => select_operand(f64::min),
            BinaryOperator::Max => select_operand(f64::max),
        }
    }
}

fn create_point(value: f64) -> Range {
    Range { low: value, high: value }
}

fn compute_hull(left: Range, right: Range) -> Range {
    Range { low: left.low.min(right.low), high: left.high.max(right.high) }
}

/// A bound that is NaN, as the sum of opposite infinities is, becomes infinite.
fn add_ranges(left: Range, right: Range) -> Range {
    Range {
        low: (left.low + right.low).max(f64::NEG_INFINITY),
        high: (left.high + right.high).min(f64::INFINITY),
    }
}

/// The product of 0 and an infinite bound is 0.
fn multiply_ranges(left: Range, right: Range) -> Range {
    let multiply = |x: f64, y: f64| create_point(if x == 0.0 || y == 0.0 { 0.0 } else { x * y });
    let scale_right = |factor: f64| compute_hull(multiply(factor, right.low), multiply(factor, right.high));
    compute_hull(scale_right(left.low), scale_right(left.high))
}

fn compute_power(Range { low, high }: Range, exponent: f64) -> Range {
    let at_bounds = compute_hull(create_point(low.powf(exponent)), create_point(high.powf(exponent)));
    let is_integer = exponent.fract() == 0.0;
    if low >= 0.0 || exponent == 0.0 || is_integer && high < 0.0 {
        at_bounds
    } else if !is_integer || exponent < 0.0 {
        UNBOUNDED_RANGE
    } else {
        compute_hull(at_bounds, create_point(0.0))
    }
}

fn compute_sine(Range { low, high }: Range) -> Range {
    let contains_angle = |angle: f64| ((low - angle) / TAU).ceil() <= ((high - angle) / TAU).floor();
    let at_bounds = compute_hull(create_point(low.sin()), create_point(high.sin()));
    Range {
        low: if contains_angle(-FRAC_PI_2) { -1.0 } else { at_bounds.low },
        high: if contains_angle(FRAC_PI_2) { 1.0 } else { at_bounds.high },
    }
}
