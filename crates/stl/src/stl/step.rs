//! A formula as a list of monotone steps, with its negations pushed down to the predicates.

use std::collections::HashMap;
use std::ops::Range;

use super::formula::{Formula, Interval, Node, NodeId};
use super::window::{Span, TimeWindow, Window};

/// A wider junction is split into several steps, because all operands of a step are in memory at once.
const MAX_JUNCTION_OPERANDS: usize = 256;

/// One operation of a [`Plan`](super::Plan), with the samples at which it is evaluated.
#[derive(Clone, Debug)]
pub struct Step {
    /// The operation.
    pub op: Op,
    /// The samples at which the plan's result depends on this step.
    pub samples: Range<usize>,
    /// For a temporal step, its window at each of `samples`.
    pub spans: Vec<Span>,
    /// From this sample on, the step also depends on what follows the trace.
    pub known_end: usize,
    pub(super) window: Option<Window>,
    /// The index of the last step that has this one as an operand.
    pub(super) last_reader: usize,
    /// Whether it is `next`, `prev` or a junction with such an operand.
    ///
    /// Between samples, such a junction has its own value at the sample in force as one more operand. So
    /// `always (rise(p) -> q)` needs `q` only at the edge, and `always ((rise(p) -> q) and r)` needs `r` at all
    /// times.
    pub(super) is_sample_based: bool,
    /// Whether its value can change between two samples.
    pub(super) has_breakpoints: bool,
    /// Whether another step reads its value between two samples.
    pub(super) is_read_between_samples: bool,
}

impl Step {
    /// Those of `samples` at which the step depends on the trace alone.
    #[inline]
    pub fn get_known_samples(&self) -> Range<usize> {
        self.samples.start..self.known_end.clamp(self.samples.start, self.samples.end)
    }

    /// Whether it must be evaluated between samples.
    pub(super) fn is_continuous(&self) -> bool {
        self.has_breakpoints && self.is_read_between_samples
    }

    /// Whether it is `next` or `prev`.
    fn reads_samples_only(&self) -> bool {
        matches!(self.window, Some(Window::Next | Window::Previous))
    }

    pub(super) fn get_time_window(&self) -> Option<TimeWindow> {
        if let Some(Window::Timed(window)) = self.window { Some(window) } else { None }
    }
}

/// A predicate or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Literal {
    /// The index in [`Formula::predicates`].
    pub predicate: usize,
    /// Whether the literal is the predicate's negation.
    pub negated: bool,
}

impl Literal {
    /// The factor from the predicate's robustness to the literal's: 1 or -1.
    #[inline]
    pub fn sign(self) -> f64 {
        if self.negated { -1.0 } else { 1.0 }
    }
}

/// The operation of a [`Step`]. Operands are indices of earlier steps.
#[derive(Clone, Debug)]
pub enum Op {
    /// The value of a literal, which the caller supplies.
    Literal(Literal),
    /// The minimum or maximum of several steps. With no operands, it is a constant.
    Junction {
        /// Whether it is a conjunction.
        is_min: bool,
        /// The steps to combine.
        operands: Vec<usize>,
    },
    /// The minimum or maximum of one step over a window.
    Window {
        /// Whether it is the minimum.
        is_min: bool,
        /// The step to read.
        operand: usize,
    },
    /// `right` holds somewhere in the window, and `left` from the window's near end up to there.
    Until {
        /// Whether it is the dual, with minima and maxima swapped.
        is_min: bool,
        /// Whether the window is in the past, as for `since`.
        is_past: bool,
        /// The left operand.
        left: usize,
        /// The right operand.
        right: usize,
    },
}

impl Op {
    /// The indices of the steps that it reads.
    pub fn operands(&self) -> Vec<usize> {
        match *self {
            Self::Literal(_) => vec![],
            Self::Junction { ref operands, .. } => operands.clone(),
            Self::Window { operand, .. } => vec![operand],
            Self::Until { left, right, .. } => vec![left, right],
        }
    }
}

/// The step index of each node, keyed by the node and whether it is negated.
pub type StepIndices = HashMap<(NodeId, bool), usize>;

/// The steps of `root` in evaluation order, on no samples. The last is the result.
pub fn lower_formula(formula: &Formula, root: NodeId) -> (Vec<Step>, StepIndices) {
    let mut lowering = Lowering { formula, steps: Vec::new(), step_indices: HashMap::new() };
    lowering.lower_node(root, false);
    let mut steps = lowering.steps;
    for index in (0..steps.len()).rev() {
        let step = &steps[index];
        let reads_between_samples =
            step.get_time_window().is_some() || step.is_read_between_samples && !step.reads_samples_only();
        for operand in step.op.operands() {
            steps[operand].is_read_between_samples |= reads_between_samples;
            steps[operand].last_reader = steps[operand].last_reader.max(index);
        }
    }
    (steps, lowering.step_indices)
}

/// Each method appends steps, and returns the index of the step that holds its result.
struct Lowering<'a> {
    formula: &'a Formula,
    steps: Vec<Step>,
    step_indices: StepIndices,
}

