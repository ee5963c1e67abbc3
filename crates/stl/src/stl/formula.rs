//! The syntax of a formula, as data that a search can inspect.

use std::collections::BTreeSet;

use crate::expr::Expr;

/// The robustness of an equality that holds.
const TRUE_EQUALITY_ROBUSTNESS: f64 = 0.5;

/// The relative error up to which a time bound is a whole number of grid steps.
const STEP_COUNT_TOLERANCE: f64 = 1e-9;

/// An index into [`Formula::nodes`].
pub type NodeId = usize;

/// A formula of signal temporal logic.
///
/// It is a directed acyclic graph: operands precede their operator, and a named subformula is stored once.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Formula {
    pub(super) nodes: Vec<Node>,
    pub(super) root: NodeId,
    pub(super) predicates: Vec<Predicate>,
    pub(super) readings: Vec<SignalReference>,
    /// The premise of each implication, with its source text.
    pub(super) triggers: Vec<(NodeId, String)>,
    /// Only in a [`Template`](super::Template): the time bounds that depend on an unknown. An interval's bound of
    /// -1 refers to the first, -2 to the second, and so on.
    pub(super) bounds: Vec<Expr>,
}

/// An operator of a formula, with its operands.
#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    /// `true` or `false`.
    Constant(bool),
    /// A comparison, by its index in [`Formula::predicates`].
    Predicate(usize),
    /// `not p`.
    Not(NodeId),
    /// A conjunction.
    And(Vec<NodeId>),
    /// A disjunction.
    Or(Vec<NodeId>),
    /// `p -> q`.
    Implies(NodeId, NodeId),
    /// `p <-> q`.
    Iff(NodeId, NodeId),
    /// `next p`.
    Next(NodeId),
    /// `prev p`, which is true at the first sample.
    Previous(NodeId),
    /// `always[a,b] p`.
    Always(Interval, NodeId),
    /// `eventually[a,b] p`.
    Eventually(Interval, NodeId),
    /// `historically[a,b] p`.
    Historically(Interval, NodeId),
    /// `once[a,b] p`.
    Once(Interval, NodeId),
    /// `p until[a,b] q`.
    Until(Interval, NodeId, NodeId),
    /// `p release[a,b] q`.
    Release(Interval, NodeId, NodeId),
    /// `p since[a,b] q`.
    Since(Interval, NodeId, NodeId),
}

/// The time bounds of a temporal operator, in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// The lower bound, which is finite and not negative.
    pub lower: f64,
    /// The upper bound, which may be infinite.
    pub upper: f64,
    /// Whether `lower` itself is excluded.
    pub lower_open: bool,
    /// Whether `upper` itself is excluded.
    pub upper_open: bool,
}

/// A comparison, rearranged to compare `margin` with zero.
#[derive(Clone, Debug, PartialEq)]
pub struct Predicate {
    /// The difference of the sides. Its variables are indices into [`Formula::readings`].
    pub margin: Expr,
    /// The condition on `margin`.
    pub relation: Relation,
    /// The source text, which may be that of the predicate's negation.
    pub text: String,
    /// The left and the right side, as written.
    pub sides: [Side; 2],
    /// Whether `margin` is the right side minus the left.
    pub swapped: bool,
}

/// One side of a comparison.
#[derive(Clone, Debug, PartialEq)]
pub struct Side {
    /// The expression. Its variables are indices into [`Formula::readings`].
    pub value: Expr,
    /// The source text.
    pub text: String,
}

/// The condition on a predicate's margin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Relation {
    /// `margin > 0`.
    Positive,
    /// `margin >= 0`.
    NonNegative,
    /// `margin == 0`.
    Zero,
}

/// A reference to a signal, such as `x` or `x[t+0.5]`.
#[derive(Clone, Debug, PartialEq)]
pub struct SignalReference {
    /// The signal's name.
    pub signal: String,
    /// The seconds from the evaluation time to the time that is read.
    pub shift: f64,
}

impl Relation {
    /// The robustness of a predicate with this relation and `margin`.
    #[inline]
    pub(super) fn compute_robustness(self, margin: f64) -> f64 {
        match self {
            Self::Zero if margin == 0.0 => TRUE_EQUALITY_ROBUSTNESS,
            Self::Zero => -margin.abs(),
            _ => margin,
        }
    }

    /// 1 if a predicate with this relation and `margin` holds, and otherwise -1.
    #[inline]
    pub(super) fn compute_truth(self, margin: f64) -> f64 {
        let holds = match self {
            Self::Positive => margin > 0.0,
            Self::NonNegative => margin >= 0.0,
            Self::Zero => margin == 0.0,
        };
        if holds { 1.0 } else { -1.0 }
    }
}

/// Why the bounds of a temporal operator are invalid.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum IntervalError {
    /// The lower bound is negative, infinite or NaN.
    #[error("the lower bound must be finite and not negative")]
    InvalidLowerBound {
        /// The lower bound.
        lower: f64,
    },
    /// No time lies between the bounds.
    #[error("the interval is empty; the lower bound comes first")]
    Empty {
        /// The lower bound.
        lower: f64,
        /// The upper bound.
        upper: f64,
    },
}

impl Interval {
    /// The interval of an operator that is written without bounds.
    pub const UNBOUNDED: Self = Self::closed(0.0, f64::INFINITY);

    /// The interval that includes both `lower` and `upper`.
    pub const fn closed(lower: f64, upper: f64) -> Self {
        Self { lower, upper, lower_open: false, upper_open: false }
    }

