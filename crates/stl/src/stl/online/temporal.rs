//! The operators that fold their input over a window of time.

use std::ops::Range;

use super::operator::{Context, Operator, Output};
use super::value::RankedBounds;
use crate::stl::column::Column;
use crate::stl::cursor::{PieceCursor, Position, WindowCursor};
use crate::stl::fold::{Fold, SlidingFold, UntilState};
use crate::stl::lattice::{get_identity, select_extreme};
use crate::stl::window::TimeWindow;

/// Which variant of a temporal operator is computed; see [`Op::Until`](crate::stl::Op::Until).
#[derive(Clone, Copy)]
pub struct Variant {
    pub is_min: bool,
    pub is_past: bool,
}

/// The input of a temporal operator at one position, and its fold over several.
pub trait Summary: Copy {
    fn identity(variant: Variant) -> Self;

    fn combine(self, later: Self, variant: Variant) -> Self;

    /// The operator's value, given whether the window extends past the stream.
    fn to_result(self, variant: Variant, is_past_end: bool) -> RankedBounds;
}

impl Summary for RankedBounds {
    #[inline]
    fn identity(variant: Variant) -> Self {
        get_identity(variant.is_min)
    }

    #[inline]
    fn combine(self, later: Self, variant: Variant) -> Self {
        select_extreme(variant.is_min, self, later)
    }

    #[inline]
    fn to_result(self, variant: Variant, is_past_end: bool) -> RankedBounds {
        if is_past_end { self.combine(Self::UNKNOWN, variant) } else { self }
    }
}

impl Summary for UntilState<RankedBounds> {
    #[inline]
    fn identity(variant: Variant) -> Self {
        UntilState::identity(variant.is_min)
    }

    #[inline]
    fn combine(self, later: Self, variant: Variant) -> Self {
        UntilState::combine(self, later, variant.is_min, variant.is_past)
    }

    #[inline]
    fn to_result(self, variant: Variant, is_past_end: bool) -> RankedBounds {
        if is_past_end { self.extend_past_end(RankedBounds::UNKNOWN, variant.is_min) } else { self.result }
    }
}

struct SummaryFold<'a, S> {
    values: Column<'a, S>,
    variant: Variant,
}

impl<S: Summary> Fold for SummaryFold<'_, S> {
    type Item = S;

    #[inline]
    fn identity(&self) -> S {
        S::identity(self.variant)
    }

    #[inline]
    fn combine(&self, earlier: S, later: S) -> S {
        earlier.combine(later, self.variant)
    }

    #[inline]
    fn get_items(&self, indices: Range<usize>) -> impl DoubleEndedIterator<Item = S> + ExactSizeIterator {
        self.values.get_range(indices).iter().copied()
    }
}

/// Any temporal operator with time bounds.
///
/// One with an unbounded future window is *cumulative*: it is only needed at the stream's first sample, and its
/// output at a later sample is that value on the stream up to there.
#[derive(Clone)]
pub struct TemporalOperator<S> {
    variant: Variant,
    window_cursor: WindowCursor,
    piece_cursor: PieceCursor,
    sliding_fold: SlidingFold<S>,
    /// For a cumulative operator whose window has started, the fold so far.
    cumulative_total: Option<S>,
}

impl<S: Summary> TemporalOperator<S> {
    pub fn new(variant: Variant, window: TimeWindow) -> Self {
        Self {
            variant,
            window_cursor: WindowCursor::new(window),
            piece_cursor: PieceCursor::default(),
            sliding_fold: SlidingFold::new(),
            cumulative_total: None,
        }
    }

    /// The oldest piece of the input that it may read again.
    pub fn find_oldest_index(&self) -> usize {
        let window = self.window_cursor.window();
        let oldest_current = self.piece_cursor.find_oldest_index();
        if self.cumulative_total.is_some() {
            return oldest_current;
        }
        let oldest = oldest_current.min(self.window_cursor.find_oldest_index());
        if window.is_unbounded_future() {
            oldest
        } else {
            oldest.min(self.sliding_fold.find_oldest_index(window.is_unbounded_past()))
        }
    }

