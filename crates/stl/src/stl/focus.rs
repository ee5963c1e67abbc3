//! QB-robustness: Zhang, Lyu, Arcaini, Ma, Hasuo and Zhao, "Effective hybrid system falsification using Monte
//! Carlo tree search guided by QB-robustness", CAV 2021.
//!
//! One occurrence of one predicate is quantitative. Every other is Boolean, as plus or minus infinity, so the
//! monitor's minima and maxima never compare two units.

use super::evaluate::Buffers;
use super::evaluation::{Evaluation, MonitorError, Verdict};
use super::formula::{Formula, Node, NodeId};
use super::lattice::Lattice;
use super::monitor::Monitor;
use super::plan::Plan;
use super::step::Literal;
use crate::signal::Trace;

/// A formula in which only the predicate at the end of one path from the root is quantitative.
pub struct FocusedFormula {
    formula: Formula,
    /// The index of the copy of the predicate at the path's end.
    focused_predicate: usize,
}

impl Formula {
    /// `path` gives the index in [`Node::operands`] to follow at each operator, down to a predicate or constant.
    pub fn focus_on_path(&self, path: &[usize]) -> FocusedFormula {
        let mut formula = self.clone();
        formula.root = formula.copy_path(self.root, path);
        FocusedFormula { formula, focused_predicate: self.predicates.len() }
    }

    /// Copies the nodes on `path`, because other subformulas may share them. Returns the copy of `node`.
    fn copy_path(&mut self, node: NodeId, path: &[usize]) -> NodeId {
        use Node::*;
        let mut copy = self.nodes[node].clone();
        let next_node = match &mut copy {
            Constant(_) => None,
            Predicate(predicate_index) => {
                self.predicates.push(self.predicates[*predicate_index].clone());
                *predicate_index = self.predicates.len() - 1;
                None
            }
            And(operands) | Or(operands) => Some(&mut operands[path[0]]),
            Not(operand) | Next(operand) | Previous(operand) => Some(operand),
            Always(_, operand) | Eventually(_, operand) | Historically(_, operand) | Once(_, operand) => {
                Some(operand)
            }
            Implies(left, right)
            | Iff(left, right)
            | Until(_, left, right)
            | Release(_, left, right)
            | Since(_, left, right) => Some(if path[0] == 0 { left } else { right }),
        };
        if let Some(next_node) = next_node {
            *next_node = self.copy_path(*next_node, &path[1..]);
        }
        self.nodes.push(copy);
        self.nodes.len() - 1
    }
}

impl FocusedFormula {
    /// The QB-robustness on `trace`, which is infinite where the focused predicate cannot change the verdict.
    ///
    /// It only guides a search: it is computed at the samples, and its verdict is the sign of robustness.
    pub fn evaluate(&self, trace: &Trace) -> Result<Evaluation, MonitorError> {
        let plan = Plan::for_trace(&self.formula, self.formula.root, trace, 0..1);
        let monitor = Monitor::from_trace(&self.formula, trace, &plan)?;
        let compute_bound = |past_end: f64| {
            plan.evaluate(&mut Buffers::default(), past_end, |literal, samples, output| {
                *output = monitor.compute_margins(literal.predicate, samples);
                output.iter_mut().for_each(|margin| *margin = self.score_literal(literal, *margin));
            })[0]
        };
        let upper = compute_bound(f64::TOP);
        let lower = if plan.is_open_ended() { compute_bound(f64::BOTTOM) } else { upper };
        Ok(Evaluation { verdict: Verdict::from_bounds(upper >= 0.0, lower >= 0.0), lower, upper })
    }

    fn score_literal(&self, literal: Literal, margin: f64) -> f64 {
        let relation = self.formula.predicates[literal.predicate].relation;
        if margin.is_nan() {
            f64::TOP
        } else if literal.predicate == self.focused_predicate {
            literal.sign() * relation.compute_robustness(margin)
        } else {
            literal.sign() * relation.compute_truth(margin) * f64::INFINITY
        }
    }
}
