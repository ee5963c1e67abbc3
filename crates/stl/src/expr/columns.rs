//! Evaluates an expression on columns of samples, one operator at a time.

use std::borrow::Cow;

use super::expression::{Algebra, Expr};
use super::number::Numeric;
use super::operator::{BinaryOperator, UnaryOperator};

impl Expr {
    /// The value at each of `sample_count` samples. `get_column` returns that many values of a variable.
    #[inline(always)]
    pub fn evaluate_columns<'a, N: Numeric>(
        &self,
        sample_count: usize,
        get_column: impl Fn(usize) -> Cow<'a, [N]>,
    ) -> Vec<N> {
        match self.interpret(&mut ColumnAlgebra(get_column)) {
            ColumnOperand::Constant(value) => vec![value; sample_count],
            ColumnOperand::Values(values) => values.into_owned(),
        }
    }
}

enum ColumnOperand<'a, N: Numeric> {
    Constant(N),
    Values(Cow<'a, [N]>),
}

/// It holds the function that returns a variable's column.
struct ColumnAlgebra<F>(F);

impl<'a, N: Numeric, F: Fn(usize) -> Cow<'a, [N]>> Algebra for ColumnAlgebra<F> {
    type Value = ColumnOperand<'a, N>;

    #[inline(always)]
    fn constant(&mut self, value: f64) -> Self::Value {
        ColumnOperand::Constant(N::splat(value))
    }

    #[inline(always)]
    fn variable(&mut self, index: usize) -> Self::Value {
        ColumnOperand::Values(self.0(index))
    }

    #[inline(always)]
    fn unary(&mut self, operator: UnaryOperator, operand: Self::Value) -> Self::Value {
        let ColumnOperand::Values(values) = operand else { unreachable!("constants are folded") };
        let mut values = values.into_owned();
        operator.apply_in_place(&mut values);
        ColumnOperand::Values(values.into())
    }

    #[inline(always)]
    fn binary(&mut self, operator: BinaryOperator, left: Self::Value, right: Self::Value) -> Self::Value {
        let mut values;
        match (left, right) {
            (ColumnOperand::Values(left), ColumnOperand::Values(right)) => {
                values = left.into_owned();
                operator.apply_to_columns(&mut values, &right);
            }
            (ColumnOperand::Values(left), ColumnOperand::Constant(right)) => {
                values = left.into_owned();
                operator.apply_with_right_scalar(&mut values, right);
            }
            (ColumnOperand::Constant(left), ColumnOperand::Values(right)) => {
                values = right.into_owned();
                operator.apply_with_left_scalar(left, &mut values);
            }
            (ColumnOperand::Constant(_), ColumnOperand::Constant(_)) => unreachable!("constants are folded"),
        }
        ColumnOperand::Values(values.into())
    }
}