impl Lowering<'_> {
    fn lower_node(&mut self, node: NodeId, negated: bool) -> usize {
        if let Some(&index) = self.step_indices.get(&(node, negated)) {
            return index;
        }
        let future = |interval| Window::Timed(TimeWindow::Future(interval));
        let past = |interval| Window::Timed(TimeWindow::Past(interval));
        let index = match self.formula.nodes[node] {
            Node::Constant(value) => self.push_junction(value != negated, vec![]),
            Node::Predicate(predicate) => self.push_step(Op::Literal(Literal { predicate, negated }), None),
            Node::Not(operand) => self.lower_node(operand, !negated),
            Node::And(ref operands) => self.lower_junction(!negated, operands, negated),
            Node::Or(ref operands) => self.lower_junction(negated, operands, negated),
            Node::Implies(premise, conclusion) => self.lower_implication(premise, conclusion, negated),
            Node::Iff(left, right) => {
                let forward = self.lower_implication(left, right, negated);
                let backward = self.lower_implication(right, left, negated);
                self.push_junction(!negated, vec![forward, backward])
            }
            Node::Next(operand) => self.lower_window(!negated, Window::Next, operand, negated),
            Node::Previous(operand) => self.lower_window(!negated, Window::Previous, operand, negated),
            Node::Always(interval, operand) => {
                self.lower_window(!negated, future(interval), operand, negated)
            }
            Node::Eventually(interval, operand) => {
                self.lower_window(negated, future(interval), operand, negated)
            }
            Node::Historically(interval, operand) => {
                self.lower_window(!negated, past(interval), operand, negated)
            }
            Node::Once(interval, operand) => self.lower_window(negated, past(interval), operand, negated),
            Node::Until(interval, left, right)
            | Node::Release(interval, left, right)
            | Node::Since(interval, left, right) => self.lower_until(node, interval, [left, right], negated),
        };
        self.step_indices.insert((node, negated), index);
        index
    }

    fn lower_junction(&mut self, is_min: bool, nodes: &[NodeId], negated: bool) -> usize {
        let mut operands = Vec::new();
        for &node in nodes {
            if operands.len() == MAX_JUNCTION_OPERANDS {
                operands = vec![self.push_junction(is_min, operands)];
            }
            operands.push(self.lower_node(node, negated));
        }
        self.push_junction(is_min, operands)
    }

    fn lower_implication(&mut self, premise: NodeId, conclusion: NodeId, negated: bool) -> usize {
        let operands = vec![self.lower_node(premise, !negated), self.lower_node(conclusion, negated)];
        self.push_junction(negated, operands)
    }

    fn lower_window(&mut self, is_min: bool, window: Window, node: NodeId, negated: bool) -> usize {
        let operand = self.lower_node(node, negated);
        self.push_step(Op::Window { is_min, operand }, Some(window))
    }

    /// Lowers `node`, which is an `until`, `release` or `since`.
    fn lower_until(
        &mut self,
        node: NodeId,
        interval: Interval,
        operands: [NodeId; 2],
        negated: bool,
    ) -> usize {
        let is_min = matches!(self.formula.nodes[node], Node::Release(..)) != negated;
        let is_past = matches!(self.formula.nodes[node], Node::Since(..));
        let window = if is_past { TimeWindow::Past(interval) } else { TimeWindow::Future(interval) };
        let [left, right] = operands.map(|operand| self.lower_node(operand, negated));
        let op = Op::Until { is_min, is_past, left, right };
        let within_window = self.push_step(op, Some(Window::Timed(window)));
        if interval.lower == 0.0 && !interval.lower_open {
            return within_window;
        }
        let gap = if is_past { TimeWindow::AfterPast(interval) } else { TimeWindow::BeforeFuture(interval) };
        let within_gap = self.lower_window(!is_min, Window::Timed(gap), operands[0], negated);
        self.push_junction(!is_min, vec![within_gap, within_window])
    }

    fn push_junction(&mut self, is_min: bool, operands: Vec<usize>) -> usize {
        self.push_step(Op::Junction { is_min, operands }, None)
    }

    fn push_step(&mut self, op: Op, window: Option<Window>) -> usize {
        let operands = op.operands();
        let is_sample_based = match window {
            Some(window) => !matches!(window, Window::Timed(_)),
            None => operands.iter().any(|&operand| self.steps[operand].is_sample_based),
        };
        let adds_breakpoints = match (&op, window) {
            (Op::Literal(literal), _) => self.formula.get_shifts(literal.predicate).next().is_some(),
            (_, Some(Window::Timed(window))) => !window.is_unrestricted(),
            _ => false,
        };
        let inherits_breakpoints = operands.iter().any(|&operand| self.steps[operand].has_breakpoints);
        let mut step = Step {
            op,
            samples: 0..0,
            spans: vec![],
            known_end: usize::MAX,
            window,
            last_reader: 0,
            is_sample_based,
            has_breakpoints: false,
            is_read_between_samples: false,
        };
        step.has_breakpoints = !step.reads_samples_only() && (adds_breakpoints || inherits_breakpoints);
        self.steps.push(step);
        self.steps.len() - 1
    }
}
