//! Evaluates a comparison in a run, with a tolerance for rounding and for the solver's error.

use std::ops::Add;
use std::sync::Arc;

use super::condition::Atom;
use super::mode::Mode;
use super::model::TIME;
use super::run::{ROUNDING, Run};

/// The margin of a strict atom is reduced by this many tolerances, so that it is false on its boundary.
const STRICT_OFFSET: f64 = 3.0;

/// A variable within this many tolerances of a closed boundary is moved onto it.
const SNAP_DISTANCE: f64 = 2.5;

/// The solver's error in a margin, in units of its tolerance: relative to the terms, and to the variables' scales.
const RELATIVE_SOLVER_ERROR: f64 = 0.1;
const ABSOLUTE_SOLVER_ERROR: f64 = 1e-4;

/// The value of an atom in the current state.
pub(super) struct GuardValue {
    /// The margin, less [`STRICT_OFFSET`] tolerances if the atom is strict.
    pub excess: f64,
    /// The time derivative of an affine margin; otherwise 0.
    pub derivative: f64,
    pub tolerance: f64,
}

/// A sum, with the sum of the absolute values of its terms, which bounds its rounding error.
#[derive(Default)]
struct TrackedSum {
    value: f64,
    magnitude: f64,
}

impl GuardValue {
    pub fn holds(&self) -> bool {
        self.excess >= -self.tolerance
    }
}

impl TrackedSum {
    fn add_term(&mut self, term: f64) {
        self.value += term;
        self.magnitude += term.abs();
    }
}

/// The [`GuardValue::excess`] of `atom` at this `margin`.
pub(super) fn compute_excess(atom: &Atom, margin: f64, tolerance: f64) -> f64 {
    if atom.strict { margin - STRICT_OFFSET * tolerance } else { margin }
}

fn evaluate_nonlinear_margin(atom: &Atom, slots: &[f64]) -> TrackedSum {
    let greater = atom.greater.evaluate_at(slots);
    let lesser = atom.lesser.evaluate_at(slots);
    if (greater - lesser).is_finite() {
        TrackedSum { value: greater - lesser, magnitude: greater.abs() + lesser.abs() }
    } else {
        // An undefined comparison is false.
        TrackedSum { value: if greater > lesser { 1.0 } else { -1.0 }, magnitude: 0.0 }
    }
}

impl Run<'_> {
    #[inline]
    pub fn evaluate_guard(&self, mode: &Mode, atom: &Atom) -> GuardValue {
        let slots = &self.state.slots;
        let mut derivative = TrackedSum::default();
        let margin = match &atom.affine {
            Some(affine) => {
                let mut margin = TrackedSum { value: affine.constant, magnitude: affine.constant.abs() };
                for &(slot, weight) in &affine.weights {
                    margin.add_term(weight * slots[slot]);
                    derivative.add_term(weight * self.state.rates[slot]);
                }
                margin
            }
            None => evaluate_nonlinear_margin(atom, slots),
        };
        let solver_error =
            if mode.is_constant_rate { 0.0 } else { self.bound_solver_error(atom, margin.magnitude) };
        let timing_error = derivative.magnitude * self.compute_slack(slots[TIME]);
        let tolerance = ROUNDING * margin.magnitude + timing_error + solver_error + f64::MIN_POSITIVE;
        GuardValue {
            excess: compute_excess(atom, margin.value, tolerance),
            derivative: if derivative.value.abs() > ROUNDING * derivative.magnitude {
                derivative.value
            } else {
                0.0
            },
            tolerance,
        }
    }

    /// Puts a moving variable exactly on each closed linear boundary that it has reached, so that rounding never
    /// takes it past `x <= 6`.
    pub fn snap_to_boundaries<'b>(&mut self, mode: &Mode, atoms: impl Iterator<Item = &'b Arc<Atom>>) {
        for atom in atoms.filter(|atom| !atom.strict) {
            let Some(affine) = &atom.affine else { continue };
            let moving_term = affine.weights.iter().rfind(|&&(slot, _)| slot != TIME && mode.is_moving(slot));
            if let Some(&(slot, weight)) = moving_term
                && let GuardValue { excess, tolerance, .. } = self.evaluate_guard(mode, atom)
                && excess != 0.0
                && excess.abs() <= SNAP_DISTANCE * tolerance
            {
                self.state.slots[slot] = 0.0;
                self.state.slots[slot] = 0.0 - affine.evaluate_at(&self.state.slots) / weight;
            }
        }
    }

    /// How far the solver may have moved the margin of an atom whose terms have this `magnitude`. The time and the
    /// slots without a flow are exact.
    fn bound_solver_error(&self, atom: &Atom, magnitude: f64) -> f64 {
        let scales = &self.state.scales;
        let scale = match &atom.affine {
            Some(affine) => affine
                .weights
                .iter()
                .filter_map(|&(slot, weight)| Some(weight.abs() * scales.get(slot)?))
                .reduce(f64::add),
            None => atom.iter_slots().filter_map(|slot| scales.get(slot)).reduce(f64::min),
        };
        scale.map_or(0.0, |scale| {
            self.model.tolerance * (RELATIVE_SOLVER_ERROR * magnitude + ABSOLUTE_SOLVER_ERROR * scale)
        })
    }
}
