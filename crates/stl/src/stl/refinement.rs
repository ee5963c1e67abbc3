//! The samples of a trace, together with the positions between them at which a subformula can change.
//!
//! Each of those is a timestamp minus a sum of window bounds and time shifts along a path of the formula. Every
//! subformula is constant from one position to the next, so the algorithm for samples gives the exact result in
//! continuous time when it runs on the positions.

use std::ops::Range;
use std::sync::Arc;

use super::column::Column;
use super::cursor::{Position, PositionKind, Tolerance, WindowCursor};
use super::evaluation::MonitorError;
use super::formula::Formula;
use super::profile::{TimeProfile, list_offsets};
use super::step::Step;
use super::window::{Span, TimeWindow, Window};

/// The maximum number of instants at which a formula is evaluated on one trace.
pub const MAX_INSTANTS: usize = 60_000_000;

/// The error for exceeding [`MAX_INSTANTS`].
pub const TOO_MANY_INSTANTS: MonitorError = MonitorError::TooManyInstants { limit: MAX_INSTANTS };

/// Merging moves a position by up to the tolerance. An edge and the position that it meets may both have moved.
const LOOKUP_TOLERANCE_FACTOR: f64 = 2.0;

#[derive(Debug)]
pub struct Refinement {
    pub positions: Vec<Position>,
    /// For each position, the index of the sample in force.
    pub sample_indices: Arc<[u32]>,
    /// For each sample, the index of its position.
    pub position_indices: Vec<u32>,
    tolerance: Tolerance,
}

impl Refinement {
    /// The positions for evaluating `steps` on the timestamps `time`.
    pub fn from_steps(
        formula: &Formula,
        steps: &[Step],
        profile: &TimeProfile,
        time: &[f64],
    ) -> Result<Self, MonitorError> {
        let tolerance = Tolerance::new(time, profile.tolerance_distance);
        Self::from_offsets(
            time,
            &sum_offsets(formula, steps, &tolerance)?,
            tolerance,
            profile.is_right_continuous,
        )
    }

    /// The positions at which a signal reference of `formula` can change on the timestamps `time`.
    pub fn from_shifts(formula: &Formula, time: &[f64], tolerance: Tolerance) -> Result<Self, MonitorError> {
        let shifts = formula.readings.iter().map(|reference| reference.shift);
        Self::from_offsets(time, &normalize_offsets(shifts.collect(), &tolerance), tolerance, true)
    }

    /// Adds each timestamp minus each of `offsets`, which include 0.
    fn from_offsets(
        time: &[f64],
        offsets: &[f64],
        tolerance: Tolerance,
        is_right_continuous: bool,
    ) -> Result<Self, MonitorError> {
        if offsets.len().saturating_mul(time.len()) > MAX_INSTANTS {
            return Err(TOO_MANY_INSTANTS);
        }
        let seconds = tolerance.compute_seconds(0.0);
        let mut candidates = Vec::with_capacity(offsets.len() * time.len());
        for offset in offsets {
            candidates.extend(time.iter().enumerate().map(|(index, timestamp)| {
                // A repeated timestamp has a value that holds for no time, and the last one is followed by unknown values.
                let is_discontinuous = !is_right_continuous
                    || time.get(index + 1).is_none_or(|next| next - timestamp <= seconds);
                let kind = if is_discontinuous { PositionKind::After } else { PositionKind::Instant };
                Position { time: timestamp - offset, kind }
            }));
        }
        // The stable sort merges the sorted runs, one for each offset.
        candidates.sort_by(|first, second| first.time.total_cmp(&second.time));

        let positions = merge_candidates(time, &candidates, seconds);
        let mut position_indices = Vec::with_capacity(time.len());
        let index_sample = |(index, position): (usize, &Position)| {
            if position.is_sample() {
                position_indices.push(index as u32);
            }
            position_indices.len() as u32 - 1
        };
        let sample_indices = positions.iter().enumerate().map(index_sample).collect();
        Ok(Self { positions, sample_indices, position_indices, tolerance })
    }

    /// Whether it was built for the timestamps `time`.
    pub fn has_timestamps(&self, time: &[f64]) -> bool {
        self.position_indices.iter().map(|&index| &self.positions[index as usize].time).eq(time)
    }

    /// The span of `window` at each of the positions `indices`.
    pub fn find_spans(&self, window: Window, indices: Range<usize>) -> Vec<Span> {
        let sample_offset = match window {
            Window::Timed(window) => return self.find_timed_spans(window, indices),
            Window::Next => 1,
            Window::Previous => -1,
            Window::Held => 0,
        };
        let end = self.positions.len();
        let find_span = |&sample_index: &u32| {
            let Some(source) = (sample_index as usize).checked_add_signed(sample_offset) else {
                return Span::new(0, 0);
            };
            let position_index = self.position_indices.get(source);
            position_index.map_or(Span::new(end, end), |&index| Span { start: index, end: index + 1 })
        };
        self.sample_indices[indices].iter().map(find_span).collect()
    }

