//! The search for an [`Explanation`].
//!
//! The descent follows Ferrère, Maler and Ničković, "Trace diagnostics using temporal implicants", ATVA 2015.
//! Where their implicant includes all of a window, this one continues only from the window's deciding position.

use std::ops::Range;

use super::evaluate::Buffers;
use super::evaluation::{MonitorError, Verdict};
use super::explanation::{Explanation, Fact, Subformula, TimedRobustness};
use super::formula::{Formula, Node, NodeId};
use super::lattice::{Lattice, Witness};
use super::monitor::Monitor;
use super::plan::{Plan, compute_range_hull};
use super::step::Literal;
use super::timeline::Timeline;
use crate::expr::Expr;
use crate::signal::Trace;

/// Once there are this many facts, only the deciding one is still added.
const MAX_FACTS: usize = 6;

/// Once there are this many subformulas, only those that lead to a fact are still added.
const MAX_SUBFORMULAS: usize = 24;

impl Formula {
    /// Evaluates the formula on `trace`, and finds the comparisons and times that decide the verdict.
    pub fn explain(&self, trace: &Trace) -> Result<Explanation, MonitorError> {
        let evaluation = self.judge(trace)?;
        let (root_plan, timeline) = Plan::build_exact(self, Timeline::from_trace(trace), 0..1)?;
        let mut descent = Descent {
            formula: self,
            root_plan: &root_plan,
            monitor: Monitor::from_trace(self, trace, &root_plan)?,
            timeline,
            explanation: Explanation { evaluation, facts: vec![], subformulas: vec![] },
        };
        let uses_upper_bound = evaluation.verdict != Verdict::Satisfied;
        let witness = descent.compute_witnesses(self.root, 0..1, uses_upper_bound)[0];
        let visit = Visit {
            position: 0,
            witness,
            uses_upper_bound,
            is_expected_to_hold: true,
            is_premise: false,
            is_deciding: true,
            run: 0..1,
            covers_window: false,
            is_closest_alternative: false,
        };
        descent.add_subformula(self.root, 0, witness.source.map(|_| visit));
        Ok(descent.explanation)
    }

    /// The values of both sides of the predicate `predicate_index` at `samples` of `trace`.
    ///
    /// # Panics
    ///
    /// If `trace` lacks one of the predicate's signals.
    pub fn evaluate_sides(
        &self,
        predicate_index: usize,
        trace: &Trace,
        samples: Range<usize>,
    ) -> [Vec<f64>; 2] {
        let plan = Plan::for_trace(self, self.root, trace, 0..0);
        let sides = self.predicates[predicate_index].sides.each_ref();
        sides.map(|side| self.evaluate_expression(&side.value, &plan, trace, samples.clone()))
    }

    /// Returns a function from a predicate's index to its truth value at each sample of `trace`.
    ///
    /// # Panics
    ///
    /// The function panics if `trace` lacks one of the predicate's signals.
    pub fn create_truth_evaluator(&self, trace: &Trace) -> impl Fn(usize) -> Vec<bool> {
        let plan = Plan::for_trace(self, self.root, trace, 0..0);
        move |predicate_index| {
            let predicate = &self.predicates[predicate_index];
            let margins = self.evaluate_expression(&predicate.margin, &plan, trace, 0..trace.time().len());
            margins.into_iter().map(|margin| predicate.relation.compute_truth(margin) > 0.0).collect()
        }
    }

    fn evaluate_expression(
        &self,
        expression: &Expr,
        plan: &Plan,
        trace: &Trace,
        samples: Range<usize>,
    ) -> Vec<f64> {
        let get_signal = |index: usize| &trace.columns()[&self.readings[index].signal];
        expression.evaluate_columns(samples.len(), |index| {
            plan.read_signal(index, get_signal(index), samples.clone())
        })
    }
}

/// The state of the descent at one subformula on the path to a fact. The flags are those of [`Fact`].
#[derive(Clone)]
struct Visit {
    position: usize,
    witness: Witness,
    /// Which bound of the subformula's robustness is explained.
    uses_upper_bound: bool,
    is_expected_to_hold: bool,
    is_premise: bool,
    is_deciding: bool,
    /// The positions around `position` with the same verdict and role.
    run: Range<usize>,
    covers_window: bool,
    is_closest_alternative: bool,
}

