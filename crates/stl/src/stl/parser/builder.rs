//! The formula under construction, and the names that are bound so far.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::dialect::Dialect;
use super::error::{ParseError, ParseResult};
use super::scope::Scope;
use crate::expr::Expr;
use crate::stl::fitness::Aggregate;
use crate::stl::formula::{Formula, Node, NodeId, Predicate, SignalReference};
use crate::stl::limits::{MAX_FORMULA_SIZE, MAX_NESTING};

#[derive(Clone)]
pub(super) enum ParsedValue {
    Number(Expr),
    Condition(NodeId),
}

/// A call of a function that the parser's caller provides. Its result is a signal reference of its own.
pub struct FunctionCall {
    /// The index of the function among those provided.
    pub function_index: usize,
    /// The argument expressions.
    pub arguments: Vec<Expr>,
    /// The index of the result in [`Formula::readings`].
    pub reference_index: usize,
    /// The byte range of the call in the text.
    pub span: Range<usize>,
}

/// The state that only the parsing of a fitness has.
pub(super) struct FitnessState {
    pub aggregates: Vec<Aggregate>,
    /// The duration of the traces, in seconds.
    pub horizon: f64,
}

pub(super) struct FormulaBuilder<'a> {
    pub scope: &'a Scope,
    /// The scope's signals and unknowns.
    pub signals: HashSet<&'a str>,
    pub formula: Formula,
    /// The value of each definition; `None` while it is being parsed.
    pub definitions: HashMap<&'a str, Option<ParsedValue>>,
    pub dialect: Option<Dialect>,
    /// The names that a requirement file defines and that are not parsed.
    pub skipped_names: Vec<&'a str>,
    pub fitness: Option<FitnessState>,
    /// The name and value of each index that is bound at this point.
    pub indices: Vec<(String, f64)>,
    /// The name and arity of each function that the caller provides.
    pub custom_functions: &'static [(&'static str, usize)],
    pub calls: Vec<FunctionCall>,
    pub recursion_depth: usize,
    node_heights: Vec<usize>,
    size: usize,
    /// The index of each signal reference, by its signal and the bits of its shift.
    reference_indices: HashMap<(&'a str, u64), usize>,
    /// The node of each distinct predicate, so that a repeated one is evaluated once.
    predicate_nodes: HashMap<String, NodeId>,
}

pub(super) fn create_nesting_error(span: Range<usize>) -> ParseError {
    ParseError::new(format!("the formula is nested more than {MAX_NESTING} deep"), span)
}

impl<'a> FormulaBuilder<'a> {
    pub fn new(scope: &'a Scope) -> Self {
        Self {
            scope,
            signals: scope.signals.iter().chain(&scope.unknowns).map(String::as_str).collect(),
            formula: Formula::default(),
            definitions: HashMap::new(),
            dialect: None,
            skipped_names: Vec::new(),
            fitness: None,
            indices: Vec::new(),
            custom_functions: &[],
            calls: Vec::new(),
            recursion_depth: 0,
            node_heights: Vec::new(),
            size: 0,
            reference_indices: HashMap::new(),
            predicate_nodes: HashMap::new(),
        }
    }

    pub fn is_breach(&self) -> bool {
        self.dialect == Some(Dialect::Breach)
    }

    pub fn is_bound(&self, name: &str) -> bool {
        self.signals.contains(name)
            || self.definitions.contains_key(name)
            || self.get_index_value(name).is_some()
            || self.scope.constants.contains_key(name)
            || self.scope.definitions.contains_key(name)
    }

    pub fn get_index_value(&self, name: &str) -> Option<f64> {
        self.indices.iter().find(|(index_name, _)| index_name == name).map(|&(_, value)| value)
    }

    /// The names of all signals, constants and definitions, in a deterministic order.
    pub fn list_names(&self) -> Vec<&'a str> {
        let mut local_names: Vec<&str> = self.definitions.keys().copied().collect();
        local_names.sort_unstable();
        let Scope { signals, constants, definitions, .. } = self.scope;
        let scope_names =
            signals.iter().chain(constants.keys()).chain(definitions.keys()).map(String::as_str);
        scope_names.chain(local_names).chain(self.skipped_names.iter().copied()).collect()
    }

    /// Counts `size` operators and operands towards the limits.
    pub fn add_to_size(&mut self, size: usize, span: Range<usize>) -> ParseResult<()> {
        self.size += size;
        if self.size > MAX_FORMULA_SIZE {
            return Err(ParseError::new(format!("the formula has more than {MAX_FORMULA_SIZE} parts"), span));
        }
        self.scope.add_to_total_size(size, span)
    }

    pub fn add_node(&mut self, node: Node, span: Range<usize>) -> ParseResult<NodeId> {
        let height = node.operands().iter().map(|&operand| self.node_heights[operand] + 1).max().unwrap_or(0);
        if height > MAX_NESTING {
            return Err(create_nesting_error(span));
        }
        self.add_to_size(1, span)?;
        self.node_heights.push(height);
        self.formula.nodes.push(node);
        Ok(self.formula.nodes.len() - 1)
    }

    pub fn intern_predicate(&mut self, predicate: Predicate, span: Range<usize>) -> ParseResult<NodeId> {
        let key = format!("{:?}{:?}", predicate.margin, predicate.relation);
        if let Some(&node) = self.predicate_nodes.get(&key) {
            return Ok(node);
        }
        let node = self.add_node(Node::Predicate(self.formula.predicates.len()), span)?;
        self.formula.predicates.push(predicate);
        self.predicate_nodes.insert(key, node);
        Ok(node)
    }

    /// The variable for `signal` at a time `shift`.
    pub fn intern_signal_reference(&mut self, signal: &'a str, shift: f64) -> Expr {
        let references = &mut self.formula.readings;
        Expr::variable(*self.reference_indices.entry((signal, shift.to_bits())).or_insert_with(|| {
            references.push(SignalReference { signal: signal.into(), shift });
            references.len() - 1
        }))
    }

    /// The value of a constant `bound`. Any other is stored in `Formula::bounds`, and encoded as described there.
    pub fn encode_time_bound(&mut self, bound: Expr) -> f64 {
        bound.as_constant().unwrap_or_else(|| {
            self.formula.bounds.push(bound);
            -(self.formula.bounds.len() as f64)
        })
    }
}
