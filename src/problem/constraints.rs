//! The table `[constraints]`: linear conditions on parameters, on inputs at all times, and on single knots.

use std::collections::{BTreeMap, HashMap};

use super::definition::ProblemDefinition;
use super::location::Located;
use crate::error::{Error, Result};
use crate::signal::{Comparison, Constraint, Input, Interpolation, Space, Term};
use crate::stl::{Formula, Node, Predicate, Relation, Scope};

/// The maximum number of terms in all constraints, once each is expanded for every time at which it is checked.
const MAX_TERMS: usize = 100_000;

/// The relative difference up to which two segment boundaries are the same time.
const BOUNDARY_TOLERANCE: f64 = 1e-12;

/// What a name in a constraint refers to: a parameter, an input at all times, or one knot of an input.
#[derive(Clone, Copy)]
struct ConstraintOperand {
    signal_index: usize,
    knot_index: Option<usize>,
}

impl ConstraintOperand {
    /// The input, if this refers to one at all times.
    fn get_input(self, space: &Space) -> Option<&Input> {
        let (_, input) = space.inputs.get_index(self.signal_index)?;
        self.knot_index.is_none().then_some(input)
    }
}

/// The comparison of a weighted sum of operands with `bound`.
struct LinearCondition {
    weights: Vec<(ConstraintOperand, f64)>,
    comparison: Comparison,
    bound: f64,
}

/// A time at which a condition is checked.
#[derive(Clone, Copy)]
struct CheckTime {
    time: f64,
    /// A time inside the interval that `time` bounds, which selects the segment of a piecewise constant input.
    interior_time: f64,
}

/// Adds the constraints of `problem` to `space`, and checks that some input satisfies them.
pub fn add_constraints(problem: &ProblemDefinition, space: &mut Space) -> Result<()> {
    let parser = ConstraintParser::new(problem, space);
    let first_decisions: Vec<usize> = space.iter_decision_blocks().map(|block| block.start).collect();
    let mut source_locations = Vec::new();
    let mut term_count = 0;
    for text in problem.constraints.values() {
        for condition in parser.parse_conditions(text, space)? {
            let mut constraints = Vec::new();
            for check_time in list_check_times(&condition, space) {
                let terms = expand_terms(&condition, check_time, space, &first_decisions);
                term_count += terms.len();
                if term_count > MAX_TERMS {
                    let message = format!("written out, the constraints have over {MAX_TERMS} terms");
                    return Err(text.create_error(message));
                }
                constraints.push(Constraint::new(terms, condition.comparison, condition.bound));
            }
            constraints.dedup();
            for constraint in constraints {
                source_locations.push(&text.location);
                space.add_constraint(constraint);
            }
        }
    }
    space.find_feasible_point().map_err(|error| {
        let location = source_locations.get(error.constraint_index).copied().unwrap_or(&problem.location);
        location.create_error(
            "found no input that meets this together with the ranges, rates and other constraints",
        )
    })
}

struct ConstraintParser {
    scope: Scope,
    operands: HashMap<String, ConstraintOperand>,
}

impl ConstraintParser {
    fn new(problem: &ProblemDefinition, space: &Space) -> Self {
        let mut parser = Self { scope: Scope::default(), operands: HashMap::new() };
        for (signal_index, (name, input)) in space.inputs.iter().enumerate() {
            for knot_index in 0..input.knots().len() {
                let operand = ConstraintOperand { signal_index, knot_index: Some(knot_index) };
                parser.add_operand(format!("{name}.{}", knot_index + 1), operand);
            }
        }
        for (signal_index, (name, _)) in space.iter_ranges().enumerate() {
            parser.add_operand(name.clone(), ConstraintOperand { signal_index, knot_index: None });
        }
        for (name, number) in &problem.constants {
            parser.scope.constants.insert(name.clone(), number.value.to_f64());
        }
        parser
    }

    fn add_operand(&mut self, name: String, operand: ConstraintOperand) {
        self.scope.signals.push(name.clone());
        self.operands.insert(name, operand);
    }

    /// The conditions that `text` joins with `and`.
    fn parse_conditions(&self, text: &Located<String>, space: &Space) -> Result<Vec<LinearCondition>> {
        let formula = Formula::parse(&text.value, &self.scope)
            .map_err(|error| text.create_span_error(error.span, error.message))?;
        let mut conditions = Vec::new();
        for predicate in collect_conjoined_predicates(&formula).ok_or_else(|| create_nonlinear_error(text))? {
            let margin = predicate.margin.to_affine().ok_or_else(|| create_nonlinear_error(text))?;
            let mut weights = Vec::new();
            for &(reference_index, weight) in &margin.weights {
                let reference = &formula.readings()[reference_index];
                if reference.shift != 0.0 {
                    return Err(create_nonlinear_error(text));
                }
                let operand = self.operands[&reference.signal];
                validate_operand(text, &reference.signal, operand, space)?;
                weights.push((operand, -weight));
            }
            let comparison = match predicate.relation {
                Relation::Positive => Comparison::Below,
                Relation::NonNegative => Comparison::AtMost,
                Relation::Zero => Comparison::Equal,
            };
            conditions.push(LinearCondition { weights, comparison, bound: margin.constant });
        }
        Ok(conditions)
    }
}

