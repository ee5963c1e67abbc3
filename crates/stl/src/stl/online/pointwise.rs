//! The operators that read their inputs at single instants.

use super::operator::{Context, Operator, Output};
use super::value::RankedBounds;
use crate::stl::cursor::{PieceCursor, Position, WindowCursor};
use crate::stl::fold::UntilState;
use crate::stl::formula::Formula;
use crate::stl::lattice::{get_identity, select_extreme};
use crate::stl::step::Literal;
use crate::stl::window::TimeWindow;

/// A signal reference with a time shift.
#[derive(Clone)]
struct ShiftedReference {
    reference_index: usize,
    cursor: WindowCursor,
    /// The sample that it reads at the current position.
    source_index: usize,
}

#[derive(Clone)]
pub struct LiteralOperator {
    pub literal: Literal,
    /// Sorted by `reference_index`.
    shifted_references: Vec<ShiftedReference>,
    /// The first time at which the predicate was NaN.
    pub undefined_time: Option<f64>,
}

impl LiteralOperator {
    pub fn new(literal: Literal, formula: &Formula) -> Self {
        let mut indices: Vec<usize> = formula.predicates[literal.predicate].margin.iter_variables().collect();
        indices.sort_unstable();
        indices.dedup();
        let create_reference = |reference_index: usize| {
            let window = TimeWindow::from_shift(formula.readings[reference_index].shift)?;
            Some(ShiftedReference { reference_index, cursor: WindowCursor::new(window), source_index: 0 })
        };
        Self {
            literal,
            shifted_references: indices.into_iter().filter_map(create_reference).collect(),
            undefined_time: None,
        }
    }

    /// The oldest sample that a shifted reference may read again.
    pub fn find_oldest_sample(&self) -> usize {
        self.shifted_references
            .iter()
            .map(|shifted| shifted.cursor.find_oldest_index())
            .fold(usize::MAX, usize::min)
    }
}

impl Operator<Formula> for LiteralOperator {
    type Value = RankedBounds;

    #[inline]
    fn prepare(&mut self, context: &Context) {
        for shifted in &mut self.shifted_references {
            shifted.cursor.set_tolerance(|offset| context.samples.tolerance.compute_seconds(offset));
        }
    }

    #[inline]
    fn is_ready(&self, _: &Formula, context: &Context, sample_index: usize) -> bool {
        let samples = context.samples;
        let is_waiting = |shifted: &ShiftedReference| {
            shifted.cursor.is_past_end(samples.positions().get_value(sample_index), samples.last_time(), true)
        };
        samples.has_ended || !self.shifted_references.iter().any(is_waiting)
    }

    #[inline]
    fn evaluate(
        &mut self,
        formula: &Formula,
        context: &Context,
        now: Position,
        sample_index: usize,
    ) -> RankedBounds {
        let samples = context.samples;
        let mut is_past_end = false;
        for shifted in &mut self.shifted_references {
            let overlap =
                shifted.cursor.advance_to(now, samples.positions(), sample_index, samples.last_time());
            shifted.source_index = overlap.end.saturating_sub(1);
            is_past_end |= shifted.cursor.is_past_end(now, samples.last_time(), samples.is_truncated);
        }
        if is_past_end {
            return RankedBounds::UNKNOWN;
        }
        let predicate = &formula.predicates[self.literal.predicate];
        let margin = predicate.margin.evaluate_with(|reference_index| {
            let shifted = self
                .shifted_references
                .binary_search_by_key(&reference_index, |shifted| shifted.reference_index);
            samples.get_value(
                reference_index,
                shifted.map_or(sample_index, |index| self.shifted_references[index].source_index),
            )
        });
        if margin.is_nan() {
            self.undefined_time.get_or_insert(now.time);
        }
        RankedBounds::from_literal(predicate.relation, self.literal.negated, margin)
    }

    fn find_breakpoint(&self, _: &Formula, context: &Context) -> f64 {
        let cursors = self.shifted_references.iter().map(|shifted| &shifted.cursor);
        cursors
            .map(|cursor| cursor.find_breakpoint(context.samples.positions()))
            .fold(f64::INFINITY, f64::min)
    }
}

/// Reads the output of an earlier step at one position after another.
#[derive(Clone)]
pub struct OperandReader {
    pub step_index: usize,
    pub cursor: PieceCursor,
}

impl OperandReader {
    pub fn new(step_index: usize) -> Self {
        Self { step_index, cursor: PieceCursor::default() }
    }

    #[inline]
    fn has_sample(&self, outputs: &[Output], sample_index: usize) -> bool {
        sample_index < outputs[self.step_index].pieces.sample_count()
    }

