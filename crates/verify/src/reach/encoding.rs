//! Encodes a model's comparisons as constraints on the variables of a path.

use std::mem;
use std::rc::Rc;
use std::sync::Arc;

use falsum_stl::expr::{Affine, PiecewiseAffine};
use falsum_systems::equations::{Atom, Condition, ROUNDING};

use super::constraint::{MAX_ROUNDING_ERROR, PathConstraint};
use super::error::UndecidedReason;
use super::path::{SymbolicPath, SymbolicState, evaluate_symbolically};

/// The set of states that an atom is encoded as.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum AtomEncoding {
    /// Where it holds for the simulator.
    Guard,
    /// The same, with its boundary.
    GuardClosure,
    /// Where it does not hold for the simulator.
    Complement,
    /// The same, with its boundary.
    ComplementClosure,
    /// Where it holds for the monitor, which has no tolerance.
    Exact,
    /// The same, without its boundary.
    ExactInterior,
}

/// A comparison of two numbers, with the simulator's kind of tolerance.
pub(super) struct NumericComparison {
    pub greater: f64,
    pub lesser: f64,
    pub strict: bool,
    /// As a fraction of the magnitude of the terms.
    pub relative_tolerance: f64,
}

impl NumericComparison {
    /// Whether it holds, if these are the sides of `atom` and `get_slot` gives the values of its slots.
    pub fn holds(&self, atom: &Atom, get_slot: impl Fn(usize) -> f64) -> bool {
        let magnitude = match &atom.affine {
            Some(affine) => {
                let terms = affine.weights.iter().map(|&(slot, weight)| (weight * get_slot(slot)).abs());
                terms.fold(affine.constant.abs(), |sum, term| sum + term)
            }
            None => self.greater.abs() + self.lesser.abs(),
        };
        let tolerance = if magnitude.is_finite() { self.relative_tolerance * magnitude } else { 0.0 };
        if self.strict {
            self.greater > self.lesser + tolerance
        } else {
            self.greater >= self.lesser - tolerance
        }
    }
}

impl AtomEncoding {
    fn is_strict(self, atom: &Atom) -> bool {
        match self {
            Self::Guard | Self::Exact => atom.strict,
            Self::Complement => !atom.strict,
            Self::GuardClosure | Self::ComplementClosure => false,
            Self::ExactInterior => true,
        }
    }

    /// Encodes `atom` where its sides are numbers, which are already swapped for a complement.
    fn encode_numbers(self, atom: &Atom, greater: f64, lesser: f64, state: &SymbolicState) -> PathConstraint {
        let comparison = match self {
            Self::Exact | Self::ExactInterior => NumericComparison {
                greater,
                lesser,
                strict: atom.strict,
                relative_tolerance: MAX_ROUNDING_ERROR,
            },
            _ => NumericComparison {
                greater,
                lesser,
                strict: self.is_strict(atom),
                relative_tolerance: ROUNDING,
            },
        };
        match comparison.holds(atom, |slot| state[slot].as_constant().unwrap_or(0.0)) {
            false if self == Self::Exact && greater > lesser => PathConstraint::Marginal,
            holds => PathConstraint::from_bool(holds),
        }
    }
}

impl SymbolicPath {
    /// The constraint for `atom` in `state`, which is this path's state or an earlier one.
    pub fn encode_atom(
        &self,
        atom: &Atom,
        state: &SymbolicState,
        encoding: AtomEncoding,
    ) -> Result<PathConstraint, UndecidedReason> {
        let mut greater = evaluate_symbolically(&atom.greater, state)?;
        let mut lesser = evaluate_symbolically(&atom.lesser, state)?;
        if matches!(encoding, AtomEncoding::Complement | AtomEncoding::ComplementClosure) {
            mem::swap(&mut greater, &mut lesser);
        }
        if let Some((greater, lesser)) = greater.as_constant().zip(lesser.as_constant()) {
            return Ok(encoding.encode_numbers(atom, greater, lesser, state));
        }
        let encode_margin =
            |margin: &Affine| PathConstraint::from_margin(margin, encoding.is_strict(atom), &self.variables);
        let cancelled_margin =
            (encoding == AtomEncoding::Exact).then(|| find_cancelled_margin(&greater, &lesser)).flatten();
        let marginal_case = cancelled_margin
            .map(|margin| PathConstraint::conjoin([PathConstraint::Marginal, encode_margin(&margin)]));

        let margin =
            Rc::unwrap_or_clone(lesser).negate().checked_add(&greater).ok_or(UndecidedReason::TooComplex)?;
        let cases = margin
            .iter_max_min_groups()
            .map(|group| PathConstraint::conjoin(group.iter().map(encode_margin)));
        Ok(PathConstraint::disjoin(cases.chain(marginal_case)))
    }

    pub fn encode_atoms(
        &self,
        atoms: &[Arc<Atom>],
        state: &SymbolicState,
        encoding: AtomEncoding,
    ) -> Result<Vec<PathConstraint>, UndecidedReason> {
        atoms.iter().map(|atom| self.encode_atom(atom, state, encoding)).collect()
    }

    /// The constraint for `condition` at the path's end.
    pub fn encode_condition(
        &self,
        condition: &Condition,
        encoding: AtomEncoding,
    ) -> Result<PathConstraint, UndecidedReason> {
        let encode_operands = |operands: &[Condition]| {
            operands
                .iter()
                .map(|operand| self.encode_condition(operand, encoding))
                .collect::<Result<Vec<_>, _>>()
        };
        match condition {
            Condition::Atom(atom) => self.encode_atom(atom, &self.state, encoding),
            Condition::All(operands) => encode_operands(operands).map(PathConstraint::conjoin),
            Condition::Any(operands) => encode_operands(operands).map(PathConstraint::disjoin),
        }
    }
}

/// `greater - lesser`, if its constant is positive but so small that a symbolic sum drops it as a rounding error.
fn find_cancelled_margin(greater: &PiecewiseAffine, lesser: &PiecewiseAffine) -> Option<Affine> {
    let greater = greater.as_affine()?;
    let lesser = lesser.as_affine()?;
    let margin = greater.clone().add_scaled(-1.0, lesser);
    let constant = greater.constant - lesser.constant;
    (constant > margin.constant).then_some(Affine { constant, ..margin })
}
