//! The boundaries at which a requirement's comparison changes, or a rate changes from one branch to another.

use std::sync::Arc;

use falsum_stl::expr::{Affine, Algebra, BinaryOperator, Expr, UnaryOperator};

use super::condition::Atom;

/// A margin with more terms than this is not split into affine pieces, which would take quadratic time.
const MAX_SPLIT_TERMS: usize = 64;

/// A margin with more affine pieces than this is cheaper to evaluate as a whole.
const MAX_SPLIT_PIECES: usize = 16;

/// A branch condition with more terms than this is ignored, as a long chain of `max` has quadratically many.
const MAX_BRANCH_TERMS: usize = 256;

/// A set of surfaces in the state space. Each is where the margin of an atom is 0.
#[derive(Clone, Debug, Default)]
pub struct Boundaries {
    atoms: Vec<Arc<Atom>>,
}

impl Boundaries {
    /// Adds the surfaces on which `margin` can change its sign, if they depend on a slot that `is_moving`.
    pub(super) fn add_margin(&mut self, margin: Expr, is_moving: &dyn Fn(usize) -> bool) {
        let margins = split_into_pieces(&margin).unwrap_or_else(|| vec![margin]);
        for margin in margins.into_iter().filter(|margin| margin.iter_variables().any(is_moving)) {
            let atom = Atom::new(margin, Expr::constant(0.0), false, "");
            if !self.atoms.iter().any(|other| has_same_boundary(other, &atom)) {
                self.atoms.push(atom);
            }
        }
    }

    /// Adds the surfaces on which an `abs`, `min` or `max` in `rate` changes its branch.
    pub(super) fn add_branches(&mut self, rate: &Expr, is_moving: &dyn Fn(usize) -> bool) {
        let mut collector = BranchCollector { margins: Vec::new() };
        rate.interpret(&mut collector);
        for margin in collector.margins {
            self.add_margin(margin, is_moving);
        }
    }

    pub(super) fn iter_atoms(&self) -> impl Iterator<Item = &Atom> {
        self.atoms.iter().map(AsRef::as_ref)
    }
}

/// The affine pieces of `margin`, if it is piecewise affine and small.
fn split_into_pieces(margin: &Expr) -> Option<Vec<Expr>> {
    if margin.terms().len() > MAX_SPLIT_TERMS {
        return None;
    }
    let pieces: Vec<Affine> =
        margin.to_piecewise_affine()?.iter_max_min_groups().flatten().take(MAX_SPLIT_PIECES + 1).collect();
    (pieces.len() <= MAX_SPLIT_PIECES).then(|| pieces.iter().map(convert_to_expression).collect())
}

fn convert_to_expression(affine: &Affine) -> Expr {
    affine.weights.iter().fold(Expr::constant(affine.constant), |sum, &(slot, weight)| {
        sum.apply_binary(
            BinaryOperator::Add,
            Expr::constant(weight).apply_binary(BinaryOperator::Multiply, Expr::variable(slot)),
        )
    })
}

fn has_same_boundary(left: &Atom, right: &Atom) -> bool {
    let (Some(left), Some(right)) = (&left.affine, &right.affine) else {
        return left.greater == right.greater;
    };
    match (left.weights.first(), right.weights.first()) {
        (Some(&(left_slot, left_weight)), Some(&(right_slot, right_weight))) if left_slot == right_slot => {
            left.clone().add_scaled(-left_weight / right_weight, right) == Affine::default()
        }
        _ => false,
    }
}

/// Rebuilds an expression, and collects the margins whose signs select its branches.
struct BranchCollector {
    margins: Vec<Expr>,
}

impl Algebra for BranchCollector {
    type Value = Expr;

    fn constant(&mut self, value: f64) -> Expr {
        Expr::constant(value)
    }

    fn variable(&mut self, slot: usize) -> Expr {
        Expr::variable(slot)
    }

    fn unary(&mut self, operator: UnaryOperator, operand: Expr) -> Expr {
        if operator == UnaryOperator::Abs && operand.terms().len() <= MAX_BRANCH_TERMS {
            self.margins.push(operand.clone());
        }
        operand.apply_unary(operator)
    }

    fn binary(&mut self, operator: BinaryOperator, left: Expr, right: Expr) -> Expr {
        let term_count = left.terms().len() + right.terms().len();
        if matches!(operator, BinaryOperator::Min | BinaryOperator::Max) && term_count <= MAX_BRANCH_TERMS {
            self.margins.push(left.clone().apply_binary(BinaryOperator::Subtract, right.clone()));
        }
        left.apply_binary(operator, right)
    }
}
