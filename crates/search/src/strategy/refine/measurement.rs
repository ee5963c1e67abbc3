//! The scores of one requirement's literals at all timestamps of one trace.

use indexmap::IndexMap;

use crate::surrogate::GridFormula;
use falsum_core::history::{History, estimate_robustness};
use falsum_core::signal::{Trace, find_held_sample};
use falsum_stl::stl::{Buffers, Formula, Lattice, Literal, LiteralScores, Op, Plan, Witness};

/// A conjunction with more operands is ranked as one conjunct.
const MAX_CONJUNCT_COUNT: usize = 16;
/// Satisfying a requirement a complete horizon early counts as this many scales of robustness.
const EARLY_SATISFACTION_BONUS: f64 = 4.0;

/// The predicate and grid step that determine a trace's robustness.
#[derive(Clone, Copy, Debug)]
pub struct CriticalPoint {
    /// The index of the predicate in the formula.
    pub predicate: usize,
    /// The grid step.
    pub step: usize,
}

/// How a literal's scores become its value at a grid step.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sampling {
    /// The score at the step.
    Pointwise,
    /// The extreme score from the step to the next: the minimum if the nearest enclosing temporal operator
    /// takes a minimum, and otherwise the maximum.
    Pooled,
}

pub(super) struct Measurement {
    plan: Plan,
    /// A plan for each outermost conjunct, if there are several.
    conjunct_plans: Vec<Plan>,
    scores: IndexMap<Literal, LiteralScores>,
    /// For each grid step, the index of its first timestamp; then the number of timestamps.
    step_starts: Vec<usize>,
    simulated_step_count: usize,
    /// If the trace is truncated, the robustness that the remaining time counts as.
    truncation_bonus: Option<f64>,
}

impl Measurement {
    /// Returns `None` if `formula` cannot be evaluated on `trace`.
    pub fn new(formula: &Formula, history: &History, trace: &Trace) -> Option<Self> {
        let (plan, scores) = match history.time_shift {
            None => formula.compute_literal_scores(trace).ok()?,
            Some(shift) => {
                let horizon = history.task.space.horizon();
                let (plan, mut scores) = formula.compute_time_scores(trace, shift).ok()?;
                for score in scores.values_mut().flat_map(|scores| &mut scores.values) {
                    *score = score.clamp(-horizon, horizon);
                }
                (plan, scores)
            }
        };
        let conjuncts = formula.find_conjuncts();
        let conjunct_plans = if (2..=MAX_CONJUNCT_COUNT).contains(&conjuncts.len()) {
            conjuncts.into_iter().map(|node| Plan::for_trace(formula, node, trace, 0..1)).collect()
        } else {
            Vec::new()
        };
        let timestamps = trace.time();
        let step_starts = history.grid.time.iter().map(|&time| find_held_sample(timestamps, time));
        Some(Self {
            plan,
            conjunct_plans,
            scores,
            step_starts: step_starts.chain([timestamps.len()]).collect(),
            simulated_step_count: history.grid.count_simulated_steps(trace),
            truncation_bonus: trace
                .is_truncated()
                .then(|| EARLY_SATISFACTION_BONUS * history.compute_remaining_fraction(trace)),
        })
    }

    /// Returns the scores of a literal of `predicate`, at the timestamps that the formula reads.
    pub fn get_scores(&self, predicate: usize) -> &[f64] {
        let literals = [false, true].map(|negated| Literal { predicate, negated });
        literals.iter().find_map(|literal| self.scores.get(literal)).map_or(&[], |scores| &scores.values)
    }

    /// With each predicate divided by its entry in `scales`, returns the robustness of each conjunct and the
    /// critical point of the complete formula.
    pub fn evaluate_scaled(&self, scales: &[f64]) -> (Vec<f64>, Option<CriticalPoint>) {
        let witness = self.evaluate_plan(&self.plan, scales, Witness::TOP, |robustness, predicate, index| {
            Witness { robustness, source: Some((predicate, index)) }
        });
        let critical_point = witness.source.map(|(predicate, index)| CriticalPoint {
            predicate,
            step: self.step_starts.partition_point(|&start| start <= index).saturating_sub(1),
        });
        let conjunct_robustness = if self.conjunct_plans.is_empty() {
            vec![self.estimate_robustness(&self.plan, scales, witness.robustness)]
        } else {
            let plans = self.conjunct_plans.iter();
            plans
                .map(|plan| {
                    self.estimate_robustness(plan, scales, self.compute_bound(plan, scales, f64::TOP))
                })
                .collect()
        };
        (conjunct_robustness, critical_point)
    }

