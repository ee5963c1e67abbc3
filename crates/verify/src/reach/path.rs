//! All the runs along one sequence of jumps and ticks: each slot as a function of the path's variables.

use std::rc::Rc;

use falsum_stl::expr::{Affine, Expr, PiecewiseAffine};
use falsum_systems::equations::TIME;

use super::constraint::{PathConstraint, PathVariable};
use super::error::UndecidedReason;

/// A discrete step of a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Transition {
    /// The jump with this index in its mode.
    Jump(usize),
    Tick,
}

/// The time that passes before a transition, or at the path's end.
pub(super) struct PathPhase {
    pub mode_index: usize,
    pub transition: Option<Transition>,
    pub duration: Affine,
    pub end_time: Affine,
    /// One for each free rate of the mode.
    pub rate_integrals: Vec<RateIntegral>,
}

/// The duration of a phase times the position of a free rate in its interval.
pub(super) struct RateIntegral {
    pub free_rate_index: usize,
    pub value: Affine,
}

/// The value of each slot, as a function of the path's variables.
pub(super) type SymbolicState = [Rc<PiecewiseAffine>];

#[derive(Clone, Default)]
pub(super) struct SymbolicPath {
    pub mode_index: usize,
    pub tick_count: usize,
    /// The state at the path's end.
    pub state: Vec<Rc<PiecewiseAffine>>,
    /// The first ones are the parameters that have a range, as fractions of it.
    pub variables: Vec<PathVariable>,
    pub constraints: Vec<Rc<PathConstraint>>,
    pub phases: Vec<Rc<PathPhase>>,
    /// Whether the invariants are known to hold. At the start or after a tick they may not; then no time passes.
    pub satisfies_invariant: bool,
}

impl SymbolicPath {
    /// Adds a variable between 0 and both of its upper bounds.
    pub fn add_variable(&mut self, upper_bound: f64, dependent_bound: Option<Affine>) -> Affine {
        self.variables.push(PathVariable { upper_bound, dependent_bound: dependent_bound.map(Rc::new) });
        Affine::variable(self.variables.len() - 1)
    }

    pub fn get_time(&self) -> &Affine {
        self.state[TIME].as_affine().expect("the time is a sum of durations")
    }

    pub fn iter_constraints(&self) -> impl Iterator<Item = &PathConstraint> {
        self.constraints.iter().map(Rc::as_ref)
    }

    /// `margin >= 0`.
    pub fn require_non_negative(&self, margin: &Affine) -> PathConstraint {
        PathConstraint::from_margin(margin, false, &self.variables)
    }
}

pub(super) fn evaluate_symbolically(
    expression: &Expr,
    state: &SymbolicState,
) -> Result<Rc<PiecewiseAffine>, UndecidedReason> {
    expression
        .to_piecewise_affine_with(|slot| PiecewiseAffine::clone(&state[slot]))
        .map(Rc::new)
        .ok_or(UndecidedReason::TooComplex)
}
