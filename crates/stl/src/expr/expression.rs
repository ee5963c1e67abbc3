//! The representation of an expression, and its interpreter.

use super::operator::{BinaryOperator, UnaryOperator};

/// An arithmetic expression. It is stored in postfix order, so that no operation on it recurses.
///
/// Operators on constants are folded when the expression is built.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    terms: Vec<PostfixTerm>,
}

/// An operand or operator of an [`Expr`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PostfixTerm {
    /// Pushes this value.
    Constant(f64),
    /// Pushes the variable with this index.
    Variable(usize),
    /// Replaces the top of the stack by the operator's result.
    Unary(UnaryOperator),
    /// Replaces the top two values by the operator's result. The top is the right operand.
    Binary(BinaryOperator),
}

/// An interpretation of expressions, such as columns of samples, intervals or linear forms.
///
/// [`Expr::interpret`] calls one method for each term, in postfix order, and passes the results of the operands to
/// their operator.
///
/// ```
/// use falsum_stl::expr::{Algebra, BinaryOperator, Expr, UnaryOperator};
///
/// struct Depth;
///
/// impl Algebra for Depth {
///     type Value = usize;
///
///     fn constant(&mut self, _value: f64) -> usize { 0 }
///     fn variable(&mut self, _index: usize) -> usize { 0 }
///     fn unary(&mut self, _operator: UnaryOperator, operand: usize) -> usize { operand + 1 }
///     fn binary(&mut self, _operator: BinaryOperator, left: usize, right: usize) -> usize { left.max(right) + 1 }
/// }
///
/// let magnitude = Expr::variable(0).apply_unary(UnaryOperator::Abs);
/// let expression = magnitude.apply_binary(BinaryOperator::Add, Expr::constant(1.0));
/// assert_eq!(expression.interpret(&mut Depth), 2);
/// ```
pub trait Algebra {
    /// The meaning of a subexpression.
    type Value;

    /// The meaning of the constant `value`.
    fn constant(&mut self, value: f64) -> Self::Value;

    /// The meaning of the variable `index`.
    fn variable(&mut self, index: usize) -> Self::Value;

    /// The meaning of `operator` applied to `operand`.
    fn unary(&mut self, operator: UnaryOperator, operand: Self::Value) -> Self::Value;

    /// The meaning of `operator` applied to `left` and `right`.
    fn binary(&mut self, operator: BinaryOperator, left: Self::Value, right: Self::Value) -> Self::Value;
}

impl Expr {
    /// The constant `value`.
    pub fn constant(value: f64) -> Self {
        Self { terms: vec![PostfixTerm::Constant(value)] }
    }

    /// The variable `index`.
    pub fn variable(index: usize) -> Self {
        Self { terms: vec![PostfixTerm::Variable(index)] }
    }

    /// `operator` applied to this expression.
    pub fn apply_unary(mut self, operator: UnaryOperator) -> Self {
        if let Some(value) = self.as_constant() {
            return Self::constant(operator.apply(value));
        }
        self.terms.push(PostfixTerm::Unary(operator));
        self
    }

    /// `operator` applied to this expression and `right`.
    pub fn apply_binary(mut self, operator: BinaryOperator, right: Self) -> Self {
        if let (Some(left), Some(right)) = (self.as_constant(), right.as_constant()) {
            return Self::constant(operator.apply(left, right));
        }
        self.terms.extend(right.terms);
        self.terms.push(PostfixTerm::Binary(operator));
        self
    }

    /// The value, if the expression has no variable.
    pub fn as_constant(&self) -> Option<f64> {
        match self.terms[..] {
            [PostfixTerm::Constant(value)] => Some(value),
            _ => None,
        }
    }

    /// The operands and operators, in postfix order.
    pub fn terms(&self) -> &[PostfixTerm] {
        &self.terms
    }

    /// The index of each occurrence of a variable.
    pub fn iter_variables(&self) -> impl Iterator<Item = usize> {
        self.terms
            .iter()
            .filter_map(|term| if let PostfixTerm::Variable(index) = term { Some(*index) } else { None })
    }

    /// The meaning of the expression in `algebra`.
    #[inline(always)]
    pub fn interpret<A: Algebra>(&self, algebra: &mut A) -> A::Value {
        let mut stack = Vec::new();
        for term in &self.terms {
            let mut pop_operand = || stack.pop().expect("operands precede their operator");
            let value = match *term {
                PostfixTerm::Constant(value) => algebra.constant(value),
                PostfixTerm::Variable(index) => algebra.variable(index),
                PostfixTerm::Unary(operator) => algebra.unary(operator, pop_operand()),
                PostfixTerm::Binary(operator) => {
                    let right = pop_operand();
                    algebra.binary(operator, pop_operand(), right)
                }
            };
            stack.push(value);
        }
        stack.pop().expect("an expression is never empty")
    }

    /// The expression with each variable replaced by `get_replacement` of its index.
    pub fn substitute_variables(&self, get_replacement: impl Fn(usize) -> Self) -> Self {
        self.interpret(&mut Substitution(&get_replacement))
    }
}

struct Substitution<'a>(&'a dyn Fn(usize) -> Expr);

impl Algebra for Substitution<'_> {
    type Value = Expr;

    fn constant(&mut self, value: f64) -> Expr {
        Expr::constant(value)
    }

    fn variable(&mut self, index: usize) -> Expr {
        self.0(index)
    }

    fn unary(&mut self, operator: UnaryOperator, operand: Expr) -> Expr {
        operand.apply_unary(operator)
    }

    fn binary(&mut self, operator: BinaryOperator, left: Expr, right: Expr) -> Expr {
        left.apply_binary(operator, right)
    }
}
