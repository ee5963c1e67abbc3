//! Predicates as piecewise linear functions of a formula's signal references.

use crate::surrogate::EQUALITY_TOLERANCE;
use falsum_stl::expr::{Algebra, BinaryOperator, Expr, UnaryOperator};
use falsum_stl::stl::Relation;

/// A predicate with more affine pieces than this is too large for the MILP solver.
const MAX_PIECE_COUNT: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extremum {
    Min,
    Max,
}

impl Extremum {
    /// A conjunction is a minimum, and a disjunction a maximum.
    pub fn from_conjunction(is_conjunction: bool) -> Self {
        if is_conjunction { Self::Min } else { Self::Max }
    }

    pub fn to_dual(self) -> Self {
        match self {
            Self::Min => Self::Max,
            Self::Max => Self::Min,
        }
    }

    pub fn reduce_values(self, values: impl Iterator<Item = f64>) -> f64 {
        match self {
            Self::Min => values.fold(f64::INFINITY, f64::min),
            Self::Max => values.fold(f64::NEG_INFINITY, f64::max),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct LinearTerm {
    /// The index of a signal reference of the formula.
    pub reference: usize,
    pub coefficient: f64,
}

#[derive(Clone)]
pub(super) enum PiecewiseLinear {
    Affine { constant: f64, terms: Vec<LinearTerm> },
    Extremum(Extremum, Vec<Self>),
}

impl PiecewiseLinear {
    /// Returns the robustness on a surrogate of a predicate with this `margin` and `relation`. `None` if it is
    /// not piecewise linear or has too many pieces.
    pub fn from_predicate(margin: &Expr, relation: Relation) -> Option<Self> {
        let function = margin.interpret(&mut PiecewiseLinearAlgebra)?;
        if relation != Relation::Zero {
            return Some(function);
        }
        let magnitude = PiecewiseLinearAlgebra.unary(UnaryOperator::Abs, Some(function))?;
        Some(magnitude.multiply_by(-1.0).add_function(&Self::from_constant(EQUALITY_TOLERANCE.into())))
    }

    pub fn from_constant(constant: f64) -> Self {
        Self::Affine { constant, terms: Vec::new() }
    }

    fn to_constant(&self) -> Option<f64> {
        match self {
            Self::Affine { constant, terms } if terms.is_empty() => Some(*constant),
            _ => None,
        }
    }

    fn count_pieces(&self) -> usize {
        match self {
            Self::Affine { .. } => 1,
            Self::Extremum(_, operands) => operands.iter().map(Self::count_pieces).sum(),
        }
    }

    pub fn multiply_by(self, factor: f64) -> Self {
        match self {
            Self::Affine { constant, mut terms } => {
                terms.iter_mut().for_each(|term| term.coefficient *= factor);
                Self::Affine { constant: constant * factor, terms }
            }
            Self::Extremum(extremum, operands) => Self::Extremum(
                if factor < 0.0 { extremum.to_dual() } else { extremum },
                operands.into_iter().map(|operand| operand.multiply_by(factor)).collect(),
            ),
        }
    }

    pub fn add_function(&self, other: &Self) -> Self {
        match (self, other) {
            (
                Self::Affine { constant, terms },
                Self::Affine { constant: other_constant, terms: other_terms },
            ) => Self::Affine {
                constant: constant + other_constant,
                terms: [&terms[..], other_terms].concat(),
            },
            (Self::Extremum(extremum, operands), addend) | (addend, Self::Extremum(extremum, operands)) => {
                Self::Extremum(
                    *extremum,
                    operands.iter().map(|operand| operand.add_function(addend)).collect(),
                )
            }
        }
    }
}

struct PiecewiseLinearAlgebra;

impl Algebra for PiecewiseLinearAlgebra {
    type Value = Option<PiecewiseLinear>;

    fn constant(&mut self, value: f64) -> Self::Value {
        Some(PiecewiseLinear::from_constant(value))
    }

    fn variable(&mut self, reference: usize) -> Self::Value {
        Some(PiecewiseLinear::Affine {
            constant: 0.0,
            terms: vec![LinearTerm { reference, coefficient: 1.0 }],
        })
    }

    fn unary(&mut self, operator: UnaryOperator, operand: Self::Value) -> Self::Value {
        let negated = operand.clone()?.multiply_by(-1.0);
        match operator {
            UnaryOperator::Negate => Some(negated),
            UnaryOperator::Abs => self.binary(BinaryOperator::Max, operand, Some(negated)),
            _ => None,
        }
    }

    fn binary(&mut self, operator: BinaryOperator, lhs: Self::Value, rhs: Self::Value) -> Self::Value {
        let lhs = lhs?;
        let rhs = rhs?;
        let function = match operator {
            BinaryOperator::Add => lhs.add_function(&rhs),
            BinaryOperator::Subtract => lhs.add_function(&rhs.multiply_by(-1.0)),
            BinaryOperator::Min => PiecewiseLinear::Extremum(Extremum::Min, vec![lhs, rhs]),
            BinaryOperator::Max => PiecewiseLinear::Extremum(Extremum::Max, vec![lhs, rhs]),
            BinaryOperator::Multiply => match lhs.to_constant() {
                Some(factor) => rhs.multiply_by(factor),
                None => lhs.multiply_by(rhs.to_constant()?),
            },
            BinaryOperator::Divide => lhs.multiply_by(1.0 / rhs.to_constant()?),
            _ => return None,
        };
        (function.count_pieces() <= MAX_PIECE_COUNT).then_some(function)
    }
}
