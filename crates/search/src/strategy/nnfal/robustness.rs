//! The robustness of predicted signals. `signals` has the values of each signal reference at each grid step.

use std::borrow::Cow;
use std::ops::Range;

use crate::surrogate::GridFormula;
use falsum_stl::stl::{Buffers, Lattice, Literal, Relation, Witness};

/// A prediction is never exact, so an equality counts as true within this distance.
const EQUALITY_TOLERANCE: f64 = 0.5;

/// Returns the robustness of a predicate at `step_count` steps. `read_signal` gives the values of a signal
/// reference at those steps.
pub fn evaluate_predicate<'a>(
    grid_formula: &GridFormula,
    predicate_index: usize,
    step_count: usize,
    read_signal: impl Fn(usize) -> Cow<'a, [f64]>,
) -> Vec<f64> {
    let predicate = &grid_formula.formula.predicates()[predicate_index];
    let mut margins = predicate.margin.evaluate_columns(step_count, read_signal);
    if predicate.relation == Relation::Zero {
        for margin in &mut margins {
            *margin = EQUALITY_TOLERANCE - margin.abs();
        }
    }
    margins
}

/// Returns the space robustness, with the predicate and the step that determine it.
pub fn evaluate_witness(
    grid_formula: &GridFormula,
    signals: &[Vec<f64>],
    buffers: &mut Buffers<Witness>,
) -> Witness {
    let plan = &grid_formula.plan;
    let evaluate_literal = |literal: Literal, steps: Range<usize>, witnesses: &mut Vec<Witness>| {
        if steps.is_empty() {
            return;
        }
        let read_signal = |index: usize| plan.read_signal(index, &signals[index], steps.clone());
        let margins = evaluate_predicate(grid_formula, literal.predicate, steps.len(), read_signal);
        witnesses.extend(margins.into_iter().zip(steps).map(|(margin, step)| {
            if margin.is_nan() {
                Witness::TOP
            } else {
                Witness { robustness: literal.sign() * margin, source: Some((literal.predicate, step)) }
            }
        }));
    };
    plan.evaluate(buffers, Witness::TOP, evaluate_literal)[0]
}

/// Returns the time robustness, or `None` if the objective is space robustness.
pub fn evaluate_time_robustness(grid_formula: &GridFormula, signals: &[Vec<f64>]) -> Option<f64> {
    let (shift, timestamps) = grid_formula.timing.as_ref()?;
    let plan = &grid_formula.plan;
    let step_count = grid_formula.step_count;
    let evaluate_literal = |literal: Literal, steps: Range<usize>, robustness: &mut Vec<f64>| {
        let read_signal = |index: usize| plan.read_signal(index, &signals[index], 0..step_count);
        let mut values = evaluate_predicate(grid_formula, literal.predicate, step_count, read_signal);
        for value in &mut values {
            *value = literal.sign() * value.signum();
        }
        shift.score_truths(timestamps, &mut values, f64::INFINITY);
        robustness.extend_from_slice(&values[steps]);
    };
    Some(plan.evaluate(&mut Buffers::default(), f64::INFINITY, evaluate_literal)[0])
}
