//! Expressions as piecewise affine functions of their variables.

use super::affine::Affine;
use super::expression::{Algebra, Expr};
use super::operator::{BinaryOperator, UnaryOperator};

/// The limit on the affine functions in one maximum.
pub const MAX_PIECES: usize = 256;

/// A difference of two maxima of affine functions. This form is closed under sums, `min`, `max` and `abs`.
#[derive(Clone, Debug, PartialEq)]
pub struct PiecewiseAffine {
    /// The pieces of the maximum that is added. There is at least one.
    minuend: Vec<Affine>,
    /// The pieces of the maximum that is subtracted, which is 0 if there are none.
    subtrahend: Vec<Affine>,
}

impl From<Affine> for PiecewiseAffine {
    fn from(affine: Affine) -> Self {
        Self { minuend: vec![affine], subtrahend: Vec::new() }
    }
}

impl PiecewiseAffine {
    /// Moves a subtrahend with one piece into the minuend.
    fn new(minuend: Vec<Affine>, subtrahend: Vec<Affine>) -> Self {
        let minuend = if minuend.is_empty() { vec![Affine::default()] } else { minuend };
        match &subtrahend[..] {
            [subtracted_piece] => Self {
                minuend: minuend.into_iter().map(|piece| piece.add_scaled(-1.0, subtracted_piece)).collect(),
                subtrahend: Vec::new(),
            },
            _ => Self { minuend, subtrahend },
        }
    }

    /// The only piece, if the function is affine.
    pub fn as_affine(&self) -> Option<&Affine> {
        match (&self.minuend[..], &self.subtrahend[..]) {
            ([piece], []) => Some(piece),
            _ => None,
        }
    }

    /// The value, if the function is constant.
    pub fn as_constant(&self) -> Option<f64> {
        self.as_affine().filter(|affine| affine.weights.is_empty()).map(|affine| affine.constant)
    }

    /// The max-min form: the function is the maximum, over these groups, of the minimum within each group.
    pub fn iter_max_min_groups(&self) -> impl Iterator<Item = Vec<Affine>> {
        self.minuend.iter().map(|piece| match &self.subtrahend[..] {
            [] => vec![piece.clone()],
            subtrahend => subtrahend
                .iter()
                .map(|subtracted_piece| piece.clone().add_scaled(-1.0, subtracted_piece))
                .collect(),
        })
    }

    /// The sum; `None` if it has more than [`MAX_PIECES`] pieces.
    pub fn checked_add(self, other: &Self) -> Option<Self> {
        Some(Self::new(
            add_maxima(self.minuend, &other.minuend)?,
            add_maxima(self.subtrahend, &other.subtrahend)?,
        ))
    }

    /// The function with the opposite sign.
    pub fn negate(self) -> Self {
        Self::new(self.subtrahend, self.minuend)
    }

    /// Uses `max(a - b, c - d) = max(a + d, c + b) - (b + d)`.
    fn checked_max(self, other: Self) -> Option<Self> {
        let first_pieces = add_maxima(self.minuend, &other.subtrahend)?;
        let second_pieces = add_maxima(other.minuend, &self.subtrahend)?;
        let minuend = remove_dominated_pieces(first_pieces.into_iter().chain(second_pieces))?;
        Some(Self::new(minuend, add_maxima(self.subtrahend, &other.subtrahend)?))
    }

    /// Multiplies or divides by `other`, according to `operator`. Returns `None` unless `other` is constant.
    fn checked_scale(self, operator: BinaryOperator, other: &Self) -> Option<Self> {
        let scalar = other.as_constant()?;
        let scale_pieces = |pieces: Vec<Affine>| -> Option<Vec<Affine>> {
            pieces
                .into_iter()
                .map(|piece| piece.map_coefficients(|coefficient| operator.apply(coefficient, scalar.abs())))
                .collect()
        };
        let scaled = Self::new(scale_pieces(self.minuend)?, scale_pieces(self.subtrahend)?);
        Some(if scalar < 0.0 { scaled.negate() } else { scaled })
    }
}

