//! Time robustness in continuous time.
//!
//! A literal's time robustness is piecewise linear with the slopes -1, 0 and 1, and so is that of every subformula.
//! Each step is evaluated from one breakpoint to the next: a time at which a window's edge reaches a new piece of an
//! operand, or at which two lines cross. See Donzé, Ferrère and Maler, "Efficient robust monitoring for STL", CAV 2013.

use std::ops::Range;

use super::direction::{LiteralTruths, TimeDirection};
use super::linear::{Envelope, Line, simplify_signal};
use crate::signal::Trace;
use crate::stl::column::Column;
use crate::stl::cursor::{PieceCursor, Position, Tolerance, WindowCursor};
use crate::stl::evaluation::MonitorError;
use crate::stl::fold::{Fold, SlidingFold, UntilState};
use crate::stl::formula::Formula;
use crate::stl::lattice::{Lattice, get_identity, select_extreme};
use crate::stl::monitor::Monitor;
use crate::stl::piecewise::Piecewise;
use crate::stl::plan::Plan;
use crate::stl::profile::TimeProfile;
use crate::stl::refinement::{MAX_INSTANTS, Refinement, TOO_MANY_INSTANTS};
use crate::stl::step::{Literal, Op, Step};
use crate::stl::timeline::Timeline;
use crate::stl::window::{TimeWindow, Window};

type Signal = Piecewise<Line>;

/// Two lines that are this many time tolerances apart cross no sooner than two tolerances later.
const VALUE_TOLERANCE_FACTOR: f64 = 4.0;

/// Time robustness at every sample of `trace`, with `unknown` substituted for what the trace does not determine.
/// Only the steps of `plan` are used.
pub fn compute_continuous_bound(
    formula: &Formula,
    plan: &Plan,
    profile: &TimeProfile,
    trace: &Trace,
    direction: TimeDirection,
    unknown: f64,
) -> Result<Vec<f64>, MonitorError> {
    let tolerance = Tolerance::new(trace.time(), profile.tolerance_distance);
    let timeline = Timeline::from_trace(trace).with_refinement(Refinement::from_shifts(
        formula,
        trace.time(),
        tolerance,
    )?);
    let literal_plan = Plan::for_timeline(formula, formula.root, &timeline, 0..0);
    let monitor = Monitor::from_trace(formula, trace, &literal_plan)?;
    let evaluator = StepEvaluator { formula, monitor, timeline, tolerance, direction, unknown };
    let mut signals = Vec::with_capacity(plan.steps.len());
    for (index, step) in plan.steps.iter().enumerate() {
        let signal = evaluator.evaluate_step(step, &signals)?;
        signals.push(simplify_signal(&signal, evaluator.compute_value_tolerance()));
        for operand in
            step.op.operands().into_iter().filter(|&operand| plan.steps[operand].last_reader == index)
        {
            signals[operand] = Signal::new();
        }
    }
    Ok(list_sample_values(&signals[signals.len() - 1]))
}

fn list_sample_values(signal: &Signal) -> Vec<f64> {
    signal.iter().filter(|(position, _)| position.is_sample()).map(|(_, line)| line.value).collect()
}

/// The value of a signal from one position on.
struct Segment<V> {
    value: V,
    /// The next time at which the signal may have another value or slope.
    breakpoint: f64,
}

impl Segment<Line> {
    /// `envelope` from the time `now`, up to `breakpoint` at the latest.
    fn from_envelope(envelope: Envelope, now: f64, breakpoint: f64) -> Self {
        Self { value: envelope.line, breakpoint: breakpoint.min(now + envelope.duration) }
    }
}

struct StepEvaluator<'a> {
    formula: &'a Formula,
    /// It reads the signals on `timeline`.
    monitor: Monitor<'a>,
    /// The positions at which a predicate can change.
    timeline: Timeline<'a>,
    tolerance: Tolerance,
    direction: TimeDirection,
    unknown: f64,
}