    /// For a cumulative operator, its value if unknown values follow the stream.
    pub fn evaluate_truncated(&self) -> RankedBounds {
        self.cumulative_total.unwrap_or(S::identity(self.variant)).to_result(self.variant, true)
    }

    fn evaluate_cumulative(&mut self, input: &Output<S>, context: &Context, now: Position) -> RankedBounds {
        let positions = input.pieces.positions();
        let previous_index = self.piece_cursor.find_oldest_index();
        let end_index = self.piece_cursor.advance_to(now, positions, 0.0) + 1;
        let mut new_pieces = previous_index + 1..end_index;
        let mut is_past_end = false;
        if self.cumulative_total.is_none() {
            let first_sample = Position::from_sample(context.samples.first_time());
            let prefix =
                Column { values: positions.get_range(positions.first_index..end_index), ..positions };
            new_pieces = self.window_cursor.advance_to(first_sample, prefix, 0, now.time);
            is_past_end = self.window_cursor.is_past_end(first_sample, now.time, false);
        }
        let mut total = self.cumulative_total.unwrap_or(S::identity(self.variant));
        for &value in input.pieces.values().get_range(new_pieces) {
            total = total.combine(value, self.variant);
            self.cumulative_total = Some(total);
        }
        if self.cumulative_total.is_none() {
            self.window_cursor.reset_start();
        }
        total.to_result(self.variant, is_past_end)
    }
}

impl<S: Summary> Operator<Output<S>> for TemporalOperator<S> {
    type Value = RankedBounds;

    #[inline]
    fn prepare(&mut self, context: &Context) {
        self.window_cursor.set_tolerance(|offset| context.samples.tolerance.compute_seconds(offset));
    }

    #[inline]
    fn is_ready(&self, input: &Output<S>, context: &Context, sample_index: usize) -> bool {
        let samples = context.samples;
        let input_count = input.pieces.sample_count();
        let window = self.window_cursor.window();
        let is_past = matches!(window, TimeWindow::Past(_) | TimeWindow::AfterPast(_));
        if sample_index >= input_count || samples.has_ended || is_past || window.is_unbounded_future() {
            return sample_index < input_count;
        }
        // The input is final up to its last sample. It also is up to the next one if it cannot change in between.
        // The stream's last timestamp may yet be repeated.
        let now = samples.positions().get_value(sample_index);
        let next_time = samples.get_time(input_count.min(samples.sample_count() - 1));
        let may_change = input.is_continuous && !context.is_discrete;
        !self.window_cursor.has_end_passed(now, next_time)
            && !(may_change && self.window_cursor.is_end_after(now.time, samples.get_time(input_count - 1)))
    }

    #[inline]
    fn evaluate(&mut self, input: &Output<S>, context: &Context, now: Position, _: usize) -> RankedBounds {
        let window = self.window_cursor.window();
        if window.is_unbounded_future() {
            return self.evaluate_cumulative(input, context, now);
        }
        let positions = input.pieces.positions();
        let last_time = context.samples.last_time();
        let tolerance = if now.is_sample() { 0.0 } else { context.compute_tolerance() };
        let current_index = self.piece_cursor.advance_to(now, positions, tolerance);
        let mut overlap = self.window_cursor.advance_to(now, positions, current_index, last_time);
        if context.is_discrete && matches!(window, TimeWindow::AfterPast(_)) {
            overlap.start = self.window_cursor.get_discrete_start().min(overlap.end);
        }
        let fold = SummaryFold { values: input.pieces.values(), variant: self.variant };
        let is_past_end = context.samples.has_ended
            && self.window_cursor.is_past_end(now, last_time, context.samples.is_truncated);
        self.sliding_fold.fold_window(&fold, overlap).to_result(self.variant, is_past_end)
    }

    fn find_breakpoint(&self, input: &Output<S>, _: &Context) -> f64 {
        self.window_cursor.find_breakpoint(input.pieces.positions())
    }
}
