//! The operators of a formula's steps, with their outputs.

use super::error::OnlineError;
use super::operator::{Context, Output, update_output};
use super::pointwise::{
    JunctionOperator, LiteralOperator, NextOperator, OperandReader, PairOperator, PreviousOperator,
};
use super::samples::SampleBuffer;
use super::temporal::{TemporalOperator, Variant};
use super::value::RankedBounds;
use crate::signal::MAX_SAMPLES;
use crate::stl::evaluation::{Evaluation, MonitorError, Verdict};
use crate::stl::fold::UntilState;
use crate::stl::formula::Formula;
use crate::stl::lattice::select_extreme;
use crate::stl::plan::Plan;
use crate::stl::step::{Op, Step};
use crate::stl::window::Window;

/// The maximum number of samples in a window, times the number of steps.
const MAX_VALUES: usize = 60_000_000;

#[derive(Clone)]
enum Stage {
    Literal(LiteralOperator),
    Junction(JunctionOperator),
    Next(NextOperator),
    Previous(PreviousOperator),
    Window { operand: usize, operator: TemporalOperator<RankedBounds> },
    Until(Box<UntilStage>),
}

#[derive(Clone)]
struct UntilStage {
    pair_operator: PairOperator,
    pairs: Output<UntilState<RankedBounds>>,
    operator: TemporalOperator<UntilState<RankedBounds>>,
}

impl Stage {
    /// The stage of `steps[index]`. `is_cumulative` tells of each step whether it has an unbounded future operator.
    fn new(formula: &Formula, steps: &[Step], index: usize, is_cumulative: &[bool]) -> Self {
        match (&steps[index].op, steps[index].window) {
            (&Op::Literal(literal), _) => Self::Literal(LiteralOperator::new(literal, formula)),
            (&Op::Junction { is_min, ref operands }, _) => {
                let (operands, initial_operands): (Vec<usize>, Vec<usize>) =
                    operands.iter().partition(|&&operand| is_cumulative[operand] == is_cumulative[index]);
                let operands = operands.into_iter().map(OperandReader::new).collect();
                let sample_value = steps[index].is_sample_based.then_some(RankedBounds::UNKNOWN);
                Self::Junction(JunctionOperator { is_min, operands, initial_operands, sample_value })
            }
            (&Op::Window { is_min, operand }, Some(Window::Timed(window))) => Self::Window {
                operand,
                operator: TemporalOperator::new(Variant { is_min, is_past: false }, window),
            },
            (&Op::Window { operand, .. }, Some(Window::Next)) => {
                Self::Next(NextOperator { operand: OperandReader::new(operand) })
            }
            (&Op::Window { is_min, operand }, _) => {
                Self::Previous(PreviousOperator { is_min, operand: OperandReader::new(operand) })
            }
            (&Op::Until { is_min, is_past, left, right }, _) => {
                let window = steps[index].get_time_window().expect("`until` has time bounds");
                Self::Until(Box::new(UntilStage {
                    pair_operator: PairOperator { operands: [left, right].map(OperandReader::new) },
                    pairs: Output::new(steps[left].is_continuous() || steps[right].is_continuous()),
                    operator: TemporalOperator::new(Variant { is_min, is_past }, window),
                }))
            }
        }
    }

    /// Appends to `output` the values that have become final. `inputs` are the outputs of the earlier stages.
    #[inline]
    fn update(
        &mut self,
        formula: &Formula,
        inputs: &[Output],
        context: &Context,
        output: &mut Output,
    ) -> Result<(), OnlineError> {
        match self {
            Self::Literal(operator) => update_output(operator, formula, context, output),
            Self::Junction(operator) => update_output(operator, inputs, context, output),
            Self::Next(operator) => update_output(operator, inputs, context, output),
            Self::Previous(operator) => update_output(operator, inputs, context, output),
            Self::Window { operand, operator } => update_output(operator, &inputs[*operand], context, output),
            Self::Until(stage) => {
                update_output(&mut stage.pair_operator, inputs, context, &mut stage.pairs)?;
                update_output(&mut stage.operator, &stage.pairs, context, output)
            }
        }
    }