    /// Returns `upper_bound` or, for a truncated trace, an estimate between the bounds.
    fn estimate_robustness(&self, plan: &Plan, scales: &[f64], upper_bound: f64) -> f64 {
        match self.truncation_bonus {
            Some(bonus) => {
                estimate_robustness(self.compute_bound(plan, scales, f64::BOTTOM), upper_bound, bonus)
            }
            None => upper_bound,
        }
    }

    fn compute_bound(&self, plan: &Plan, scales: &[f64], unknown: f64) -> f64 {
        self.evaluate_plan(plan, scales, unknown, |score, _, _| score)
    }

    /// Evaluates `plan` with `unknown` for what the trace leaves open. `create_value` takes a scaled score, its
    /// predicate and the index of its timestamp.
    fn evaluate_plan<V: Lattice>(
        &self,
        plan: &Plan,
        scales: &[f64],
        unknown: V,
        create_value: impl Fn(f64, usize, usize) -> V,
    ) -> V {
        plan.evaluate(&mut Buffers::default(), unknown, |literal, indices, output| {
            let factor = 1.0 / scales[literal.predicate];
            let scores = &self.scores[&literal];
            let values = scores.values.iter().skip(indices.start.saturating_sub(scores.first_index));
            output.extend(values.zip(indices).map(|(score, index)| {
                if score.is_nan() { unknown } else { create_value(score * factor, literal.predicate, index) }
            }));
        })[0]
    }

    /// Returns the unscaled literal values of `formula`. After the end of a truncated trace they are unknown,
    /// and so infinite.
    pub fn sample_literal_values(&self, formula: &GridFormula, sampling: Sampling) -> Vec<f32> {
        let is_under_minimum = self.classify_literals();
        let mut values = Vec::with_capacity(formula.value_count());
        for range in &formula.literals {
            let scores = &self.scores[&range.literal];
            let takes_minimum = is_under_minimum[&range.literal];
            let find_start = |step: usize| self.step_starts[step].saturating_sub(scores.first_index);
            values.extend(range.steps.clone().map(|step| {
                if step >= self.simulated_step_count {
                    return f32::INFINITY;
                }
                let start = find_start(step).min(scores.values.len().saturating_sub(1));
                let end_step = if sampling == Sampling::Pooled { step + 1 } else { step };
                let end = find_start(end_step).max(start + 1).min(scores.values.len());
                let window = scores.values[start..end].iter().copied();
                let extreme =
                    if takes_minimum { window.reduce(Lattice::meet) } else { window.reduce(Lattice::join) };
                extreme.unwrap_or(f64::NAN) as f32
            }));
        }
        values
    }

    /// Returns, for each literal, whether the nearest enclosing temporal operator takes its minimum.
    fn classify_literals(&self) -> IndexMap<Literal, bool> {
        let mut is_step_under_minimum = vec![true; self.plan.steps.len()];
        let mut literals = IndexMap::new();
        for (index, step) in self.plan.steps.iter().enumerate().rev() {
            let is_under_minimum = is_step_under_minimum[index];
            match step.op {
                Op::Literal(literal) => _ = literals.insert(literal, is_under_minimum),
                Op::Junction { ref operands, .. } => {
                    operands.iter().for_each(|&operand| is_step_under_minimum[operand] = is_under_minimum);
                }
                Op::Window { is_min: all, operand } => is_step_under_minimum[operand] = all,
                Op::Until { is_min: all, left, right, .. } => {
                    is_step_under_minimum[left] = !all;
                    is_step_under_minimum[right] = all;
                }
            }
        }
        literals
    }
}
