//! Evaluates an expression at one point.

use super::expression::{Expr, PostfixTerm};

/// An expression with at most this many operands is evaluated without allocating.
const INLINE_STACK_SIZE: usize = 16;

impl Expr {
    /// The value for these values of the variables.
    #[inline]
    pub fn evaluate_at(&self, variables: &[f64]) -> f64 {
        self.evaluate_with(|index| variables[index])
    }

    /// The value, where `get_variable` returns the value of each variable.
    #[inline]
    pub(crate) fn evaluate_with(&self, get_variable: impl Fn(usize) -> f64) -> f64 {
        match *self.terms() {
            [PostfixTerm::Constant(value)] => value,
            [PostfixTerm::Variable(index)] => get_variable(index),
            ref terms if terms.len() < 2 * INLINE_STACK_SIZE => {
                evaluate_terms(terms, &mut [0.0; INLINE_STACK_SIZE], get_variable)
            }
            ref terms => evaluate_terms(terms, &mut vec![0.0; terms.len().div_ceil(2)], get_variable),
        }
    }
}

fn evaluate_terms(terms: &[PostfixTerm], stack: &mut [f64], get_variable: impl Fn(usize) -> f64) -> f64 {
    // The top of the stack is kept apart, in a register.
    let mut top = 0.0;
    let mut height = 0;
    for term in terms {
        match *term {
            PostfixTerm::Constant(value) => {
                stack[height] = std::mem::replace(&mut top, value);
                height += 1;
            }
            PostfixTerm::Variable(index) => {
                stack[height] = std::mem::replace(&mut top, get_variable(index));
                height += 1;
            }
            PostfixTerm::Unary(operator) => top = operator.apply(top),
            PostfixTerm::Binary(operator) => {
                height -= 1;
                top = operator.apply(stack[height], top);
            }
        }
    }
    top
}