    /// Lowers each operand's entry in `oldest_indices` to the oldest piece that this stage may read again.
    fn mark_needed_pieces(&self, oldest_indices: &mut [usize]) {
        let mut mark = |step_index: usize, index: usize| {
            oldest_indices[step_index] = oldest_indices[step_index].min(index)
        };
        let readers = match self {
            Self::Literal(_) => return,
            Self::Window { operand, operator } => return mark(*operand, operator.find_oldest_index()),
            Self::Junction(operator) => &operator.operands[..],
            Self::Next(NextOperator { operand }) | Self::Previous(PreviousOperator { operand, .. }) => {
                std::slice::from_ref(operand)
            }
            Self::Until(stage) => &stage.pair_operator.operands,
        };
        for reader in readers {
            mark(reader.step_index, reader.cursor.find_oldest_index());
        }
    }
}

/// A trigger that has not held yet.
#[derive(Clone)]
struct IdleTrigger {
    trigger_index: usize,
    /// A step that computes the premise or its negation.
    step_index: usize,
    /// That step's verdict where the premise is false.
    idle_verdict: Verdict,
}

#[derive(Clone)]
pub struct Pipeline {
    /// One for each step. The last computes the result, at samples only.
    stages: Vec<Stage>,
    outputs: Vec<Output>,
    /// For each step, whether it has an unbounded future operator; see [`TemporalOperator`].
    is_cumulative: Vec<bool>,
    /// Whether the stream is evaluated in discrete time.
    pub is_discrete: bool,
    /// The maximum number of samples in a window.
    pub max_window_size: usize,
    idle_triggers: Vec<IdleTrigger>,
}

impl Pipeline {
    /// A pipeline in discrete time.
    pub fn new(formula: &Formula, plan: &Plan) -> Result<Self, OnlineError> {
        let steps = &plan.steps;
        let mut is_cumulative = Vec::with_capacity(steps.len());
        for step in steps {
            let reads_cumulative = step.op.operands().iter().any(|&operand| is_cumulative[operand]);
            if reads_cumulative && step.window.is_some() {
                return Err(OnlineError::Unbounded);
            }
            is_cumulative.push(
                reads_cumulative || step.get_time_window().is_some_and(|window| window.is_unbounded_future()),
            );
        }
        let create_trigger = |(trigger_index, &(premise, _)): (usize, &(usize, String))| {
            let find_step = |negated, idle_verdict| {
                let step_index = *plan.step_indices.get(&(premise, negated))?;
                Some(IdleTrigger { trigger_index, step_index, idle_verdict })
            };
            find_step(true, Verdict::Satisfied).or_else(|| find_step(false, Verdict::Violated))
        };
        Ok(Self {
            stages: (0..steps.len()).map(|index| Stage::new(formula, steps, index, &is_cumulative)).collect(),
            outputs: steps.iter().map(|step| Output::new(step.is_continuous())).collect(),
            is_cumulative,
            is_discrete: true,
            max_window_size: MAX_SAMPLES.min(MAX_VALUES / steps.len()),
            idle_triggers: formula.triggers.iter().enumerate().filter_map(create_trigger).collect(),
        })
    }

    /// Computes all values that `samples` make final.
    pub fn update(&mut self, formula: &Formula, samples: &SampleBuffer) -> Result<(), OnlineError> {
        let context =
            Context { samples, is_discrete: self.is_discrete, max_window_size: self.max_window_size };
        for (index, stage) in self.stages.iter_mut().enumerate() {
            let (inputs, outputs) = self.outputs.split_at_mut(index);
            stage.update(formula, inputs, &context, &mut outputs[0])?;
        }
        Ok(())
    }