impl StepEvaluator<'_> {
    /// The signal of `step`, given the `signals` of the earlier steps.
    fn evaluate_step(&self, step: &Step, signals: &[Signal]) -> Result<Signal, MonitorError> {
        let is_continuous = step.is_read_between_samples;
        match (&step.op, step.window) {
            (&Op::Literal(literal), _) => self.evaluate_literal(literal, is_continuous),
            (&Op::Junction { is_min, ref operands }, _) => self.evaluate_junction(
                step,
                is_min,
                operands.iter().map(|&operand| &signals[operand]).collect(),
            ),
            (&Op::Window { is_min, operand }, Some(Window::Timed(window))) => {
                // `eventually` is `until` with a left operand that is true, and `always` is its dual.
                let left = Line::from_constant(get_identity(!is_min));
                let mut pairs = Piecewise::new();
                signals[operand]
                    .iter()
                    .for_each(|(position, result)| pairs.push(position, UntilState { left, result }));
                self.evaluate_until(&PieceFold { pairs, is_min, is_past: false }, window, is_continuous)
            }
            (&Op::Window { is_min, operand }, window) => {
                let mut values = list_sample_values(&signals[operand]);
                if matches!(window, Some(Window::Next)) {
                    values.remove(0);
                    values.push(self.unknown);
                } else {
                    values.insert(0, get_identity(is_min));
                }
                let mut signal = Signal::new();
                for (&time, value) in self.timeline.time.iter().zip(values) {
                    signal.push(Position::from_sample(time), Line::from_constant(value));
                }
                Ok(signal)
            }
            (&Op::Until { is_min, is_past, left, right }, _) => {
                let pairs = self.zip_signals([&signals[left], &signals[right]])?;
                let window = step.get_time_window().expect("`until` has time bounds");
                self.evaluate_until(&PieceFold { pairs, is_min, is_past }, window, is_continuous)
            }
        }
    }

    fn evaluate_literal(&self, literal: Literal, is_continuous: bool) -> Result<Signal, MonitorError> {
        let refinement = self.timeline.refinement.as_ref().expect("the timeline is refined");
        let positions = Column::new(&refinement.positions);
        let time: Vec<f64> = refinement.positions.iter().map(|position| position.time).collect();
        let truths = LiteralTruths::new(self.formula, &self.monitor, &self.timeline, literal, self.unknown);
        let score_side = |side: TimeDirection| {
            let mut scores = truths.values.clone();
            side.score_truths(&time, &mut scores, truths.end_time);
            scores
        };
        let left_scores = score_side(TimeDirection::Left);
        let right_scores = score_side(TimeDirection::Right);
        let mut cursor = PieceCursor::default();
        self.tabulate_signal(is_continuous, |now| {
            let index = cursor.advance_to(now, positions, self.compute_time_tolerance());
            let mut envelope = Envelope::from_constant(self.unknown);
            if let Some(truth) = truths.values.get(index).filter(|truth| !truth.is_nan()) {
                let create_envelope = |score: f64, slope: f64| {
                    let line = Line::new(score.abs(), slope).advance_by(now.time - time[index]);
                    Envelope::new(line, self.compute_value_tolerance())
                };
                let left = create_envelope(left_scores[index], 1.0);
                let right = create_envelope(right_scores[index], -1.0);
                let magnitude = match self.direction {
                    TimeDirection::Left => left,
                    TimeDirection::Right => right,
                    TimeDirection::Both => left.meet(right),
                };
                envelope = if *truth > 0.0 { magnitude } else { magnitude.negate() };
            }
            Segment::from_envelope(envelope, now.time, cursor.find_breakpoint(positions))
        })
    }

    fn evaluate_junction(
        &self,
        step: &Step,
        is_min: bool,
        operands: Vec<&Signal>,
    ) -> Result<Signal, MonitorError> {
        let mut cursors = vec![PieceCursor::default(); operands.len()];
        let mut sample_value = get_identity(is_min);
        self.tabulate_signal(step.is_read_between_samples, |now| {
            let mut envelope = if now.is_sample() { get_identity(is_min) } else { sample_value };
            let mut breakpoint = f64::INFINITY;
            for (operand, cursor) in operands.iter().zip(&mut cursors) {
                envelope = select_extreme(is_min, envelope, self.read_envelope(operand, cursor, now));
                breakpoint = breakpoint.min(cursor.find_breakpoint(operand.positions()));
            }
            if step.is_sample_based && now.is_sample() {
                sample_value = Envelope::from_constant(envelope.line.value);
            }
            Segment::from_envelope(envelope, now.time, breakpoint)
        })
    }

    /// The left and the right operand on common positions, which include the times at which they cross.
    fn zip_signals(&self, [left, right]: [&Signal; 2]) -> Result<Piecewise<UntilState<Line>>, MonitorError> {
        let mut left_cursor = PieceCursor::default();
        let mut right_cursor = PieceCursor::default();
        self.tabulate_signal(true, |now| {
            let left_envelope = self.read_envelope(left, &mut left_cursor, now);
            let right_envelope = self.read_envelope(right, &mut right_cursor, now);
            let crossing = now.time + left_envelope.meet(right_envelope).duration;
            let piece_end = left_cursor
                .find_breakpoint(left.positions())
                .min(right_cursor.find_breakpoint(right.positions()));
            Segment {
                value: UntilState { left: left_envelope.line, result: right_envelope.line },
                breakpoint: crossing.min(piece_end),
            }
        })
    }

    fn evaluate_until(
        &self,
        fold: &PieceFold,
        window: TimeWindow,
        is_continuous: bool,
    ) -> Result<Signal, MonitorError> {
        let positions = fold.pairs.positions();
        let last_time = self.tolerance.time_range[1];
        let mut piece_cursor = PieceCursor::default();
        let mut window_cursor = WindowCursor::new(window);
        window_cursor.set_tolerance(|offset| self.tolerance.compute_seconds(offset));
        let mut sliding_fold = SlidingFold::new();
        let bounds = window.to_bounds();
        self.tabulate_signal(is_continuous, |now| {
            let current_index = piece_cursor.advance_to(now, positions, self.compute_time_tolerance());
            let overlap = window_cursor.advance_to(now, positions, current_index, last_time);
            // Only the first and the last piece are clipped by the window, and so depend on the time.
            let summarize_clipped = |index: usize| {
                let [start, end] = bounds.map(|bound| self.read_edge(fold, index, now.time, bound.offset));
                fold.summarize_piece(start, end)
            };
            let mut state = UntilState::identity(fold.is_min);
            if !overlap.is_empty() {
                state = summarize_clipped(overlap.start);
            }
            if overlap.len() > 1 {
                let inner: UntilState<f64> =
                    sliding_fold.fold_window(fold, overlap.start + 1..overlap.end - 1);
                let inner = UntilState {
                    left: Envelope::from_constant(inner.left),
                    result: Envelope::from_constant(inner.result),
                };
                state = state.combine(inner, fold.is_min, fold.is_past);
                state = state.combine(summarize_clipped(overlap.end - 1), fold.is_min, fold.is_past);
            }
            let envelope = if window_cursor.is_past_end(now, last_time, self.timeline.is_truncated) {
                state.extend_past_end(Envelope::from_constant(self.unknown), fold.is_min)
            } else {
                state.result
            };
            Segment::from_envelope(envelope, now.time, window_cursor.find_breakpoint(positions))
        })
    }

    /// The operands of the piece `index` at the edge `offset` seconds from `now`, or else at the piece's nearer end.
    fn read_edge(&self, fold: &PieceFold, index: usize, now: f64, offset: f64) -> UntilState<Envelope> {
        let tolerance = self.tolerance.compute_seconds(offset);
        let duration = fold.compute_duration(index);
        let elapsed = now + offset - fold.pairs.positions().get_value(index).time;
        let create_envelope = |line: Line| {
            let line = if elapsed >= duration - tolerance {
                Line::from_constant(line.advance_by(duration).value)
            } else if elapsed < -tolerance {
                Line::from_constant(line.value)
            } else {
                line.advance_by(elapsed.max(0.0))
            };
            Envelope::new(line, self.compute_value_tolerance())
        };
        let UntilState { left, result } = fold.pairs.values().get_value(index);
        UntilState { left: create_envelope(left), result: create_envelope(result) }
    }

    /// Moves `cursor` to `now`, and returns the line of `signal` from there.
    fn read_envelope(&self, signal: &Signal, cursor: &mut PieceCursor, now: Position) -> Envelope {
        let index = cursor.advance_to(now, signal.positions(), self.compute_time_tolerance());
        let elapsed = now.time - signal.positions().get_value(index).time;
        Envelope::new(signal.values().get_value(index).advance_by(elapsed), self.compute_value_tolerance())
    }

    /// Calls `evaluate` at each sample and, if `is_continuous`, at the positions between samples, in order.
    fn tabulate_signal<V: Copy>(
        &self,
        is_continuous: bool,
        mut evaluate: impl FnMut(Position) -> Segment<V>,
    ) -> Result<Piecewise<V>, MonitorError> {
        let time = self.timeline.time;
        let mut signal = Piecewise::new();
        for (sample_index, &sample_time) in time.iter().enumerate() {
            let gap_end = time.get(sample_index + 1).filter(|_| is_continuous);
            let mut next = Some(Position::from_sample(sample_time));
            while let Some(now) = next {
                if signal.len() == MAX_INSTANTS {
                    return Err(TOO_MANY_INSTANTS);
                }
                let segment = evaluate(now);
                signal.push(now, segment.value);
                next = gap_end.and_then(|&end| {
                    now.find_next(end, self.compute_time_tolerance(), || segment.breakpoint)
                });
            }
        }
        Ok(signal)
    }

    fn compute_time_tolerance(&self) -> f64 {
        self.tolerance.compute_seconds(0.0)
    }

    fn compute_value_tolerance(&self) -> f64 {
        VALUE_TOLERANCE_FACTOR * self.compute_time_tolerance()
    }
}

