//! A formula with unknown thresholds and time bounds, as in Asarin, Donzé, Maler and Ničković, "Parametric
//! identification of temporal properties", RV 2011.

use super::formula::{Formula, IntervalError, Node};
use super::parser::{ParseError, Scope};
use crate::expr::Expr;

/// A formula with unknown thresholds and time bounds.
#[derive(Clone, Debug)]
pub struct FormulaTemplate {
    /// It refers to each unknown as to a signal.
    pub(super) formula: Formula,
    unknowns: Vec<String>,
}

impl FormulaTemplate {
    /// `formula` must have been parsed with `unknowns` as its [`Scope::unknowns`].
    pub fn new(formula: Formula, unknowns: &[String]) -> Self {
        Self { formula, unknowns: unknowns.into() }
    }

    /// Parses `text`, with the unknowns of `scope`.
    pub fn parse(text: &str, scope: &Scope) -> Result<Self, ParseError> {
        Ok(Self::new(Formula::parse(text, scope)?, &scope.unknowns))
    }

    /// The formula with one of `values` for each unknown. The error says why an interval is then invalid.
    pub fn instantiate(&self, values: &[f64]) -> Result<Formula, IntervalError> {
        let mut formula = self.formula.clone();
        let mut replacements = Vec::new();
        for reference in std::mem::take(&mut formula.readings) {
            if let Some(unknown_index) = self.unknowns.iter().position(|name| *name == reference.signal) {
                replacements.push(Expr::constant(values[unknown_index]));
            } else {
                replacements.push(Expr::variable(formula.readings.len()));
                formula.readings.push(reference);
            }
        }
        let substitute =
            |expression: &Expr| expression.substitute_variables(|variable| replacements[variable].clone());
        for predicate in &mut formula.predicates {
            let [left, right] = &mut predicate.sides;
            for expression in [&mut predicate.margin, &mut left.value, &mut right.value] {
                *expression = substitute(expression);
            }
        }
        formula.bounds.clear();
        for interval in formula.nodes.iter_mut().filter_map(Node::interval_mut) {
            for bound in [&mut interval.lower, &mut interval.upper] {
                if let Some(expression) = self.decode_time_bound(*bound) {
                    *bound = substitute(expression).as_constant().expect("a time bound contains no signal");
                }
            }
            interval.validate()?;
        }
        Ok(formula)
    }

    /// The expression that an interval's `bound` encodes, if it depends on an unknown.
    pub(super) fn decode_time_bound(&self, bound: f64) -> Option<&Expr> {
        (bound < 0.0).then(|| &self.formula.bounds[-bound as usize - 1])
    }
}
