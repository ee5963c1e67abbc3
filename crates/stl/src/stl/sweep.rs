//! The windows of an operator that is evaluated only at samples, found in one sweep over the timestamps.

use std::ops::Range;

use super::window::{Span, TimeWindow, Window};
use crate::expr::dispatch_simd;
use crate::signal::compute_time_tolerance;

/// The number of samples that are checked at once for a uniform advance of the edges.
const BATCH_SIZE: usize = 512;

/// The span of `window` at each of `samples`.
pub fn find_spans(window: Window, time: &[f64], samples: Range<usize>) -> Vec<Span> {
    let sample_count = time.len();
    let window = match window {
        Window::Timed(window) => window,
        Window::Next => {
            return samples.map(|index| Span::new(index + 1, sample_count.min(index + 2))).collect();
        }
        Window::Previous => return samples.map(|index| Span::new(index.saturating_sub(1), index)).collect(),
        Window::Held => return samples.map(|index| Span::new(index, index + 1)).collect(),
    };
    let [start, end] = create_edges(window, time);
    // Each arm is compiled for its own kind of window.
    match window {
        TimeWindow::Future(_) => sweep_edges(samples, [start, end], |index, [start, end]| {
            if start.passed_count == sample_count {
                Span::new(sample_count, sample_count)
            } else {
                Span::new(start.get_index_in_force().max(index), end.passed_count)
            }
        }),
        TimeWindow::Past(_) => sweep_edges(samples, [start, end], |index, [start, end]| {
            Span::new(start.get_index_in_force(), end.passed_count.min(index + 1))
        }),
        TimeWindow::BeforeFuture(_) => {
            sweep_edges(samples, [end], |index, [end]| Span::new(index, index.max(end.passed_count)))
        }
        TimeWindow::AfterPast(_) => {
            sweep_edges(samples, [start], |index, [start]| Span::new(start.passed_count, index + 1))
        }
    }
}

/// The number of samples at which `window` does not extend past the trace.
///
/// If the trace `is_truncated`, a window with no upper bound always does, and the last timestamp may be repeated.
pub fn count_known_samples(window: Window, time: &[f64], is_truncated: bool) -> usize {
    match window {
        Window::Next => time.len() - 1,
        Window::Timed(window @ TimeWindow::Future(_)) => {
            let [start, end] = create_edges(window, time);
            let last_time = time[time.len() - 1];
            if is_truncated {
                return time.partition_point(|&now| !end.has_passed(now, last_time));
            }
            let edge = if window.is_unbounded_future() { start } else { end };
            time.partition_point(|&now| now + edge.offset - edge.tolerance <= last_time)
        }
        _ => time.len(),
    }
}

/// The start and the end of `window`.
fn create_edges(window: TimeWindow, time: &[f64]) -> [Edge<'_>; 2] {
    let [start, end] = window.to_bounds();
    [Edge::new(time, start.offset, start.is_open), Edge::new(time, end.offset, !end.is_open)]
}

/// Calls `compute_span` with each of `samples` and the states of `edges` there. If the sample and the edges
/// advance by one, neither end of the span may advance by more.
fn sweep_edges<const N: usize>(
    mut samples: Range<usize>,
    mut edges: [Edge; N],
    compute_span: impl Fn(usize, [EdgeState; N]) -> Span,
) -> Vec<Span> {
    let mut spans = Vec::with_capacity(samples.len());
    let time = edges[0].time;
    let find_span = |edges: &mut [Edge; N], sample_index| {
        let mut states = [EdgeState::default(); N];
        for (state, edge) in states.iter_mut().zip(edges) {
            *state = edge.advance_to(time[sample_index]);
        }
        compute_span(sample_index, states)
    };
    while let Some(sample_index) = samples.next() {
        let first = find_span(&mut edges, sample_index);
        spans.push(first);
        let length = edges.iter().map(Edge::count_remaining).fold(samples.len().min(BATCH_SIZE), usize::min);
        let batch = samples.start..samples.start + length;
        samples.start = batch.end;
        if length > 0 && edges.iter().all(|edge| edge.is_uniform_over(batch.clone())) {
            let mut final_edges = edges.clone();
            final_edges.iter_mut().for_each(|edge| edge.skip_samples(length));
            let last = find_span(&mut final_edges, batch.end - 1);
            let distances = [last.start - first.start, last.end - first.end];
            if distances.iter().all(|distance| [0, length as u32].contains(distance)) {
                let batch_start = spans.len();
                spans.resize(batch_start + length, first);
                add_strides(&mut spans[batch_start..], distances.map(|distance| distance / length as u32));
                edges = final_edges;
                continue;
            }
        }
        spans.extend(batch.map(|sample_index| find_span(&mut edges, sample_index)));
    }
    spans
}

