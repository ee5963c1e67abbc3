//! Positions in continuous time, and cursors that move windows over them.
//!
//! A piecewise signal is a sorted list of positions, each with a value that holds until the next position. The list
//! includes every sample. A value at an instant can differ from the values on both sides of it, so an instant and
//! the open interval after it are separate positions.

use std::ops::Range;

use super::column::Column;
use super::window::{Bound, TimeWindow};
use crate::signal::compute_span_tolerance;

/// The start of one piece of a signal.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    pub time: f64,
    pub kind: PositionKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PositionKind {
    Sample,
    /// An instant between two samples.
    Instant,
    /// The open interval that starts at `time`.
    After,
}

impl Position {
    pub fn from_sample(time: f64) -> Self {
        Self { time, kind: PositionKind::Sample }
    }

    pub fn is_sample(self) -> bool {
        self.kind == PositionKind::Sample
    }

    /// The next position at which an operator must be evaluated, if that is before `next_sample_time`.
    /// `find_breakpoint` returns the next time at which the operator's value may change.
    #[inline]
    pub fn find_next(
        self,
        next_sample_time: f64,
        tolerance: f64,
        find_breakpoint: impl FnOnce() -> f64,
    ) -> Option<Self> {
        let next = match self.kind {
            PositionKind::After => Self { time: find_breakpoint(), kind: PositionKind::Instant },
            _ => Self { time: self.time, kind: PositionKind::After },
        };
        (next.time < next_sample_time - tolerance).then_some(next)
    }
}

/// How far rounding may have moved two times that are meant to coincide.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    pub sample_count: usize,
    /// The first and the last timestamp.
    pub time_range: [f64; 2],
    /// Shorter offsets get the tolerance of this one, so that nested operators agree on which times coincide.
    pub min_distance: f64,
}

impl Tolerance {
    pub fn new(time: &[f64], min_distance: f64) -> Self {
        Self { sample_count: time.len(), time_range: [time[0], time[time.len() - 1]], min_distance }
    }

    /// The tolerance in seconds for a time that was shifted by `offset`.
    #[inline]
    pub fn compute_seconds(&self, offset: f64) -> f64 {
        compute_span_tolerance(self.sample_count, self.time_range, offset.abs().max(self.min_distance))
    }
}

/// Which of the positions at an edge's own time count as passed.
#[derive(Clone, Copy, PartialEq)]
enum Inclusion {
    None,
    Instants,
    All,
}

/// One end of a window that moves forward through a signal's positions.
#[derive(Clone)]
struct EdgeCursor {
    bound: Bound,
    tolerance: f64,
    passed_count: usize,
}

impl EdgeCursor {
    fn new(bound: Bound) -> Self {
        Self { bound, tolerance: 0.0, passed_count: 0 }
    }

    #[inline]
    fn has_passed(&self, now: f64, inclusion: Inclusion, position: Position) -> bool {
        let is_included = match inclusion {
            Inclusion::None => false,
            Inclusion::Instants => position.kind != PositionKind::After,
            Inclusion::All => true,
        };
        let edge_time = now + self.bound.offset;
        if is_included {
            position.time <= edge_time + self.tolerance
        } else {
            position.time < edge_time - self.tolerance
        }
    }

    #[inline]
    fn advance_to(&mut self, now: f64, inclusion: Inclusion, positions: Column<Position>) {
        if self.bound.offset == f64::NEG_INFINITY {
            return;
        }
        while positions.get(self.passed_count).is_some_and(|next| self.has_passed(now, inclusion, next)) {
            self.passed_count += 1;
        }
    }

    /// The evaluation time at which the edge reaches the next position.
    fn find_breakpoint(&self, positions: Column<Position>) -> f64 {
        if self.bound.offset.is_infinite() {
            return f64::INFINITY;
        }
        positions.get(self.passed_count).map_or(f64::INFINITY, |next| next.time - self.bound.offset)
    }
}

/// Finds the pieces of a signal that a window overlaps, at one evaluation position after another.
#[derive(Clone)]
pub struct WindowCursor {
    window: TimeWindow,
    start: EdgeCursor,
    end: EdgeCursor,
    /// The previous result's start. The tolerance of a stream varies, and must not move the start back.
    min_start_index: usize,
}

impl WindowCursor {
    /// A cursor with no tolerance, before the first position.
    pub fn new(window: TimeWindow) -> Self {
        let [start, end] = window.to_bounds().map(EdgeCursor::new);
        Self { window, start, end, min_start_index: 0 }
    }

    pub fn window(&self) -> TimeWindow {
        self.window
    }

    /// Sets each edge's tolerance to `compute_seconds` of its offset.
    #[inline]
    pub fn set_tolerance(&mut self, compute_seconds: impl Fn(f64) -> f64) {
        self.start.tolerance = compute_seconds(self.start.bound.offset);
        self.end.tolerance = compute_seconds(self.end.bound.offset);
    }

    /// Skips by binary search the `positions` that the edges have passed at the evaluation time `now`.
    pub fn seek_to(&mut self, now: f64, positions: &[Position]) {
        for edge in [&mut self.start, &mut self.end] {
            edge.passed_count =
                positions.partition_point(|&next| edge.has_passed(now, Inclusion::None, next));
        }
    }

