//! A first-order bound on the rounding error of an expression.

use falsum_stl::expr::{Algebra, BinaryOperator, Expr, UnaryOperator};

/// A computed value, and a bound on its absolute error.
pub(super) struct RoundedValue {
    pub value: f64,
    pub error: f64,
}

/// A bound on the rounding error of `expression`, where `read_slot` gives each slot with its own error.
pub(super) fn bound_rounding_error(expression: &Expr, read_slot: &dyn Fn(usize) -> RoundedValue) -> f64 {
    expression.interpret(&mut ErrorPropagation(read_slot)).error
}

/// The rounded result `value`, with the error that gives it the `perturbed_values`.
fn round_result(value: f64, perturbed_values: &[f64]) -> RoundedValue {
    let propagated_error: f64 = perturbed_values.iter().map(|perturbed| (perturbed - value).abs()).sum();
    RoundedValue { value, error: propagated_error + f64::EPSILON * value.abs() }
}

struct ErrorPropagation<'a>(&'a dyn Fn(usize) -> RoundedValue);

impl Algebra for ErrorPropagation<'_> {
    type Value = RoundedValue;

    fn constant(&mut self, value: f64) -> RoundedValue {
        RoundedValue { value, error: 0.0 }
    }

    fn variable(&mut self, slot: usize) -> RoundedValue {
        self.0(slot)
    }

    fn unary(&mut self, operator: UnaryOperator, operand: RoundedValue) -> RoundedValue {
        round_result(operator.apply(operand.value), &[operator.apply(operand.value + operand.error)])
    }

    fn binary(&mut self, operator: BinaryOperator, left: RoundedValue, right: RoundedValue) -> RoundedValue {
        let perturbed_values = [
            operator.apply(left.value + left.error, right.value),
            operator.apply(left.value, right.value + right.error),
        ];
        round_result(operator.apply(left.value, right.value), &perturbed_values)
    }
}