/// Adds one, two, three and more times the strides to the starts and ends of `spans`.
fn add_strides(spans: &mut [Span], [start_stride, end_stride]: [u32; 2]) {
    dispatch_simd(
        #[inline(always)]
        move || {
            for (index, span) in spans.iter_mut().enumerate() {
                span.start += (index as u32 + 1) * start_stride;
                span.end += (index as u32 + 1) * end_stride;
            }
        },
    );
}

/// Where an edge is among the timestamps.
#[derive(Clone, Copy, Default)]
struct EdgeState {
    passed_count: usize,
    /// Whether the edge coincides with the first timestamp that it has not passed.
    is_on_timestamp: bool,
}

impl EdgeState {
    /// The first sample of a window that starts at the edge. Between two samples, that is the earlier one.
    #[inline(always)]
    fn get_index_in_force(self) -> usize {
        self.passed_count.saturating_sub(usize::from(!self.is_on_timestamp))
    }
}

/// One end of a window that moves forward through the timestamps.
#[derive(Clone)]
struct Edge<'a> {
    time: &'a [f64],
    offset: f64,
    tolerance: f64,
    /// Whether a timestamp that coincides with the edge counts as passed.
    is_inclusive: bool,
    state: EdgeState,
}

impl<'a> Edge<'a> {
    fn new(time: &'a [f64], offset: f64, is_inclusive: bool) -> Self {
        let tolerance = compute_time_tolerance(time, offset.abs());
        Self { time, offset, tolerance, is_inclusive, state: EdgeState::default() }
    }

    #[inline(always)]
    fn has_reached(&self, now: f64, timestamp: f64) -> bool {
        timestamp <= now + self.offset + self.tolerance
    }

    #[inline(always)]
    fn has_passed(&self, now: f64, timestamp: f64) -> bool {
        if self.is_inclusive {
            self.has_reached(now, timestamp)
        } else {
            timestamp < now + self.offset - self.tolerance
        }
    }

    /// Moves the edge for the evaluation time `now`.
    #[inline(always)]
    fn advance_to(&mut self, now: f64) -> EdgeState {
        let time = self.time;
        let mut passed_count = self.state.passed_count;
        if passed_count == 0 && self.has_passed(now, time[0]) {
            passed_count = time.partition_point(|&timestamp| self.has_passed(now, timestamp));
        }
        // On uneven timestamps it passes zero, one or two at random. Counting them avoids a mispredicted branch.
        if let Some(&[first, second]) = time.get(passed_count..passed_count + 2) {
            passed_count +=
                usize::from(self.has_passed(now, first)) + usize::from(self.has_passed(now, second));
        }
        while time.get(passed_count).is_some_and(|&timestamp| self.has_passed(now, timestamp)) {
            passed_count += 1;
        }
        let is_on_timestamp =
            time.get(passed_count).is_some_and(|&timestamp| self.has_reached(now, timestamp));
        self.state = EdgeState { passed_count, is_on_timestamp };
        self.state
    }

    /// Whether it will pass no more timestamps.
    fn is_stationary(&self) -> bool {
        self.state.passed_count == self.time.len() || self.offset == f64::NEG_INFINITY
    }

    /// The number of samples for which it can advance uniformly without passing the last timestamp.
    fn count_remaining(&self) -> usize {
        if self.is_stationary() { usize::MAX } else { self.time.len() - self.state.passed_count - 1 }
    }

    /// Whether it is stationary, or passes one timestamp for each of the next `samples`, as on an even grid.
    /// Unlike [`Edge::advance_to`], this check runs on SIMD lanes.
    fn is_uniform_over(&self, samples: Range<usize>) -> bool {
        let EdgeState { passed_count, is_on_timestamp } = self.state;
        self.is_stationary()
            || dispatch_simd(
                #[inline(always)]
                || {
                    let neighbours = self.time[passed_count..].iter().zip(&self.time[passed_count + 1..]);
                    let mut is_uniform = true;
                    for (&now, (&previous, &next)) in self.time[samples].iter().zip(neighbours) {
                        is_uniform &= self.has_passed(now, previous) & !self.has_passed(now, next);
                        is_uniform &= self.has_reached(now, next) == is_on_timestamp;
                    }
                    is_uniform
                },
            )
    }

    fn skip_samples(&mut self, sample_count: usize) {
        if !self.is_stationary() {
            self.state.passed_count += sample_count;
        }
    }
}