/// The fold of `until` over whole pieces, within each of which the operands do not cross.
struct PieceFold {
    pairs: Piecewise<UntilState<Line>>,
    is_min: bool,
    is_past: bool,
}

impl PieceFold {
    fn compute_duration(&self, index: usize) -> f64 {
        let positions = self.pairs.positions();
        positions.get(index + 1).map_or(0.0, |next| next.time - positions.get_value(index).time)
    }

    /// The summary of part of a piece, given the operands at that part's `start` and `end`.
    fn summarize_piece<V: Lattice>(&self, start: UntilState<V>, end: UntilState<V>) -> UntilState<V> {
        // The operands are linear, so the extreme is at one end. The far end needs the left operand up to there.
        let [near, mut far] = if self.is_past { [end, start] } else { [start, end] };
        far.result = select_extreme(!self.is_min, far.left, far.result);
        near.combine(far, self.is_min, false)
    }
}

impl Fold for PieceFold {
    type Item = UntilState<f64>;

    fn identity(&self) -> Self::Item {
        UntilState::identity(self.is_min)
    }

    fn combine(&self, earlier: Self::Item, later: Self::Item) -> Self::Item {
        earlier.combine(later, self.is_min, self.is_past)
    }

    fn get_items(
        &self,
        indices: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = Self::Item> + ExactSizeIterator {
        indices.map(|index| {
            let UntilState { left, result } = self.pairs.values().get_value(index);
            let read_operands = |elapsed| UntilState {
                left: left.advance_by(elapsed).value,
                result: result.advance_by(elapsed).value,
            };
            self.summarize_piece(read_operands(0.0), read_operands(self.compute_duration(index)))
        })
    }
}
