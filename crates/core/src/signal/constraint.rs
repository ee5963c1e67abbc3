//! Linear constraints on the values of decisions, and the projection of a point onto one.
//!
//! The projection is one step of the relaxation method of Agmon, and of Motzkin and Schoenberg, "The relaxation
//! method for linear inequalities", Canad. J. Math. 6, 1954. Here it stays in the unit cube and on each decision's
//! levels.

use super::domain::{Domain, Rounding};

/// An equality may be missed by this fraction of the constraint's scale.
const EQUALITY_TOLERANCE: f64 = 1e-10;

/// A discrete term aims at least this fraction of the scale inside a strict inequality, so that it changes level.
const MIN_STRICT_MARGIN: f64 = 1e-8;

/// A comparison of a sum of terms with a bound.
#[derive(Clone, Debug, PartialEq)]
pub struct Constraint {
    terms: Vec<Term>,
    comparison: Comparison,
    bound: f64,
    /// The magnitude of the numbers in the sum, which sets its rounding error.
    scale: f64,
}

/// The relation of a constraint's sum to its bound.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Comparison {
    /// `sum <= bound`
    AtMost,
    /// `sum < bound`
    Below,
    /// `sum == bound`, within rounding.
    Equal,
}

/// A weight times the value of one decision.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    /// The index of the decision.
    pub decision_index: usize,
    /// The factor of the decision's value.
    pub weight: f64,
    /// The mapping from the decision to its value.
    pub domain: Domain,
}

impl Term {
    fn evaluate(&self, decisions: &[f64]) -> f64 {
        self.weight * self.domain.decode_decision(decisions[self.decision_index])
    }

    fn compute_max_magnitude(&self) -> f64 {
        self.weight.abs() * self.domain.range.low.abs().max(self.domain.range.high.abs())
    }

    /// The square of the term's span, or 0 if its decision is at the bound that reduces `excess` most.
    fn compute_mobility(&self, decisions: &[f64], excess: f64) -> f64 {
        let limit = if self.weight * excess > 0.0 { 0.0 } else { 1.0 };
        if decisions[self.decision_index] == limit {
            0.0
        } else {
            (self.weight * self.domain.range.width()).powi(2)
        }
    }

    /// The rounding with which the term changes by no less than `amount`.
    fn get_outward_rounding(&self, amount: f64) -> Rounding {
        if self.weight * amount > 0.0 { Rounding::Down } else { Rounding::Up }
    }

    /// Changes the decision so that the term decreases by about `amount`, and returns the actual decrease.
    fn decrease(&self, decisions: &mut [f64], amount: f64, rounding: Rounding) -> f64 {
        let previous = self.evaluate(decisions);
        let decision = self.domain.encode_value((previous - amount) / self.weight, rounding);
        decisions[self.decision_index] = self.domain.snap_decision(decision);
        previous - self.evaluate(decisions)
    }
}

impl Constraint {
    /// The constraint that the sum of the `terms` has the `comparison` to `bound`.
    pub fn new(mut terms: Vec<Term>, comparison: Comparison, bound: f64) -> Self {
        terms.retain(|term| term.weight != 0.0);
        // Continuous terms come last, to compensate for the rounding of the discrete ones.
        terms.sort_by_key(|term| term.domain.levels.is_none());
        let scale = terms.iter().map(Term::compute_max_magnitude).sum::<f64>() + bound.abs();
        Self { terms, comparison, bound, scale }
    }

    /// The terms with a nonzero weight.
    pub fn terms(&self) -> &[Term] {
        &self.terms
    }

    /// The relation of the sum to the bound.
    pub fn comparison(&self) -> Comparison {
        self.comparison
    }

    /// The right-hand side.
    pub fn bound(&self) -> f64 {
        self.bound
    }

    /// Whether the `decisions` satisfy the constraint.
    pub fn is_satisfied(&self, decisions: &[f64]) -> bool {
        self.accepts_excess(self.compute_excess(decisions))
    }

    /// The sum minus the bound.
    fn compute_excess(&self, decisions: &[f64]) -> f64 {
        self.terms.iter().map(|term| term.evaluate(decisions)).sum::<f64>() - self.bound
    }

    fn accepts_excess(&self, excess: f64) -> bool {
        match self.comparison {
            Comparison::AtMost => excess <= 0.0,
            Comparison::Below => excess < 0.0,
            Comparison::Equal => excess.abs() <= EQUALITY_TOLERANCE * self.scale,
        }
    }

    /// Moves the `decisions` to satisfy the constraint, aiming `relative_margin` of its scale inside an
    /// inequality. Returns whether they violated it.
    pub(super) fn project(&self, decisions: &mut [f64], relative_margin: f64) -> bool {
        let mut excess = self.compute_excess(decisions);
        if self.accepts_excess(excess) {
            return false;
        }
        let margin = if self.comparison == Comparison::Equal { 0.0 } else { relative_margin * self.scale };
        // Each term takes its fraction of the remaining excess, so that rounding errors pass to the next.
        let direction = excess + margin;
        let mut remaining_mobility: f64 =
            self.terms.iter().map(|term| term.compute_mobility(decisions, direction)).sum();
        for term in &self.terms {
            let mobility = term.compute_mobility(decisions, direction);
            if mobility > 0.0 {
                let amount = (excess + margin) * mobility / remaining_mobility.max(mobility);
                excess -= term.decrease(decisions, amount, Rounding::Nearest);
                remaining_mobility -= mobility;
            }
        }
        // The excess that bounds and levels left over goes to any term that can absorb it.
        for term in self.terms.iter().rev() {
            if !self.accepts_excess(excess) {
                excess -= self.absorb_excess(term, decisions, excess, margin);
            }
        }
        true
    }

    /// Satisfies the constraint, if possible, by moving only the decision of its last term.
    pub(super) fn project_last_term(&self, decisions: &mut [f64], relative_margin: f64) {
        let excess = self.compute_excess(decisions);
        if !self.accepts_excess(excess)
            && let Some(term) = self.terms.last()
        {
            self.absorb_excess(term, decisions, excess, relative_margin * self.scale);
        }
    }

    /// Decreases `term` by all of `excess`, as far as its domain allows, and returns the actual decrease.
    fn absorb_excess(&self, term: &Term, decisions: &mut [f64], excess: f64, margin: f64) -> f64 {
        let margin = match (self.comparison, &term.domain.levels) {
            (_, None) => margin,
            (Comparison::Below, Some(_)) => margin.max(MIN_STRICT_MARGIN * self.scale),
            (_, Some(_)) => 0.0,
        };
        let amount = excess + margin;
        let rounding = match self.comparison {
            Comparison::Equal => Rounding::Nearest,
            Comparison::AtMost | Comparison::Below => term.get_outward_rounding(amount),
        };
        term.decrease(decisions, amount, rounding)
    }
}
