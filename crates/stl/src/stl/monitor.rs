//! The evaluation of a plan on the signals of one trace.

use std::ops::Range;

use indexmap::IndexMap;

use super::evaluate::Buffers;
use super::evaluation::{Evaluation, MonitorError, Verdict};
use super::formula::{Formula, Relation};
use super::lattice::Lattice;
use super::plan::Plan;
use super::step::{Literal, Op};
use super::timeline::Timeline;
use crate::expr::{Expr, dispatch_simd};
use crate::signal::Trace;

/// A literal's robustness at consecutive samples.
#[derive(Clone, Debug)]
pub struct LiteralScores {
    /// The sample of the first value.
    pub first_index: usize,
    /// The robustness at each sample; NaN where the predicate is undefined.
    pub values: Vec<f64>,
}

impl Formula {
    /// Returns the plan for the samples of `trace`, and the robustness of each literal where the plan reads it.
    pub fn compute_literal_scores(
        &self,
        trace: &Trace,
    ) -> Result<(Plan, IndexMap<Literal, LiteralScores>), MonitorError> {
        let plan = Plan::for_trace(self, self.root, trace, 0..1);
        let monitor = Monitor::from_trace(self, trace, &plan)?;
        let mut scores = IndexMap::new();
        for step in &plan.steps {
            if let Op::Literal(literal) = step.op {
                let relation = self.predicates[literal.predicate].relation;
                let mut values = monitor.compute_margins(literal.predicate, step.get_known_samples());
                values
                    .iter_mut()
                    .for_each(|margin| *margin = literal.sign() * relation.compute_robustness(*margin));
                scores.insert(literal, LiteralScores { first_index: step.samples.start, values });
            }
        }
        Ok((plan, scores))
    }

    /// Whether the trigger `trigger_index` may have held at a time that the verdict depends on.
    ///
    /// It is true for a trigger that the formula does not use, which deserves no warning.
    pub fn has_trigger_held(&self, trigger_index: usize, trace: &Trace) -> Result<bool, MonitorError> {
        let premise = self.triggers[trigger_index].0;
        let (root_plan, timeline) = Plan::build_exact(self, Timeline::from_trace(trace), 0..1)?;
        let mut has_held = None;
        for step in root_plan.find_steps(premise) {
            let plan = Plan::for_timeline(self, premise, &timeline, step.samples.clone());
            let mut monitor = Monitor::from_trace(self, trace, &plan)?;
            let mut truths = monitor.run_pass(Relation::compute_truth, f64::TOP, f64::TOP);
            if !step.is_read_between_samples {
                timeline.retain_samples(step.samples.start, &mut truths);
            }
            *has_held.get_or_insert(false) |= truths.iter().any(|&truth| truth > 0.0);
        }
        Ok(has_held.unwrap_or(true))
    }

    /// Whether the windows extend so far past the timestamps `time` that no trace on them violates the formula.
    pub fn is_unfalsifiable_on(&self, time: &[f64]) -> bool {
        let plan = Plan::new(self, time);
        let evaluate_false_literals = |past_end: f64| {
            plan.evaluate(&mut Buffers::default(), past_end, |_, samples, output| {
                output.resize(samples.len(), -1.0)
            })[0]
        };
        evaluate_false_literals(f64::TOP) > 0.0 && evaluate_false_literals(f64::BOTTOM) < 0.0
    }

    /// The signal of each signal reference.
    pub(super) fn find_signals<'a>(&self, trace: &'a Trace) -> Result<Vec<&'a [f64]>, MonitorError> {
        let find_signal =
            |name: &String| trace.signal(name).ok_or_else(|| MonitorError::MissingSignal(name.clone()));
        self.readings.iter().map(|reference| find_signal(&reference.signal)).collect()
    }
}

/// The bounds of robustness at each planned position.
pub struct RobustnessBounds {
    /// `None` if it equals `upper`.
    pub lower: Option<Vec<f64>>,
    pub upper: Vec<f64>,
}

/// Where a predicate is NaN.
#[derive(Clone, Copy)]
struct UndefinedValue {
    predicate_index: usize,
    position: usize,
}

pub struct Monitor<'a> {
    formula: &'a Formula,
    plan: &'a Plan,
    /// The signal of each signal reference.
    signals: Vec<&'a [f64]>,
    pub buffers: Buffers<f64>,
    first_undefined: Option<UndefinedValue>,
}

impl<'a> Monitor<'a> {
    pub fn new(formula: &'a Formula, signals: Vec<&'a [f64]>, plan: &'a Plan) -> Self {
        Self { formula, plan, signals, buffers: Buffers::default(), first_undefined: None }
    }

    pub fn from_trace(formula: &'a Formula, trace: &'a Trace, plan: &'a Plan) -> Result<Self, MonitorError> {
        Ok(Self::new(formula, formula.find_signals(trace)?, plan))
    }