    #[inline]
    fn read_value(&mut self, outputs: &[Output], context: &Context, now: Position) -> RankedBounds {
        let pieces = &outputs[self.step_index].pieces;
        let tolerance = if now.is_sample() { 0.0 } else { context.compute_tolerance() };
        pieces.values().get_value(self.cursor.advance_to(now, pieces.positions(), tolerance))
    }

    fn find_breakpoint(&self, outputs: &[Output]) -> f64 {
        self.cursor.find_breakpoint(outputs[self.step_index].pieces.positions())
    }
}

#[derive(Clone)]
pub struct JunctionOperator {
    pub is_min: bool,
    pub operands: Vec<OperandReader>,
    /// The steps that count at the first sample only, because another operand is cumulative.
    pub initial_operands: Vec<usize>,
    /// For a sample-based junction, its value at the last sample, which is an operand until the next.
    pub sample_value: Option<RankedBounds>,
}

impl Operator<[Output]> for JunctionOperator {
    type Value = RankedBounds;

    #[inline]
    fn is_ready(&self, outputs: &[Output], _: &Context, sample_index: usize) -> bool {
        self.operands.iter().all(|operand| operand.has_sample(outputs, sample_index))
            && self.initial_operands.iter().all(|&step_index| outputs[step_index].first_value.is_some())
    }

    #[inline]
    fn evaluate(&mut self, outputs: &[Output], context: &Context, now: Position, _: usize) -> RankedBounds {
        let values = self.operands.iter_mut().map(|operand| operand.read_value(outputs, context, now));
        let initial_values =
            self.initial_operands.iter().filter_map(|&step_index| outputs[step_index].first_value);
        let identity = get_identity(self.is_min);
        let held_value = self.sample_value.filter(|_| !now.is_sample()).unwrap_or(identity);
        let result = values
            .chain(initial_values)
            .fold(held_value, |total, value| select_extreme(self.is_min, total, value));
        if let Some(sample_value) = &mut self.sample_value
            && now.is_sample()
        {
            *sample_value = result;
        }
        result
    }

    fn find_breakpoint(&self, outputs: &[Output], _: &Context) -> f64 {
        self.operands.iter().map(|operand| operand.find_breakpoint(outputs)).fold(f64::INFINITY, f64::min)
    }
}

/// Puts the left and the right operand of `until` or `since` on common positions.
#[derive(Clone)]
pub struct PairOperator {
    pub operands: [OperandReader; 2],
}

impl Operator<[Output]> for PairOperator {
    type Value = UntilState<RankedBounds>;

    #[inline]
    fn is_ready(&self, outputs: &[Output], _: &Context, sample_index: usize) -> bool {
        self.operands.iter().all(|operand| operand.has_sample(outputs, sample_index))
    }

    #[inline]
    fn evaluate(&mut self, outputs: &[Output], context: &Context, now: Position, _: usize) -> Self::Value {
        let [left, right] = &mut self.operands;
        UntilState {
            left: left.read_value(outputs, context, now),
            result: right.read_value(outputs, context, now),
        }
    }

    fn find_breakpoint(&self, outputs: &[Output], _: &Context) -> f64 {
        let [left, right] = &self.operands;
        left.find_breakpoint(outputs).min(right.find_breakpoint(outputs))
    }
}

#[derive(Clone)]
pub struct NextOperator {
    pub operand: OperandReader,
}

impl Operator<[Output]> for NextOperator {
    type Value = RankedBounds;

    fn is_ready(&self, outputs: &[Output], context: &Context, sample_index: usize) -> bool {
        context.samples.has_ended || self.operand.has_sample(outputs, sample_index + 1)
    }

    fn evaluate(
        &mut self,
        outputs: &[Output],
        context: &Context,
        now: Position,
        sample_index: usize,
    ) -> RankedBounds {
        if !self.operand.has_sample(outputs, sample_index + 1) {
            return RankedBounds::UNKNOWN;
        }
        // Each read at a sample advances by one sample, so skipping the first keeps the reader one ahead.
        if sample_index == 0 {
            self.operand.read_value(outputs, context, now);
        }
        self.operand.read_value(outputs, context, now)
    }
}

#[derive(Clone)]
pub struct PreviousOperator {
    /// Whether it is true at the first sample.
    pub is_min: bool,
    pub operand: OperandReader,
}

impl Operator<[Output]> for PreviousOperator {
    type Value = RankedBounds;

    fn is_ready(&self, outputs: &[Output], _: &Context, sample_index: usize) -> bool {
        sample_index == 0 || self.operand.has_sample(outputs, sample_index - 1)
    }

    fn evaluate(
        &mut self,
        outputs: &[Output],
        context: &Context,
        now: Position,
        sample_index: usize,
    ) -> RankedBounds {
        // Each read at a sample advances by one sample, so not reading at the first keeps the reader one behind.
        if sample_index == 0 {
            get_identity(self.is_min)
        } else {
            self.operand.read_value(outputs, context, now)
        }
    }
}