    /// Checks that the interval starts at a finite time from 0, and is not empty.
    pub(super) fn validate(self) -> Result<(), IntervalError> {
        let Self { lower, upper, lower_open, upper_open } = self;
        if !(lower >= 0.0 && lower.is_finite()) {
            return Err(IntervalError::InvalidLowerBound { lower });
        }
        let is_nonempty = lower < upper || (lower == upper && !lower_open && !upper_open);
        if is_nonempty { Ok(()) } else { Err(IntervalError::Empty { lower, upper }) }
    }
}

impl Node {
    /// The operator's time bounds, if it has any.
    pub(super) fn interval_mut(&mut self) -> Option<&mut Interval> {
        use Node::*;
        match self {
            Always(interval, _) | Eventually(interval, _) | Historically(interval, _) | Once(interval, _) => {
                Some(interval)
            }
            Until(interval, ..) | Release(interval, ..) | Since(interval, ..) => Some(interval),
            _ => None,
        }
    }

    /// The time bounds of a future operator.
    fn get_future_interval(&self) -> Option<Interval> {
        use Node::*;
        match *self {
            Always(interval, _) | Eventually(interval, _) | Until(interval, ..) | Release(interval, ..) => {
                Some(interval)
            }
            _ => None,
        }
    }

    /// Whether it reads its operands at other times.
    pub(super) fn is_temporal(&self) -> bool {
        use Node::*;
        !matches!(self, Constant(_) | Predicate(_) | Not(_) | And(_) | Or(_) | Implies(..) | Iff(..))
    }

    /// The operands, from left to right.
    pub fn operands(&self) -> Vec<NodeId> {
        use Node::*;
        match *self {
            Constant(_) | Predicate(_) => vec![],
            And(ref operands) | Or(ref operands) => operands.clone(),
            Not(operand) | Next(operand) | Previous(operand) => vec![operand],
            Always(_, operand) | Eventually(_, operand) | Historically(_, operand) | Once(_, operand) => {
                vec![operand]
            }
            Implies(left, right) | Iff(left, right) => vec![left, right],
            Until(_, left, right) | Release(_, left, right) | Since(_, left, right) => vec![left, right],
        }
    }
}

impl Formula {
    /// All nodes, each after its operands.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The outermost node.
    pub fn root(&self) -> NodeId {
        self.root
    }

    /// The comparisons.
    pub fn predicates(&self) -> &[Predicate] {
        &self.predicates
    }

    /// The signal references.
    pub fn readings(&self) -> &[SignalReference] {
        &self.readings
    }

    /// The source text of each trigger: the premise of an implication.
    pub fn triggers(&self) -> impl Iterator<Item = &str> {
        self.triggers.iter().map(|(_, text)| text.as_str())
    }

    /// The same formula with `node` as its root.
    pub fn with_root(&self, node: NodeId) -> Self {
        Self { root: node, ..self.clone() }
    }

    /// The time shifts other than 0 of the signals that the predicate `predicate_index` reads.
    pub(super) fn get_shifts(&self, predicate_index: usize) -> impl Iterator<Item = f64> {
        let references = self.predicates[predicate_index].margin.iter_variables();
        references.map(|index| self.readings[index].shift).filter(|&shift| shift != 0.0)
    }

    /// The number of seconds that the formula reads ahead. An operator with no upper bound counts its lower bound.
    pub fn compute_horizon(&self) -> f64 {
        let mut horizons: Vec<f64> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let lookahead = match (node, node.get_future_interval()) {
                (_, Some(interval)) if interval.upper.is_finite() => interval.upper,
                (_, Some(interval)) => interval.lower,
                (&Node::Predicate(index), _) => self.get_shifts(index).fold(0.0, f64::max),
                _ => 0.0,
            };
            horizons.push(
                lookahead + node.operands().iter().map(|&operand| horizons[operand]).fold(0.0, f64::max),
            );
        }
        horizons[self.root]
    }

    /// Whether it has a future operator with no upper bound.
    pub fn is_unbounded(&self) -> bool {
        self.nodes.iter().filter_map(Node::get_future_interval).any(|interval| interval.upper.is_infinite())
    }

    /// The operands of the outermost conjunction, flattened; for any other formula, its root.
    pub fn find_conjuncts(&self) -> Vec<NodeId> {
        let mut unvisited = BTreeSet::from([self.root]);
        let mut conjuncts = Vec::new();
        while let Some(node) = unvisited.pop_last() {
            match &self.nodes[node] {
                Node::And(operands) => unvisited.extend(operands),
                _ => conjuncts.push(node),
            }
        }
        conjuncts
    }

    /// The same formula with time counted in whole steps of `step` seconds.
    ///
    /// An outermost window starts with the step that contains its start. A nested window starts after that step, so
    /// that it never includes the event that opened it.
    pub fn to_step_units(&self, step: f64) -> Self {
        let round_to_steps = |seconds: f64| {
            if seconds == 0.0 { 0.0 } else { (seconds.abs() / step).round().max(1.0).copysign(seconds) }
        };
        let mut converted = self.clone();
        let mut is_nested = vec![false; self.nodes.len()];
        for (id, node) in converted.nodes.iter_mut().enumerate().rev() {
            let mut has_nested_operands = is_nested[id];
            if let Some(interval) = node.interval_mut() {
                let step_count = interval.lower / step;
                let lower = if is_nested[id] {
                    (step_count * (1.0 - STEP_COUNT_TOLERANCE)).ceil()
                } else {
                    (step_count * (1.0 + STEP_COUNT_TOLERANCE)).floor()
                };
                *interval = Interval::closed(lower, round_to_steps(interval.upper).max(lower));
                has_nested_operands = true;
            }
            node.operands().into_iter().for_each(|operand| is_nested[operand] |= has_nested_operands);
        }
        for reference in &mut converted.readings {
            reference.shift = round_to_steps(reference.shift);
        }
        converted
    }
}