    /// Evaluates the formula at the planned samples of `timeline`, to which the plan is bound.
    pub fn evaluate_samples(&mut self, timeline: &Timeline) -> Result<Vec<Evaluation>, MonitorError> {
        let upper = self.run_pass(Relation::compute_robustness, f64::TOP, f64::TOP);
        let lower = if self.plan.is_open_ended() || self.first_undefined.is_some() {
            self.run_pass(Relation::compute_robustness, f64::BOTTOM, f64::BOTTOM)
        } else {
            upper.clone()
        };

        // The sign of robustness gives the verdict, except at zero.
        let mut resolve_zeros = |bounds: &[f64], unknown: f64| {
            bounds.contains(&0.0).then(|| self.run_pass(Relation::compute_truth, unknown, unknown))
        };
        let upper_truths = resolve_zeros(&upper, f64::TOP);
        let lower_truths = resolve_zeros(&lower, f64::BOTTOM);
        let upper_signs = upper_truths.as_ref().unwrap_or(&upper);
        let lower_signs = lower_truths.as_ref().unwrap_or(&lower);
        let create_evaluation = |index: usize| Evaluation {
            verdict: Verdict::from_bounds(upper_signs[index] > 0.0, lower_signs[index] > 0.0),
            lower: lower[index],
            upper: upper[index],
        };
        let mut evaluations: Vec<Evaluation> = (0..upper.len()).map(create_evaluation).collect();
        timeline.retain_samples(self.plan.get_result_range().start, &mut evaluations);
        self.check_defined(timeline, &evaluations)?;
        Ok(evaluations)
    }

    /// Fails if one of `evaluations` is inconclusive, and would be violated if the undefined literals were false.
    fn check_defined(&mut self, timeline: &Timeline, evaluations: &[Evaluation]) -> Result<(), MonitorError> {
        let Some(UndefinedValue { predicate_index, position }) = self.first_undefined else { return Ok(()) };
        let mut truths = self.run_pass(Relation::compute_truth, f64::TOP, f64::BOTTOM);
        timeline.retain_samples(self.plan.get_result_range().start, &mut truths);
        let mut pairs = evaluations.iter().zip(truths);
        if pairs.any(|(evaluation, truth)| evaluation.verdict == Verdict::Inconclusive && truth < 0.0) {
            let predicate = self.formula.predicates[predicate_index].text.clone();
            return Err(MonitorError::Undefined { predicate, time: timeline.get_time(position) });
        }
        Ok(())
    }

    /// Returns `None` if a predicate is undefined.
    pub fn compute_bounds(&mut self) -> Option<RobustnessBounds> {
        let upper = self.run_pass(Relation::compute_robustness, f64::TOP, f64::TOP);
        let lower = self
            .plan
            .is_open_ended()
            .then(|| self.run_pass(Relation::compute_robustness, f64::BOTTOM, f64::BOTTOM));
        self.first_undefined.is_none().then_some(RobustnessBounds { lower, upper })
    }

    /// The margin of the predicate `predicate_index` at each of `positions`.
    #[inline(always)]
    pub fn compute_margins(&self, predicate_index: usize, positions: Range<usize>) -> Vec<f64> {
        self.evaluate_expression(&self.formula.predicates[predicate_index].margin, positions)
    }

    /// The value of `expression`, whose variables are signal references, at each of `positions`.
    #[inline(always)]
    pub fn evaluate_expression(&self, expression: &Expr, positions: Range<usize>) -> Vec<f64> {
        let read_signal = |index: usize| self.plan.read_signal(index, self.signals[index], positions.clone());
        expression.evaluate_columns(positions.len(), read_signal)
    }

    /// Evaluates the plan once. A predicate's value is `score` of its relation and margin; `past_end` is substituted
    /// for what follows the trace, and `undefined` for a literal that is NaN.
    fn run_pass(&mut self, score: impl Fn(Relation, f64) -> f64, past_end: f64, undefined: f64) -> Vec<f64> {
        let mut buffers = std::mem::take(&mut self.buffers);
        let mut first_undefined = self.first_undefined;
        let result = dispatch_simd(
            #[inline(always)]
            || {
                let values = self.plan.evaluate(
                    &mut buffers,
                    past_end,
                    #[inline(always)]
                    |literal: Literal, positions: Range<usize>, output: &mut Vec<f64>| {
                        let predicate_index = literal.predicate;
                        *output = self.compute_margins(predicate_index, positions.clone());
                        // The fold has no early exit, so it vectorises.
                        let has_nan = output.iter().fold(false, |has_nan, margin| has_nan | margin.is_nan());
                        if has_nan && first_undefined.is_none() {
                            let position =
                                positions.start + output.iter().take_while(|margin| !margin.is_nan()).count();
                            first_undefined = Some(UndefinedValue { predicate_index, position });
                        }
                        // As locals, these stay in registers.
                        let relation = self.formula.predicates[predicate_index].relation;
                        let sign = literal.sign();
                        let substitute = undefined;
                        for margin in output {
                            let value = sign * score(relation, *margin);
                            *margin = if margin.is_nan() { substitute } else { value };
                        }
                    },
                );
                values.to_vec()
            },
        );
        self.buffers = buffers;
        self.first_undefined = first_undefined;
        result
    }
}
