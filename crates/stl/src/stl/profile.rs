//! The choice between evaluating a formula at samples only and in continuous time.
//!
//! A signal's value holds until the next sample, so a subformula can change wherever an edge of its window meets a
//! sample. A trace is *aligned* with a formula if it is evenly spaced and its step divides every time bound. Then
//! all such times are samples, and the formula is evaluated in discrete time, as RTAMT does.

use super::formula::Formula;
use super::step::{Op, Step};
use super::window::TimeWindow;
use crate::expr::dispatch_simd;

/// The relative error up to which two sampling steps are equal. It is half of a window's relative tolerance.
const STEP_TOLERANCE: f64 = 5e-8;

/// The tolerance of nested operators is that of their longest offset, but at most of this multiple of the shortest.
const MAX_OFFSET_RATIO: f64 = 1e4;

/// How a formula depends on the time between samples.
#[derive(Clone, Debug)]
pub struct TimeProfile {
    /// The magnitudes of the time bounds and time shifts that are finite and not 0.
    distances: Vec<f64>,
    /// Whether the samples alone give the exact result on every trace.
    pub is_exact_at_samples: bool,
    /// Whether every subformula keeps its value from each instant into the open interval after it, given distinct
    /// timestamps. If so, discrete and continuous time agree on an aligned trace, up to its end.
    pub is_right_continuous: bool,
    /// See [`Tolerance::min_distance`](super::cursor::Tolerance::min_distance).
    pub tolerance_distance: f64,
}

impl TimeProfile {
    pub fn new(formula: &Formula, steps: &[Step]) -> Self {
        let mut distances = Vec::new();
        let mut min_nested_distance = f64::INFINITY;
        let mut max_nested_distance = 0.0_f64;
        let mut is_right_continuous = true;
        for step in steps {
            for distance in
                list_offsets(formula, step).into_iter().map(f64::abs).filter(|&distance| distance > 0.0)
            {
                distances.push(distance);
                if step.is_continuous() {
                    min_nested_distance = min_nested_distance.min(distance);
                    max_nested_distance = max_nested_distance.max(distance);
                }
            }
            is_right_continuous &= match step.get_time_window() {
                Some(TimeWindow::AfterPast(_)) => false,
                Some(window) => !(step.is_continuous() && window.has_open_end()),
                None => true,
            };
        }
        Self {
            distances,
            is_exact_at_samples: is_right_continuous && !steps.iter().any(Step::is_continuous),
            is_right_continuous,
            tolerance_distance: max_nested_distance.min(MAX_OFFSET_RATIO * min_nested_distance),
        }
    }

    /// Whether a trace with the timestamps `time` must be evaluated in continuous time.
    pub fn needs_continuous_time(&self, time: &[f64]) -> bool {
        !self.is_exact_at_samples && !self.is_aligned(time)
    }

    /// Whether a trace with the timestamps `time` is aligned with the formula.
    pub fn is_aligned(&self, time: &[f64]) -> bool {
        let [first_time, second_time, ..] = *time else { return true };
        self.find_aligned_step(first_time, second_time).is_some_and(|step| {
            dispatch_simd(
                #[inline(always)]
                || {
                    // The fold has no early exit, so it vectorises.
                    let pairs = time.iter().zip(&time[1..]);
                    pairs
                        .fold(true, |is_even, (&earlier, &later)| is_even & is_one_step(step, earlier, later))
                },
            )
        })
    }

    /// The step between the first two timestamps, if it is positive and divides every time bound.
    pub fn find_aligned_step(&self, first_time: f64, second_time: f64) -> Option<f64> {
        let step = second_time - first_time;
        let tolerance = compute_step_tolerance(step, first_time, second_time);
        let is_multiple = |&distance: &f64| {
            let step_count = (distance / step).round();
            (distance - step_count * step).abs() <= step_count * tolerance
        };
        (step > tolerance && self.distances.iter().all(is_multiple)).then_some(step)
    }
}

/// Whether `later` is `step` seconds after `earlier`, up to rounding.
#[inline(always)]
pub fn is_one_step(step: f64, earlier: f64, later: f64) -> bool {
    (later - earlier - step).abs() <= compute_step_tolerance(step, earlier, later)
}

#[inline(always)]
fn compute_step_tolerance(step: f64, earlier: f64, later: f64) -> f64 {
    STEP_TOLERANCE * step + f64::EPSILON * (earlier.abs() + later.abs())
}

/// The finite time offsets at which `step` reads its operands or, for a literal, its shifted signals.
pub fn list_offsets(formula: &Formula, step: &Step) -> Vec<f64> {
    match (&step.op, step.get_time_window()) {
        (Op::Literal(literal), _) => formula.get_shifts(literal.predicate).collect(),
        (_, Some(window)) => window.to_finite_offsets().collect(),
        _ => vec![],
    }
}