fn create_nonlinear_error(text: &Located<String>) -> Error {
    text.create_error(
        "a constraint compares sums of names times finite numbers, as in `a + 2 * b <= 1`; join several with `and`",
    )
}

/// Fails if the operand `name` is not linear in the decisions.
fn validate_operand(
    text: &Located<String>,
    name: &str,
    operand: ConstraintOperand,
    space: &Space,
) -> Result<()> {
    let is_input = operand.signal_index < space.inputs.len();
    let reason = match operand.get_input(space) {
        _ if is_input && space.is_fixed(operand.signal_index) => "it comes from a file",
        Some(_) if space.has_free_switch_times(operand.signal_index) => "its switching times are searched",
        Some(input) if input.interpolation == Interpolation::Pchip => "it is not linear between its knots",
        None if !is_input && space.iter_switch_names().any(|switch_name| switch_name == name) => {
            "it is a switching time"
        }
        _ => return Ok(()),
    };
    Err(text.create_error(format!("`{name}` cannot be constrained, because {reason}")))
}

/// The predicates of `formula` from left to right, if it has no other operator than `and`.
fn collect_conjoined_predicates(formula: &Formula) -> Option<Vec<&Predicate>> {
    let mut predicates = Vec::new();
    let mut is_visited = vec![false; formula.nodes().len()];
    let mut stack = vec![formula.root()];
    while let Some(node) = stack.pop() {
        if std::mem::replace(&mut is_visited[node], true) {
            continue;
        }
        match &formula.nodes()[node] {
            Node::Predicate(predicate_index) => predicates.push(&formula.predicates()[*predicate_index]),
            Node::And(operands) => stack.extend(operands.iter().rev()),
            _ => return None,
        }
    }
    Some(predicates)
}

/// Both ends of each interval in which the sum of `condition` is linear in time, and the horizon.
fn list_check_times(condition: &LinearCondition, space: &Space) -> Vec<CheckTime> {
    let horizon = space.horizon();
    let inputs = condition.weights.iter().filter_map(|(operand, _)| operand.get_input(space));
    let mut boundaries: Vec<f64> = inputs.flat_map(|input| input.boundaries.iter().copied()).collect();
    boundaries.retain(|&boundary| boundary < horizon);
    boundaries.extend([0.0, horizon]);
    boundaries.sort_by(f64::total_cmp);
    boundaries.dedup_by(|later, earlier| *later - *earlier <= BOUNDARY_TOLERANCE * *later);

    let mut check_times = Vec::new();
    for &[start, end] in boundaries.array_windows() {
        check_times.extend([start, end].map(|time| CheckTime { time, interior_time: start.midpoint(end) }));
    }
    check_times.push(CheckTime { time: horizon, interior_time: horizon });
    check_times
}

/// The sum of `condition` at `check_time`, in terms of decisions. `first_decisions` has the index of each signal's
/// first one.
fn expand_terms(
    condition: &LinearCondition,
    check_time: CheckTime,
    space: &Space,
    first_decisions: &[usize],
) -> Vec<Term> {
    let mut knot_weights = BTreeMap::<(usize, usize), f64>::new();
    for &(operand, weight) in &condition.weights {
        for (knot_index, fraction) in compute_knot_fractions(operand, check_time, space) {
            *knot_weights.entry((operand.signal_index, knot_index)).or_default() += weight * fraction;
        }
    }
    knot_weights
        .into_iter()
        .map(|((signal_index, knot_index), weight)| Term {
            decision_index: first_decisions[signal_index] + knot_index,
            weight,
            domain: space.get_domain(signal_index),
        })
        .collect()
}

/// The knots that determine `operand` at `check_time`, each with its interpolation weight.
fn compute_knot_fractions(
    operand: ConstraintOperand,
    check_time: CheckTime,
    space: &Space,
) -> Vec<(usize, f64)> {
    match operand.get_input(space) {
        None => vec![(operand.knot_index.unwrap_or(0), 1.0)],
        Some(input) if input.interpolation == Interpolation::Constant => {
            let (segment_index, _) = input.locate_segment(check_time.interior_time);
            vec![(segment_index, 1.0)]
        }
        Some(input) => {
            let (segment_index, fraction) = input.locate_segment(check_time.time);
            vec![(segment_index, 1.0 - fraction), (segment_index + 1, fraction)]
        }
    }
}