    /// The time and result of each sample that has one, from `first_index` on.
    pub fn get_results(
        &self,
        first_index: usize,
    ) -> impl ExactSizeIterator<Item = (f64, Evaluation)> + use<'_> {
        let pieces = &self.outputs[self.outputs.len() - 1].pieces;
        let indices = first_index..pieces.sample_count();
        let results =
            pieces.positions().get_range(indices.clone()).iter().zip(pieces.values().get_range(indices));
        results.map(|(position, value)| (position.time, value.to_evaluation()))
    }

    /// The evaluation at the first sample of a stream that has ended.
    pub fn evaluate_stream(&self, formula: &Formula, is_truncated: bool) -> Result<Evaluation, MonitorError> {
        let mut values: Vec<RankedBounds> = Vec::with_capacity(self.stages.len());
        for ((stage, output), &is_cumulative) in
            self.stages.iter().zip(&self.outputs).zip(&self.is_cumulative)
        {
            let value = match stage {
                _ if !is_cumulative => output.first_value,
                Stage::Junction(junction) => {
                    let operands = junction
                        .operands
                        .iter()
                        .map(|operand| &operand.step_index)
                        .chain(&junction.initial_operands);
                    operands
                        .map(|&index| values[index])
                        .reduce(|total, value| select_extreme(junction.is_min, total, value))
                }
                Stage::Window { operator, .. } if is_truncated => Some(operator.evaluate_truncated()),
                Stage::Until(stage) if is_truncated => Some(stage.operator.evaluate_truncated()),
                _ => output.pieces.last().map(|(_, value)| value),
            };
            values.push(value.expect("every sample has a value once the stream has ended"));
        }
        let value = values[values.len() - 1];
        let undefined_values = self.stages.iter().filter_map(|stage| match stage {
            Stage::Literal(operator) => Some((operator.literal.predicate, operator.undefined_time?)),
            _ => None,
        });
        match undefined_values.min_by(|first, second| first.1.total_cmp(&second.1)) {
            Some((predicate_index, time)) if value.is_undefined() => Err(MonitorError::Undefined {
                predicate: formula.predicates[predicate_index].text.clone(),
                time,
            }),
            _ => Ok(value.to_evaluation()),
        }
    }

    /// The indices of the triggers that have not held.
    pub fn find_idle_triggers(&mut self) -> Vec<usize> {
        self.remove_held_triggers();
        self.idle_triggers.iter().map(|trigger| trigger.trigger_index).collect()
    }

    /// Drops the pieces that no stage will read again, and the results before `first_unreported`.
    /// Returns the oldest sample that is still needed.
    pub fn drop_unneeded_pieces(&mut self, first_unreported: usize) -> usize {
        self.remove_held_triggers();
        let mut oldest_indices = vec![usize::MAX; self.stages.len()];
        oldest_indices[self.stages.len() - 1] = first_unreported;
        self.stages.iter().for_each(|stage| stage.mark_needed_pieces(&mut oldest_indices));
        let mut oldest_sample = usize::MAX;
        for ((stage, output), oldest_index) in
            self.stages.iter_mut().zip(&mut self.outputs).zip(oldest_indices)
        {
            output.pieces.drop_before(oldest_index);
            oldest_sample = oldest_sample.min(output.pieces.sample_count().saturating_sub(1));
            match stage {
                Stage::Literal(operator) => oldest_sample = oldest_sample.min(operator.find_oldest_sample()),
                Stage::Until(stage) => stage.pairs.pieces.drop_before(stage.operator.find_oldest_index()),
                _ => {}
            }
        }
        oldest_sample
    }

    /// The largest number of pieces that a stage holds.
    pub fn find_max_piece_count(&self) -> usize {
        let pair_counts = self.stages.iter().filter_map(|stage| match stage {
            Stage::Until(stage) => Some(stage.pairs.pieces.len()),
            _ => None,
        });
        self.outputs.iter().map(|output| output.pieces.len()).chain(pair_counts).max().unwrap_or(0)
    }

    fn remove_held_triggers(&mut self) {
        self.idle_triggers.retain(|trigger| {
            let mut pieces = self.outputs[trigger.step_index].pieces.iter();
            pieces.all(|(_, value)| value.to_evaluation().verdict == trigger.idle_verdict)
        });
    }
}