/// Keeps only the highest of each set of parallel pieces. Returns `None` if more than [`MAX_PIECES`] remain.
fn remove_dominated_pieces(pieces: impl Iterator<Item = Affine>) -> Option<Vec<Affine>> {
    let mut kept_pieces: Vec<Affine> = Vec::new();
    for piece in pieces {
        if let Some(parallel_piece) = kept_pieces.iter_mut().find(|kept| kept.weights == piece.weights) {
            parallel_piece.constant = parallel_piece.constant.max(piece.constant);
        } else if kept_pieces.len() < MAX_PIECES {
            kept_pieces.push(piece);
        } else {
            return None;
        }
    }
    Some(kept_pieces)
}

/// The pieces of the sum of two maxima. An empty maximum is 0.
fn add_maxima(mut left: Vec<Affine>, right: &[Affine]) -> Option<Vec<Affine>> {
    match (left.len(), right) {
        (_, []) => Some(left),
        (0, _) => Some(right.to_vec()),
        (1, [right_piece]) => Some(vec![left.pop()?.add_scaled(1.0, right_piece)]),
        _ => remove_dominated_pieces(left.iter().flat_map(|left_piece| {
            right.iter().map(|right_piece| left_piece.clone().add_scaled(1.0, right_piece))
        })),
    }
}

/// It holds the function that returns the value of a variable.
struct PiecewiseAffineAlgebra<'a>(&'a dyn Fn(usize) -> PiecewiseAffine);

impl Algebra for PiecewiseAffineAlgebra<'_> {
    type Value = Option<PiecewiseAffine>;

    fn constant(&mut self, value: f64) -> Self::Value {
        value.is_finite().then(|| Affine::constant(value).into())
    }

    fn variable(&mut self, index: usize) -> Self::Value {
        Some(self.0(index))
    }

    fn unary(&mut self, operator: UnaryOperator, operand: Self::Value) -> Self::Value {
        let operand = operand?;
        match operator {
            UnaryOperator::Negate => Some(operand.negate()),
            UnaryOperator::Abs => operand.clone().checked_max(operand.negate()),
            _ => self.constant(operator.apply(operand.as_constant()?)),
        }
    }

    fn binary(&mut self, operator: BinaryOperator, left: Self::Value, right: Self::Value) -> Self::Value {
        let left = left?;
        let right = right?;
        match operator {
            BinaryOperator::Add => left.checked_add(&right),
            BinaryOperator::Subtract => left.checked_add(&right.negate()),
            BinaryOperator::Multiply if left.as_constant().is_some() => right.checked_scale(operator, &left),
            BinaryOperator::Multiply | BinaryOperator::Divide => left.checked_scale(operator, &right),
            BinaryOperator::Max => left.checked_max(right),
            BinaryOperator::Min => left.negate().checked_max(right.negate()).map(PiecewiseAffine::negate),
            BinaryOperator::Power => self.constant(operator.apply(left.as_constant()?, right.as_constant()?)),
        }
    }
}

impl Expr {
    /// The expression with `get_variable` of its index in place of each variable. Returns `None` if that is not
    /// piecewise affine, or has more than [`MAX_PIECES`] pieces.
    pub fn to_piecewise_affine_with(
        &self,
        get_variable: impl Fn(usize) -> PiecewiseAffine,
    ) -> Option<PiecewiseAffine> {
        self.interpret(&mut PiecewiseAffineAlgebra(&get_variable))
    }

    /// The expression as a piecewise affine function of its own variables, if it is one.
    pub fn to_piecewise_affine(&self) -> Option<PiecewiseAffine> {
        self.to_piecewise_affine_with(|index| Affine::variable(index).into())
    }

    /// The expression as an affine function, if it is one.
    pub fn to_affine(&self) -> Option<Affine> {
        self.to_piecewise_affine()?.as_affine().cloned()
    }
}