    /// Moves to `now`, and returns the indices of the `positions` whose pieces the window overlaps.
    ///
    /// `current_index` is the piece that contains `now`, and `last_time` the last timestamp of the trace.
    #[inline]
    pub fn advance_to(
        &mut self,
        now: Position,
        positions: Column<Position>,
        current_index: usize,
        last_time: f64,
    ) -> Range<usize> {
        let start_inclusion = self.get_start_inclusion(now);
        self.start.advance_to(now.time, start_inclusion, positions);
        self.end.advance_to(now.time, self.get_end_inclusion(now), positions);
        let is_on_instant = start_inclusion == Inclusion::None
            && self.start.bound.offset.is_finite()
            && positions
                .get(self.start.passed_count)
                .is_some_and(|next| self.start.has_passed(now.time, Inclusion::Instants, next));
        let start = self.start.passed_count.saturating_sub(usize::from(!is_on_instant));
        let end = self.end.passed_count;
        let indices = match self.window {
            TimeWindow::Future(_)
                if self.start.has_passed(now.time, start_inclusion, Position::from_sample(last_time)) =>
            {
                end..end
            }
            TimeWindow::Future(_) | TimeWindow::BeforeFuture(_) => start.max(current_index)..end,
            TimeWindow::Past(_) | TimeWindow::AfterPast(_) => start..end.min(current_index + 1),
        };
        self.min_start_index = indices.start.max(self.min_start_index).min(indices.end);
        self.min_start_index..indices.end
    }

    /// Allows the next window to start before the last one, which was empty.
    pub fn reset_start(&mut self) {
        self.min_start_index = 0;
    }

    /// In discrete time, the index at which the last window starts. It differs from the result of
    /// [`WindowCursor::advance_to`] for an open start, as no time passes between a sample and the next.
    pub fn get_discrete_start(&self) -> usize {
        self.start.passed_count
    }

    /// Whether at `now` the window extends past a trace that ends at `last_time`.
    ///
    /// If the trace `is_truncated`, a window with no upper bound always does, and the last timestamp may be repeated.
    #[inline]
    pub fn is_past_end(&self, now: Position, last_time: f64, is_truncated: bool) -> bool {
        match self.window {
            TimeWindow::Future(_) if is_truncated => self.has_end_passed(now, last_time),
            TimeWindow::Future(_) => {
                let edge = if self.window.is_unbounded_future() { &self.start } else { &self.end };
                let inclusion =
                    if now.kind == PositionKind::After { Inclusion::All } else { Inclusion::None };
                edge.has_passed(now.time, inclusion, Position::from_sample(last_time))
            }
            _ => false,
        }
    }

    /// Whether at `now` a sample at `sample_time` would be in or before the window.
    #[inline]
    pub fn has_end_passed(&self, now: Position, sample_time: f64) -> bool {
        self.end.has_passed(now.time, self.get_end_inclusion(now), Position::from_sample(sample_time))
    }

    /// Whether at the evaluation time `now` the window ends later than `time`.
    #[inline]
    pub fn is_end_after(&self, now: f64, time: f64) -> bool {
        self.end.has_passed(now, Inclusion::None, Position::from_sample(time))
    }

    /// The next evaluation time at which an edge reaches one of `positions`. The cursor must be at a position of
    /// the kind [`PositionKind::After`].
    pub fn find_breakpoint(&self, positions: Column<Position>) -> f64 {
        self.start.find_breakpoint(positions).min(self.end.find_breakpoint(positions))
    }

    /// The lowest index that the cursor may read again.
    pub fn find_oldest_index(&self) -> usize {
        let edge = if self.window.is_unbounded_past() { &self.end } else { &self.start };
        edge.passed_count.min(self.end.passed_count).saturating_sub(1)
    }

    #[inline]
    fn get_start_inclusion(&self, now: Position) -> Inclusion {
        if self.start.bound.is_open || now.kind == PositionKind::After {
            Inclusion::All
        } else {
            Inclusion::None
        }
    }

    #[inline]
    fn get_end_inclusion(&self, now: Position) -> Inclusion {
        match now.kind {
            PositionKind::After => Inclusion::All,
            _ if self.end.bound.is_open => Inclusion::None,
            _ => Inclusion::Instants,
        }
    }
}

/// Finds the piece of a signal that contains one evaluation position after another. It must visit every sample.
#[derive(Clone, Default)]
pub struct PieceCursor {
    passed_count: usize,
}

impl PieceCursor {
    /// Moves to `now`, and returns the index of the piece that contains it.
    #[inline]
    pub fn advance_to(&mut self, now: Position, positions: Column<Position>, tolerance: f64) -> usize {
        if now.is_sample() {
            while !positions.get_value(self.passed_count).is_sample() {
                self.passed_count += 1;
            }
            self.passed_count += 1;
            return self.passed_count - 1;
        }
        let has_passed = |next: Position| match next.kind {
            PositionKind::Sample => false,
            PositionKind::After if now.kind == PositionKind::Instant => next.time < now.time - tolerance,
            _ => next.time <= now.time + tolerance,
        };
        while positions.get(self.passed_count).is_some_and(has_passed) {
            self.passed_count += 1;
        }
        self.passed_count - 1
    }

    /// The time of the next of `positions`, unless that is a sample.
    pub fn find_breakpoint(&self, positions: Column<Position>) -> f64 {
        positions
            .get(self.passed_count)
            .filter(|next| !next.is_sample())
            .map_or(f64::INFINITY, |next| next.time)
    }

    /// The lowest index that the cursor may read again.
    pub fn find_oldest_index(&self) -> usize {
        self.passed_count.saturating_sub(1)
    }
}
