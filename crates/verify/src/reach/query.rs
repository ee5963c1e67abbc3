//! A requirement on a model, as a set of bad states.

use std::sync::Arc;

use falsum_core::signal::Space;
use falsum_stl::expr::Expr;
use falsum_stl::stl::{Formula, Interval, Node};
use falsum_systems::equations::{Atom, Condition, Model, TIME};

use super::error::QueryError;
use super::linearity;

/// The maximum number of jumps and ticks on a path.
pub const MAX_DEPTH: usize = 1_000;

/// A requirement on a model, both known to be piecewise linear. [`ReachQuery::decide`] answers it.
pub struct ReachQuery<'a> {
    pub(super) model: &'a Arc<Model>,
    pub(super) space: &'a Space,
    pub(super) formula: &'a Formula,
    /// The bad set is the union of these.
    pub(super) bad_conditions: Vec<Condition>,
    /// Whether each slot has one value along a path, whatever the times and rates.
    pub(super) is_discrete: Vec<bool>,
}

impl<'a> ReachQuery<'a> {
    /// Checks that `model` is deterministic and linear on `space`, and that `formula` is a conjunction of
    /// `always` formulas around linear conditions.
    pub fn new(model: &'a Arc<Model>, space: &'a Space, formula: &'a Formula) -> Result<Self, QueryError> {
        let is_discrete = linearity::find_discrete_slots(model, space);
        linearity::check_model(model, space, &is_discrete)?;
        let mut bad_conditions = Vec::new();
        for node in formula.find_conjuncts() {
            let Node::Always(window, operand) = formula.nodes()[node] else {
                return Err(QueryError::NotAnInvariant);
            };
            let negation = Condition::from_formula(formula, operand, true, &|expression| {
                model.translate_expression(formula, expression)
            })?;
            linearity::check_atoms(negation.collect_atoms(), &is_discrete)?;
            for disjunct in split_disjunction(negation) {
                let mut conjuncts = build_window_conditions(window);
                conjuncts.push(disjunct);
                bad_conditions.push(Condition::All(conjuncts));
            }
        }
        Ok(Self { model, space, formula, bad_conditions, is_discrete })
    }
}

/// The conditions for the time to lie in `window`.
fn build_window_conditions(window: Interval) -> Vec<Condition> {
    let mut atoms = Vec::new();
    if window.lower > 0.0 {
        atoms.push(Atom::new(Expr::variable(TIME), Expr::constant(window.lower), window.lower_open, ""));
    }
    if window.upper.is_finite() {
        atoms.push(Atom::new(Expr::constant(window.upper), Expr::variable(TIME), window.upper_open, ""));
    }
    atoms.into_iter().map(Condition::Atom).collect()
}

/// The operands of the outermost disjunction.
fn split_disjunction(condition: Condition) -> Vec<Condition> {
    match condition {
        Condition::Any(operands) => operands.into_iter().flat_map(split_disjunction).collect(),
        other => vec![other],
    }
}
