//! Whether increasing an unknown makes a template easier or harder to satisfy, on every trace.
//!
//! The rules for the operators are the polarities of Asarin, Donzé, Maler and Ničković, "Parametric identification
//! of temporal properties", RV 2011. Arithmetic is differentiated over intervals. So a template that is reported as
//! monotonic is so, and a few that are monotonic are not recognised.

use super::derivative::{DerivativeAlgebra, DualRange, UNBOUNDED_RANGE};
use super::formula::{Interval, Node, Relation};
use super::template::FormulaTemplate;
use crate::expr::Expr;
use crate::signal::Range;

/// The effects that increasing an unknown may have. Each is given by the description of a subformula that has it.
#[derive(Clone, Debug, Default)]
pub struct Monotonicity {
    /// A subformula that may become easier to satisfy.
    pub loosened_subformula: Option<String>,
    /// A subformula that may become harder to satisfy.
    pub tightened_subformula: Option<String>,
}

impl Monotonicity {
    /// The effects of both. Where both have an effect, the description is that of `self`.
    pub fn union(self, other: Self) -> Self {
        Self {
            loosened_subformula: self.loosened_subformula.or(other.loosened_subformula),
            tightened_subformula: self.tightened_subformula.or(other.tightened_subformula),
        }
    }

    fn negate(self) -> Self {
        Self {
            loosened_subformula: self.tightened_subformula,
            tightened_subformula: self.loosened_subformula,
        }
    }

    /// The effects on a subformula that occurs with both polarities.
    fn into_both_polarities(self) -> Self {
        self.clone().union(self.negate())
    }
}

impl FormulaTemplate {
    /// The effects of increasing the unknown `name`. `get_range` gives the range of each signal or unknown that has one.
    pub fn analyze_monotonicity(
        &self,
        name: &str,
        get_range: impl Fn(&str) -> Option<Range>,
    ) -> Monotonicity {
        let variables = self.formula.readings.iter().map(|reference| {
            DualRange::from_variable(
                get_range(&reference.signal).unwrap_or(UNBOUNDED_RANGE),
                reference.signal == name,
            )
        });
        let mut analysis = MonotonicityAnalysis {
            template: self,
            algebra: DerivativeAlgebra(variables.collect()),
            node_results: Vec::new(),
        };
        for node in &self.formula.nodes {
            let result = analysis.analyze_node(node);
            analysis.node_results.push(result);
        }
        analysis.node_results.swap_remove(self.formula.root)
    }
}

struct MonotonicityAnalysis<'a> {
    template: &'a FormulaTemplate,
    algebra: DerivativeAlgebra,
    /// The result of each node so far.
    node_results: Vec<Monotonicity>,
}

impl MonotonicityAnalysis<'_> {
    fn analyze_node(&mut self, node: &Node) -> Monotonicity {
        let operand_results = node.operands().into_iter().map(|operand| self.node_results[operand].clone());
        let operands = operand_results.fold(Monotonicity::default(), Monotonicity::union);
        match *node {
            Node::Predicate(index) => {
                let predicate = &self.template.formula.predicates[index];
                let result = self.analyze_expression(&predicate.margin, format!("`{}`", predicate.text));
                if predicate.relation == Relation::Zero { result.into_both_polarities() } else { result }
            }
            Node::Not(_) => operands.negate(),
            Node::Implies(premise, conclusion) => {
                self.node_results[premise].clone().negate().union(self.node_results[conclusion].clone())
            }
            Node::Iff(..) => operands.into_both_polarities(),
            Node::Always(interval, _) => operands.union(self.analyze_interval(interval, "always").negate()),
            Node::Historically(interval, _) => {
                operands.union(self.analyze_interval(interval, "historically").negate())
            }
            Node::Release(interval, ..) => {
                operands.union(self.analyze_interval(interval, "release").negate())
            }
            Node::Eventually(interval, _) => operands.union(self.analyze_interval(interval, "eventually")),
            Node::Once(interval, _) => operands.union(self.analyze_interval(interval, "once")),
            Node::Until(interval, ..) => operands.union(self.analyze_interval(interval, "until")),
            Node::Since(interval, ..) => operands.union(self.analyze_interval(interval, "since")),
            Node::Constant(_) | Node::And(_) | Node::Or(_) | Node::Next(_) | Node::Previous(_) => operands,
        }
    }

    /// The effects on an `operator` that a wider `interval` makes easier to satisfy.
    fn analyze_interval(&mut self, interval: Interval, operator: &str) -> Monotonicity {
        let mut analyze_bound = |bound: f64, bound_name: &str| match self.template.decode_time_bound(bound) {
            Some(expression) => {
                self.analyze_expression(expression, format!("the {bound_name} of the window of `{operator}`"))
            }
            None => Monotonicity::default(),
        };
        analyze_bound(interval.lower, "start").negate().union(analyze_bound(interval.upper, "end"))
    }

    /// The effects on a subformula that a greater `expression` makes easier to satisfy.
    fn analyze_expression(&mut self, expression: &Expr, description: String) -> Monotonicity {
        let derivative = expression.interpret(&mut self.algebra).derivative;
        Monotonicity {
            loosened_subformula: (derivative.high > 0.0).then(|| description.clone()),
            tightened_subformula: (derivative.low < 0.0).then_some(description),
        }
    }
}