    /// The number of positions at which `window` does not extend past the trace.
    pub fn count_known_positions(&self, window: Window, is_truncated: bool) -> usize {
        match window {
            Window::Next => self.positions.len() - 1,
            Window::Timed(window) => {
                let cursor = self.create_cursor(window);
                self.positions
                    .partition_point(|&now| !cursor.is_past_end(now, self.get_last_time(), is_truncated))
            }
            Window::Previous | Window::Held => self.positions.len(),
        }
    }

    fn find_timed_spans(&self, window: TimeWindow, indices: Range<usize>) -> Vec<Span> {
        let mut cursor = self.create_cursor(window);
        if !indices.is_empty() {
            cursor.seek_to(self.positions[indices.start].time, &self.positions);
        }
        let positions = Column::new(&self.positions);
        let find_span = |index: usize| {
            let overlap = cursor.advance_to(self.positions[index], positions, index, self.get_last_time());
            Span::new(overlap.start, overlap.end)
        };
        indices.map(find_span).collect()
    }

    fn create_cursor(&self, window: TimeWindow) -> WindowCursor {
        let mut cursor = WindowCursor::new(window);
        cursor.set_tolerance(|offset| LOOKUP_TOLERANCE_FACTOR * self.tolerance.compute_seconds(offset));
        cursor
    }

    fn get_last_time(&self) -> f64 {
        self.tolerance.time_range[1]
    }
}

/// The offsets that, subtracted from the timestamps, give the breakpoints of all continuous `steps`.
fn sum_offsets(formula: &Formula, steps: &[Step], tolerance: &Tolerance) -> Result<Vec<f64>, MonitorError> {
    let mut step_offsets: Vec<Vec<f64>> = Vec::with_capacity(steps.len());
    let mut total_count = 0;
    for step in steps {
        let mut sums = Vec::new();
        if step.is_continuous() {
            let operands = step.op.operands();
            sums.push(0.0);
            sums.extend(operands.iter().flat_map(|&operand| &step_offsets[operand]));
            let own_offsets = list_offsets(formula, step);
            if !own_offsets.is_empty() {
                sums = own_offsets.iter().flat_map(|own| sums.iter().map(move |sum| sum + own)).collect();
            }
        }
        let offsets = normalize_offsets(sums, tolerance);
        total_count += offsets.len();
        if total_count.max(offsets.len() * tolerance.sample_count) > MAX_INSTANTS {
            return Err(TOO_MANY_INSTANTS);
        }
        step_offsets.push(offsets);
    }
    Ok(normalize_offsets(step_offsets.concat(), tolerance))
}

/// Adds 0 to `offsets`, sorts them, and removes duplicates and those that exceed the trace's duration.
fn normalize_offsets(mut offsets: Vec<f64>, tolerance: &Tolerance) -> Vec<f64> {
    let [first_time, last_time] = tolerance.time_range;
    let max_offset = last_time - first_time + LOOKUP_TOLERANCE_FACTOR * tolerance.compute_seconds(0.0);
    offsets.retain(|offset| offset.abs() <= max_offset);
    offsets.push(0.0);
    offsets.sort_by(f64::total_cmp);
    // Sums of the same bounds in another order differ by rounding.
    offsets.dedup_by(|later, earlier| *later - *earlier <= 4.0 * f64::EPSILON * later.abs());
    offsets
}

/// Merges the sorted `candidates` into the samples at `time`. A candidate of the kind [`PositionKind::After`]
/// stands for an instant and the open interval after it. Times within `tolerance` seconds are one instant.
fn merge_candidates(time: &[f64], candidates: &[Position], tolerance: f64) -> Vec<Position> {
    let mut positions = Vec::with_capacity(candidates.len());
    let mut candidates =
        candidates.iter().skip_while(|candidate| candidate.time < time[0] - tolerance).peekable();
    for &[sample_time, next_time] in time.array_windows() {
        let mut last = Position::from_sample(sample_time);
        positions.push(last);
        if next_time - sample_time <= tolerance {
            continue;
        }
        while let Some(candidate) = candidates.next_if(|candidate| candidate.time < next_time - tolerance) {
            if candidate.time > last.time + tolerance {
                last = Position { time: candidate.time, kind: PositionKind::Instant };
                positions.push(last);
            }
            if candidate.kind == PositionKind::After && last.kind != PositionKind::After {
                last.kind = PositionKind::After;
                positions.push(last);
            }
        }
    }
    positions.push(Position::from_sample(time[time.len() - 1]));
    positions
}
