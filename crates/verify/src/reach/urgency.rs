//! The constraints that guards and urgent jumps put on one phase of a path.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use falsum_stl::expr::{Affine, BinaryOperator, Expr, PostfixTerm};
use falsum_systems::equations::{Atom, Conjunction, Jump, Mode, ROUNDING};

use super::constraint::PathConstraint;
use super::encoding::AtomEncoding;
use super::error::UndecidedReason;
use super::path::{SymbolicPath, SymbolicState};

/// The simulator takes an urgent edge with a strict guard within this fraction of the guard's magnitude past its
/// boundary.
const MAX_OVERSHOOT: f64 = 8.0 * ROUNDING;

/// The lower and upper bound of the rate of each slot that moves.
pub(super) type RateBounds = BTreeMap<usize, [f64; 2]>;

/// A phase in `mode` that takes `path` from `start_state` to its current state.
pub(super) struct GuardEncoder<'a> {
    pub path: &'a SymbolicPath,
    pub mode: &'a Mode,
    pub start_state: &'a SymbolicState,
    pub rate_bounds: &'a RateBounds,
    pub horizon: f64,
}

impl GuardEncoder<'_> {
    /// The constraint that no urgent jump is enabled before the phase's end.
    pub fn encode_no_urgent_jump_before_end(&self) -> Result<PathConstraint, UndecidedReason> {
        let guards = self.mode.iter_urgent_guards();
        let constraints: Result<Vec<_>, _> =
            guards.map(|guard| self.encode_disabled_before_end(guard)).collect();
        constraints.map(PathConstraint::conjoin)
    }

    /// The constraint that no urgent jump is enabled at the phase's end, where it would precede a tick.
    pub fn encode_no_urgent_jump_at_end(&self) -> Result<PathConstraint, UndecidedReason> {
        let encode_disabled = |guard: &Conjunction| {
            self.path
                .encode_atoms(guard, &self.path.state, AtomEncoding::Complement)
                .map(PathConstraint::disjoin)
        };
        let constraints: Result<Vec<_>, _> = self.mode.iter_urgent_guards().map(encode_disabled).collect();
        constraints.map(PathConstraint::conjoin)
    }

    /// The constraint that `jump` is enabled at the phase's end, `remaining_time` before a tick or the horizon.
    pub fn encode_enabled(
        &self,
        jump: &Jump,
        remaining_time: &Affine,
    ) -> Result<PathConstraint, UndecidedReason> {
        let path = self.path;
        let is_crossed = |atom: &Atom| jump.urgent && atom.strict && self.may_increase(atom);
        let mut alternatives = Vec::new();
        for guard in &jump.guard {
            alternatives.push(PathConstraint::conjoin(path.encode_atoms(
                guard,
                &path.state,
                AtomEncoding::Guard,
            )?));
            // A strict guard has no first instant, so an urgent jump leaves from its boundary if time can go on.
            if guard.iter().any(|atom| is_crossed(atom)) {
                let mut conjuncts = vec![PathConstraint::from_margin(remaining_time, true, &path.variables)];
                for atom in guard {
                    let encoding =
                        if is_crossed(atom) { AtomEncoding::GuardClosure } else { AtomEncoding::Guard };
                    conjuncts.push(path.encode_atom(atom, &path.state, encoding)?);
                }
                alternatives.push(PathConstraint::conjoin(conjuncts));
            }
        }
        Ok(PathConstraint::disjoin(alternatives))
    }

    /// If `guard` reads several moving variables, only the two ends of the phase are checked.
    fn encode_disabled_before_end(&self, guard: &Conjunction) -> Result<PathConstraint, UndecidedReason> {
        let false_at_start = self.path.encode_atoms(guard, self.start_state, AtomEncoding::Complement)?;
        let false_at_end: Vec<_> =
            guard.iter().map(|atom| self.encode_false_before_end(atom)).collect::<Result<_, _>>()?;
        let slots = guard.iter().flat_map(|atom| atom.iter_slots());
        let moving_slots: BTreeSet<usize> = slots.filter(|&slot| self.mode.is_moving(slot)).collect();
        Ok(if moving_slots.len() <= 1 {
            let pairs = false_at_start.into_iter().zip(false_at_end);
            PathConstraint::disjoin(
                pairs.map(|(at_start, at_end)| PathConstraint::conjoin([at_start, at_end])),
            )
        } else {
            PathConstraint::conjoin([
                PathConstraint::disjoin(false_at_start),
                PathConstraint::disjoin(false_at_end),
            ])
        })
    }

    /// The constraint that `atom` is false just before the phase's end.
    fn encode_false_before_end(&self, atom: &Atom) -> Result<PathConstraint, UndecidedReason> {
        let path = self.path;
        if !atom.iter_slots().any(|slot| self.mode.is_moving(slot)) {
            path.encode_atom(atom, &path.state, AtomEncoding::Complement)
        } else if atom.strict {
            path.encode_atom(&self.add_overshoot(atom), &path.state, AtomEncoding::ComplementClosure)
        } else {
            path.encode_atom(atom, &path.state, AtomEncoding::ComplementClosure)
        }
    }

    /// The strict `atom`, moved by the distance that a run may pass its boundary before an urgent edge is taken.
    fn add_overshoot(&self, atom: &Atom) -> Arc<Atom> {
        let magnitude: f64 = match &atom.affine {
            Some(affine) => {
                let terms =
                    affine.weights.iter().map(|&(slot, weight)| weight.abs() * self.bound_displacement(slot));
                affine.constant.abs() + terms.sum::<f64>()
            }
            None => {
                let bound_term = |term: &PostfixTerm| match *term {
                    PostfixTerm::Constant(value) => value.abs(),
                    PostfixTerm::Variable(slot) => self.bound_displacement(slot),
                    PostfixTerm::Unary(_) | PostfixTerm::Binary(_) => 0.0,
                };
                atom.to_margin().terms().iter().map(bound_term).sum()
            }
        };
        let lesser =
            atom.lesser.clone().apply_binary(BinaryOperator::Add, Expr::constant(MAX_OVERSHOOT * magnitude));
        Atom::new(atom.greater.clone(), lesser, true, &atom.text)
    }

    /// How far `slot` can move within the horizon.
    fn bound_displacement(&self, slot: usize) -> f64 {
        self.rate_bounds.get(&slot).map_or(0.0, |[low, high]| low.abs().max(high.abs()) * self.horizon)
    }

    /// Whether the margin of `atom` can increase in this phase.
    fn may_increase(&self, atom: &Atom) -> bool {
        let Some(affine) = &atom.affine else {
            return atom.iter_slots().any(|slot| self.rate_bounds.contains_key(&slot));
        };
        let bound_derivative = |&(slot, weight): &(usize, f64)| {
            self.rate_bounds.get(&slot).map(|[low, high]| (weight * low).max(weight * high))
        };
        affine.weights.iter().filter_map(bound_derivative).sum::<f64>() > 0.0
    }
}
