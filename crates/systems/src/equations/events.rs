//! Finds a comparison that changes and changes back within one step of the solver.
//!
//! The solver compares signs at the ends of a step only. Here the step's dense output is bisected for as long as
//! interval arithmetic cannot rule out a change.

use std::collections::VecDeque;

use falsum_core::signal::Range;

use super::condition::Atom;
use super::enclosure::{Enclosure, NODE_COUNT, get_node_time};
use super::error::RunError;
use super::guard::{GuardValue, compute_excess};
use super::mode::Mode;
use super::model::TIME;
use super::run::Run;

/// The maximum number of subintervals for one comparison in one step. Interval arithmetic never rules out a
/// change if a trajectory follows a curved boundary, so the bisection needs a limit.
const MAX_SUBINTERVALS: usize = 1_024;

/// A touch of a boundary is an event only if both ends of the step are this many tolerances away from it.
const MIN_TOUCH_DISTANCE: f64 = 4.0;

/// An atom whose next change the solver locates.
pub(super) struct EventFunction<'a> {
    pub atom: &'a Atom,
    /// Whether it holds from its last change on.
    pub holds: bool,
    /// Whether it holds at the current time, which it also does where it stops holding.
    pub holds_now: bool,
    /// The excess at which it changes.
    level: f64,
}

impl<'a> EventFunction<'a> {
    pub fn new(atom: &'a Atom, holds: bool) -> Self {
        Self { atom, holds, holds_now: holds, level: 0.0 }
    }

    /// Sets the level to 0, unless the current `guard` is too near 0 for the solver to see a crossing.
    pub fn set_level(&mut self, guard: &GuardValue) {
        self.level = if self.holds {
            (guard.excess - guard.tolerance).min(0.0)
        } else {
            (guard.excess + guard.tolerance).max(0.0)
        };
    }

    /// Positive until the atom changes.
    pub fn compute_distance(&self, excess: f64) -> f64 {
        if self.holds { excess - self.level } else { self.level - excess }
    }

    /// A lower bound on the distance within the `enclosure`, in units of `tolerance`; NaN if it is undefined.
    fn bound_distance(&self, enclosure: &Enclosure, tolerance: f64) -> f64 {
        let margins = enclosure.bound_margin(self.atom);
        let margin = if self.holds { margins.low } else { margins.high };
        self.compute_distance(compute_excess(self.atom, margin, tolerance)) / tolerance
    }
}

/// Sets the slots of a run to their values at a time within the solver's last step.
pub(super) type Interpolate<'a> = &'a mut dyn FnMut(&mut Run, f64) -> Result<(), RunError>;

/// Makes `enclosure` that of `times`, and leaves the run at their end.
pub(super) fn update_enclosure(
    enclosure: &mut Enclosure,
    run: &mut Run,
    mode: &Mode,
    interpolate: Interpolate,
    times: Range,
) -> Result<(), RunError> {
    for node_index in 0..NODE_COUNT {
        interpolate(run, get_node_time(times, node_index))?;
        for slot in mode.flows.iter().map(|flow| flow.slot).chain([TIME]) {
            enclosure.set_value(slot, node_index, run.state.slots[slot]);
        }
    }
    Ok(())
}

/// Searches the steps of one integration segment.
pub(super) struct EventLocator<'a> {
    mode: &'a Mode,
    /// Those that can change twice in a step.
    functions: Vec<&'a EventFunction<'a>>,
    enclosure: Enclosure,
}

impl<'a> EventLocator<'a> {
    pub fn new(mode: &'a Mode, functions: &'a [EventFunction<'a>], slots: &[f64]) -> Self {
        let is_nonlinear_in_time = |function: &&EventFunction| {
            let atom = function.atom;
            atom.iter_slots().any(|slot| mode.is_moving(slot) && (slot != TIME || atom.affine.is_none()))
        };
        Self {
            mode,
            functions: functions.iter().filter(is_nonlinear_in_time).collect(),
            enclosure: Enclosure::new(slots),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.functions.is_empty()
    }

    /// The first time in `step`, which `step_enclosure` contains, at which a comparison changes, if one does.
    pub fn find_event(
        &mut self,
        run: &mut Run,
        interpolate: Interpolate,
        step_enclosure: &Enclosure,
        step: Range,
    ) -> Result<Option<f64>, RunError> {
        let may_change = |function: &&EventFunction| {
            let tolerance = run.evaluate_guard(self.mode, function.atom).tolerance;
            function.bound_distance(step_enclosure, tolerance) <= 0.0
        };
        let candidates: Vec<_> = self.functions.iter().copied().filter(may_change).collect();
        let mut event_time = None;
        for function in candidates {
            let remainder = Range { low: step.low, high: event_time.unwrap_or(step.high) };
            event_time = self.find_change(run, interpolate, function, remainder)?.or(event_time);
        }
        Ok(event_time)
    }

    /// The first of the `times` at which `function` changes, by breadth-first bisection.
    fn find_change(
        &mut self,
        run: &mut Run,
        interpolate: Interpolate,
        function: &EventFunction,
        times: Range,
    ) -> Result<Option<f64>, RunError> {
        // A closed comparison holds where it only touches its boundary, unless the step begins or ends there.
        let mut counts_touch = !function.holds && !function.atom.strict;
        for time in [times.low, times.high] {
            counts_touch &= self.measure_distance(run, interpolate, function, time)? > MIN_TOUCH_DISTANCE;
        }
        let threshold = if counts_touch { 1.0 } else { -1.0 };

        let mut change_time = None;
        let mut queue = VecDeque::from([times]);
        for _ in 0..MAX_SUBINTERVALS {
            let Some(Range { low, high }) = queue.pop_front() else { break };
            let middle = low.midpoint(high);
            if middle == low || middle == high || change_time.is_some_and(|time| time <= low) {
                continue;
            }
            update_enclosure(&mut self.enclosure, run, self.mode, interpolate, Range { low, high })?;
            let tolerance = run.evaluate_guard(self.mode, function.atom).tolerance;
            let may_change = function.bound_distance(&self.enclosure, tolerance) <= f64::min(threshold, 0.0);
            if !may_change {
                continue;
            }
            if self.measure_distance(run, interpolate, function, middle)? < threshold {
                change_time = Some(middle);
            }
            queue.extend([Range { low, high: middle }, Range { low: middle, high }]);
        }
        let Some(high) = change_time else { return Ok(None) };
        self.find_root(run, interpolate, function, Range { low: times.low, high }).map(Some)
    }

    /// The time at which `function` reaches 0 within `bracket`; its end if the function only comes near.
    fn find_root(
        &self,
        run: &mut Run,
        interpolate: Interpolate,
        function: &EventFunction,
        mut bracket: Range,
    ) -> Result<f64, RunError> {
        loop {
            let middle = bracket.low.midpoint(bracket.high);
            if bracket.width() <= f64::EPSILON * bracket.high || middle == bracket.low {
                return Ok(bracket.high);
            }
            if self.measure_distance(run, interpolate, function, middle)? <= 0.0 {
                bracket.high = middle;
            } else {
                bracket.low = middle;
            }
        }
    }

    /// The distance of `function` from its change at `time`, in units of its tolerance.
    fn measure_distance(
        &self,
        run: &mut Run,
        interpolate: Interpolate,
        function: &EventFunction,
        time: f64,
    ) -> Result<f64, RunError> {
        interpolate(run, time)?;
        let guard = run.evaluate_guard(self.mode, function.atom);
        Ok(function.compute_distance(guard.excess) / guard.tolerance)
    }
}
