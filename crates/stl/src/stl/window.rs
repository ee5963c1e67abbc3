//! The windows of temporal operators.

use std::ops::Range;

use super::formula::Interval;

/// A half-open range of sample indices, stored compactly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    /// The first index.
    pub start: u32,
    /// One past the last index.
    pub end: u32,
}

impl Span {
    /// The span from `start` to `end`; if `start` is larger, the empty span at `end`.
    #[inline(always)]
    pub(super) fn new(start: usize, end: usize) -> Self {
        Self { start: start.min(end) as u32, end: end as u32 }
    }

    /// The indices as a range.
    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Where an operator reads its operands, relative to the time at which it is evaluated.
#[derive(Clone, Copy, Debug)]
pub enum Window {
    Timed(TimeWindow),
    /// The sample after the one in force.
    Next,
    /// The sample before the one in force.
    Previous,
    /// The sample in force.
    Held,
}

/// A window that is given by time bounds.
#[derive(Clone, Copy, Debug)]
pub enum TimeWindow {
    Future(Interval),
    Past(Interval),
    /// From the evaluation time to the start of a future window: `until` always needs its left operand there.
    BeforeFuture(Interval),
    /// From the end of a past window to the evaluation time: the same for `since`.
    AfterPast(Interval),
}

/// One end of a [`TimeWindow`].
#[derive(Clone, Copy)]
pub struct Bound {
    /// The seconds from the evaluation time; negative in the past.
    pub offset: f64,
    pub is_open: bool,
}

impl TimeWindow {
    /// The instant that a signal reference with this time shift reads; `None` if `shift` is 0.
    pub fn from_shift(shift: f64) -> Option<Self> {
        let instant = Interval::closed(shift.abs(), shift.abs());
        (shift != 0.0).then_some(if shift > 0.0 { Self::Future(instant) } else { Self::Past(instant) })
    }

    /// The earlier and the later end.
    #[inline]
    pub fn to_bounds(self) -> [Bound; 2] {
        let bound = |offset, is_open| Bound { offset, is_open };
        match self {
            Self::Future(interval) => {
                [bound(interval.lower, interval.lower_open), bound(interval.upper, interval.upper_open)]
            }
            Self::Past(interval) => {
                [bound(-interval.upper, interval.upper_open), bound(-interval.lower, interval.lower_open)]
            }
            Self::BeforeFuture(interval) => [bound(0.0, false), bound(interval.lower, !interval.lower_open)],
            Self::AfterPast(interval) => [bound(-interval.lower, !interval.lower_open), bound(0.0, false)],
        }
    }

    /// The offsets of the ends that are finite.
    pub fn to_finite_offsets(self) -> impl Iterator<Item = f64> {
        self.to_bounds().into_iter().map(|bound| bound.offset).filter(|offset| offset.is_finite())
    }

    /// Whether it includes neither time bounds nor open ends, so that it covers the whole future or past.
    pub fn is_unrestricted(self) -> bool {
        let [start, end] = self.to_bounds();
        (start.offset.is_infinite() || end.offset.is_infinite())
            && !self.has_open_end()
            && self.to_finite_offsets().all(|offset| offset == 0.0)
    }

    /// Whether one of the finite ends is open.
    pub fn has_open_end(self) -> bool {
        self.to_bounds().iter().any(|bound| bound.is_open && bound.offset.is_finite())
    }

    /// Whether it is a future window with no upper bound.
    pub fn is_unbounded_future(self) -> bool {
        matches!(self, Self::Future(interval) if interval.upper.is_infinite())
    }

    /// Whether it is a past window with no upper bound.
    pub fn is_unbounded_past(self) -> bool {
        matches!(self, Self::Past(interval) if interval.upper.is_infinite())
    }
}