impl Visit {
    fn holds(&self) -> bool {
        self.witness.robustness > 0.0
    }
}

/// What the descent needs to know of one operand of a visited node.
struct Operand {
    node: NodeId,
    /// Its index in [`Node::operands`].
    index: usize,
    /// The positions at which the operator reads it.
    window: Range<usize>,
    is_temporal: bool,
    is_premise: bool,
    /// Whether the violation needs every operand, or every position of the window.
    needs_all: bool,
    /// Whether it should add a fact even if it does not determine robustness.
    adds_fact: bool,
    /// The result of [`Descent::find_left_failure`], relative to the start of `window`.
    failure_offset: Option<usize>,
}

struct Descent<'a> {
    formula: &'a Formula,
    root_plan: &'a Plan,
    monitor: Monitor<'a>,
    timeline: Timeline<'a>,
    explanation: Explanation,
}

impl Descent<'_> {
    fn is_violated(&self) -> bool {
        self.explanation.evaluation.verdict == Verdict::Violated
    }

    /// The robustness of `node` at `positions`. It is never 0: a margin of 0 gets the sign of its verdict.
    fn compute_witnesses(
        &self,
        node: NodeId,
        positions: Range<usize>,
        uses_upper_bound: bool,
    ) -> Vec<Witness> {
        let plan = Plan::for_timeline(self.formula, node, &self.timeline, positions);
        let unknown = if uses_upper_bound { Witness::TOP } else { Witness::BOTTOM };
        let write_literal = |literal: Literal, positions: Range<usize>, output: &mut Vec<Witness>| {
            let relation = self.formula.predicates[literal.predicate].relation;
            let margins = self.monitor.compute_margins(literal.predicate, positions.clone());
            output.extend(margins.into_iter().zip(positions).map(|(margin, position)| {
                let magnitude = relation.compute_robustness(margin).abs().max(f64::MIN_POSITIVE);
                let robustness = literal.sign() * relation.compute_truth(margin) * magnitude;
                let source = Some((literal.predicate, position));
                if margin.is_nan() { unknown } else { Witness { robustness, source } }
            }));
        };
        plan.evaluate(&mut Buffers::default(), unknown, write_literal).to_vec()
    }

    /// Adds `node` and its operands to the tree. `visit` is `None` if `node` leads to no fact.
    fn add_subformula(&mut self, node: NodeId, depth: usize, mut visit: Option<Visit>) {
        if let Some(visit) = &mut visit
            && let Some(sample_position) = self.find_deciding_sample(node, visit)
        {
            visit.position = sample_position;
            visit.run.start = visit.run.start.min(visit.position);
        }
        let tree_index = self.explanation.subformulas.len();
        self.explanation.subformulas.push(self.create_subformula(node, depth, visit.as_ref()));

        let operator = &self.formula.nodes[node];
        if let (&Node::Predicate(predicate_index), Some(visit)) = (operator, &visit) {
            return self.add_fact(node, predicate_index, visit);
        }
        let mut is_source_found = false;
        for (operand_index, operand) in operator.operands().into_iter().enumerate() {
            let next_visit = visit.as_ref().and_then(|visit| {
                self.visit_operand(node, operand_index, operand, visit, &mut is_source_found)
            });
            if next_visit.is_some() || self.explanation.subformulas.len() < MAX_SUBFORMULAS {
                self.add_subformula(operand, depth + 1, next_visit);
            } else {
                self.explanation.subformulas[tree_index].omitted_count += 1;
            }
        }
    }

    /// If `node` is sample-based and takes its value from the sample in force, the position of that sample.
    fn find_deciding_sample(&self, node: NodeId, visit: &Visit) -> Option<usize> {
        let position = self.timeline.get_position(self.timeline.get_sample_index(visit.position));
        let is_deciding = position != visit.position
            && self.root_plan.find_steps(node).any(|step| step.is_sample_based)
            && self.compute_witnesses(node, position..position + 1, visit.uses_upper_bound)[0]
                == visit.witness;
        is_deciding.then_some(position)
    }

    fn create_subformula(&self, node: NodeId, depth: usize, visit: Option<&Visit>) -> Subformula {
        let read_positions =
            self.root_plan.find_steps(node).map(|step| step.samples.clone()).fold(0..0, compute_range_hull);
        let get_value = |visit: &Visit| TimedRobustness {
            time: self.timeline.get_time(visit.position),
            robustness: if visit.witness.robustness.abs() == f64::MIN_POSITIVE {
                0.0
            } else {
                visit.witness.robustness
            },
            holds: visit.holds(),
        };
        Subformula {
            node,
            depth,
            sample_index: visit.map(|visit| self.timeline.get_sample_index(visit.position)),
            value_between_samples: visit
                .filter(|visit| !self.timeline.is_sample(visit.position))
                .map(get_value),
            is_deciding: visit.is_some_and(|visit| visit.is_deciding),
            read_range: self.timeline.get_sample_range(read_positions),
            omitted_count: 0,
        }
    }

    fn add_fact(&mut self, node: NodeId, predicate_index: usize, visit: &Visit) {
        let witnesses = self.compute_witnesses(node, visit.run.clone(), visit.uses_upper_bound);
        let run = find_run(&witnesses, visit.run.start, visit.position);
        let covers_window = visit.covers_window && run == visit.run && run.len() > 1;
        let sides = self.formula.predicates[predicate_index].sides.each_ref();
        self.explanation.facts.push(Fact {
            predicate: predicate_index,
            time: self.timeline.get_time(visit.position),
            sample_index: self.timeline.get_sample_index(visit.position),
            side_values: sides.map(|side| {
                self.monitor.evaluate_expression(&side.value, visit.position..visit.position + 1)[0]
            }),
            holds: visit.holds(),
            is_expected_to_hold: visit.is_expected_to_hold,
            is_premise: visit.is_premise,
            time_range: [run.start, run.end - 1].map(|position| self.timeline.get_time(position)),
            sample_range: self.timeline.get_sample_range(run),
            covers_window,
            is_closest_alternative: visit.is_closest_alternative || visit.covers_window && !covers_window,
            is_deciding: visit.is_deciding,
        });
    }

    /// The positions at which the temporal `node`, evaluated at `position`, reads `operand`.
    fn find_window(&self, node: NodeId, operand: NodeId, position: usize) -> Range<usize> {
        let plan = Plan::for_timeline(self.formula, node, &self.timeline, position..position + 1);
        plan.steps[plan.step_indices[&(operand, false)]].samples.clone()
    }

    /// If `node` is a false `until` in a violation, the first position at which its left operand fails. The right
    /// operand is irrelevant after that.
    fn find_left_failure(&self, node: NodeId, visit: &Visit) -> Option<usize> {
        let Node::Until(_, left, _) = self.formula.nodes[node] else { return None };
        if !self.is_violated() || visit.holds() {
            return None;
        }
        let window = self.find_window(node, left, visit.position);
        let witnesses = self.compute_witnesses(left, window.clone(), visit.uses_upper_bound);
        let offset =
            witnesses.iter().position(|witness| witness.source.is_some() && witness.robustness < 0.0)?;
        Some(window.start + offset)
    }

    /// The visit to `operand` of `node`, if it contributes to the result. `is_source_found` tells whether the operand
    /// that determines robustness has been visited.
    fn visit_operand(
        &self,
        node: NodeId,
        operand_index: usize,
        operand: NodeId,
        visit: &Visit,
        is_source_found: &mut bool,
    ) -> Option<Visit> {
        let operator = &self.formula.nodes[node];
        let is_temporal = operator.is_temporal();
        let needs_all = self.is_violated() && needs_all_inputs(operator, operand_index, visit.holds());
        let adds_fact = needs_all && !is_temporal && self.explanation.facts.len() < MAX_FACTS;
        if *is_source_found && !adds_fact {
            return None;
        }
        let window = if is_temporal {
            self.find_window(node, operand, visit.position)
        } else {
            visit.position..visit.position + 1
        };
        let failure_offset =
            self.find_left_failure(node, visit).and_then(|position| position.checked_sub(window.start));
        let is_premise = matches!(operator, Node::Implies(..)) && operand_index == 0;
        let polarities: &[bool] = match operator {
            Node::Not(_) => &[true],
            Node::Iff(..) => &[false, true],
            _ => &[is_premise],
        };
        let operand = Operand {
            node: operand,
            index: operand_index,
            window,
            is_temporal,
            is_premise,
            needs_all,
            adds_fact,
            failure_offset,
        };
        polarities
            .iter()
            .find_map(|&negated| self.visit_with_polarity(&operand, negated, visit, is_source_found))
    }

    /// Like [`Descent::visit_operand`], given whether the operator reads `operand` `negated`.
    fn visit_with_polarity(
        &self,
        operand: &Operand,
        negated: bool,
        visit: &Visit,
        is_source_found: &mut bool,
    ) -> Option<Visit> {
        let uses_upper_bound = visit.uses_upper_bound != negated;
        let mut witnesses = self.compute_witnesses(operand.node, operand.window.clone(), uses_upper_bound);
        let apply_polarity =
            |witness: &Witness| if negated { -witness.robustness } else { witness.robustness };
        let is_tie = |witness: &Witness| apply_polarity(witness) == visit.witness.robustness;
        let is_source = |witness: &Witness| witness.source == visit.witness.source && is_tie(witness);
        let source_offset = witnesses.iter().position(is_source).filter(|_| !*is_source_found);
        let has_same_verdict =
            |witness: &Witness| witness.source.is_some() && (apply_polarity(witness) > 0.0) == visit.holds();
        let fallback_offset = if operand.is_temporal && operand.index == 0 {
            operand.failure_offset
        } else {
            (operand.adds_fact && has_same_verdict(&witnesses[0])).then_some(0)
        };
        let mut offset = source_offset.or(fallback_offset)?;
        if let Some(last_offset) =
            operand.failure_offset.filter(|&last_offset| operand.index == 1 && offset <= last_offset)
        {
            witnesses.truncate(last_offset + 1);
        }
        let window_start = operand.window.start;
        if operand.is_temporal && operand.needs_all {
            // Of alternatives that fail by the same margin, the one that fails latest is the most informative.
            let ties = (0..witnesses.len()).rev().filter(|&index| is_tie(&witnesses[index]));
            let get_delay = |&index: &usize| {
                witnesses[index].source.map(|(_, position)| position.abs_diff(window_start + index))
            };
            offset = ties.max_by_key(get_delay).unwrap_or(offset);
        }
        *is_source_found |= source_offset.is_some();
        let mut next_visit = Visit {
            position: window_start + offset,
            witness: witnesses[offset],
            uses_upper_bound,
            is_expected_to_hold: visit.is_expected_to_hold != negated,
            is_premise: visit.is_premise || operand.is_premise,
            is_deciding: visit.is_deciding && source_offset.is_some(),
            ..visit.clone()
        };
        if operand.is_temporal {
            next_visit.run = find_run(&witnesses, window_start, next_visit.position);
            next_visit.covers_window =
                operand.needs_all && next_visit.run.len() == witnesses.len() && witnesses.len() > 1;
            next_visit.is_closest_alternative |= visit.covers_window;
        }
        Some(next_visit)
    }
}

/// Whether the truth value `holds` of `operator` needs all its operands, or the whole window of the operand
/// `operand_index`.
fn needs_all_inputs(operator: &Node, operand_index: usize, holds: bool) -> bool {
    use Node::*;
    match operator {
        And(_) | Always(..) | Historically(..) => holds,
        Or(_) | Implies(..) | Eventually(..) | Once(..) => !holds,
        Until(..) | Since(..) => !holds && operand_index == 1,
        Release(..) => holds && operand_index == 1,
        _ => matches!(operator, Iff(..)),
    }
}

/// The positions around `position` with its verdict. `witnesses` start at `first_position`.
fn find_run(witnesses: &[Witness], first_position: usize, position: usize) -> Range<usize> {
    let (before, after) = witnesses.split_at(position - first_position);
    let has_same_verdict =
        |other: &&Witness| other.source.is_some() && (other.robustness > 0.0) == (after[0].robustness > 0.0);
    let start = position - before.iter().rev().take_while(has_same_verdict).count();
    start..position + after.iter().take_while(has_same_verdict).count()
}
