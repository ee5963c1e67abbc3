//! Phases that need an ODE solver: the windows of their jumps, from the times at which comparisons change.

use super::choices::JumpWindow;
use super::error::RunError;
use super::events::EventFunction;
use super::integration::integrate_segment;
use super::mode::Mode;
use super::model::TIME;
use super::run::{Run, SolverProgress, StepBound};

/// The solver may stop this many tolerances before a closed boundary, which then counts as reached.
const ROOT_TOLERANCE: f64 = 2.0;

/// The state at the start of a phase.
pub(super) struct Checkpoint {
    slots: Vec<f64>,
    sample_count: usize,
    next_sample_index: usize,
    solver_progress: SolverProgress,
}

impl Run<'_> {
    pub fn save_checkpoint(&self) -> Checkpoint {
        Checkpoint {
            slots: self.state.slots.clone(),
            sample_count: self.state.samples.len(),
            next_sample_index: self.state.next_sample_index,
            solver_progress: self.state.solver_progress,
        }
    }

    /// Returns to `end_time` after a look ahead from `checkpoint`. The solver repeats its steps, so the ends of a
    /// window are met exactly.
    pub fn rewind_to(
        &mut self,
        mode: &Mode,
        checkpoint: Checkpoint,
        breakpoint_time: f64,
        end_time: f64,
    ) -> Result<(), RunError> {
        if end_time >= self.get_time() {
            self.state.slots[TIME] = end_time;
            return Ok(());
        }
        self.state.slots = checkpoint.slots;
        self.state.samples.truncate(checkpoint.sample_count);
        self.state.next_sample_index = checkpoint.next_sample_index;
        self.state.solver_progress = checkpoint.solver_progress;
        self.update_rates(mode)?;
        self.integrate_phase(mode, breakpoint_time, end_time).map(drop)
    }

    /// Advances as far towards `end_time` as `mode` allows, and records the windows of the jumps on the way.
    pub fn integrate_phase(
        &mut self,
        mode: &Mode,
        breakpoint_time: f64,
        end_time: f64,
    ) -> Result<StepBound, RunError> {
        let mut functions: Vec<EventFunction> = mode
            .iter_atoms()
            .map(|atom| EventFunction::new(atom, self.evaluate_guard(mode, atom).holds()))
            .collect();
        let mut open_windows = vec![None; mode.jumps.len()];
        loop {
            let (invariant, guards) = functions.split_at(mode.invariant.len());
            let is_urgent = self.update_windows(mode, guards, &mut open_windows);
            let blocking_atom = invariant.iter().position(|function| !function.holds);
            let time = self.get_time();
            if is_urgent || blocking_atom.is_some() || time >= end_time {
                self.state.choices.windows.sort_by_key(|window| window.jump_index);
                return Ok(StepBound { time, blocking_atom });
            }
            for function in &mut functions {
                function.set_level(&self.evaluate_guard(mode, function.atom));
            }
            integrate_segment(self, mode, &functions, breakpoint_time, end_time)?;
            self.update_event_functions(mode, &mut functions)?;
        }
    }

    /// Opens, extends and closes each jump's window at the current time, and returns whether an urgent jump is
    /// enabled. `open_windows` has the index of each jump's open window.
    fn update_windows(
        &mut self,
        mode: &Mode,
        mut guards: &[EventFunction],
        open_windows: &mut [Option<usize>],
    ) -> bool {
        let now = self.get_time();
        let windows = &mut self.state.choices.windows;
        let mut is_urgent = false;
        for (jump_index, (jump, open_window)) in mode.jumps.iter().zip(open_windows).enumerate() {
            let mut is_enabled = false;
            let mut stays_enabled = false;
            for conjunction in &jump.guard {
                let functions =
                    guards.split_off(..conjunction.len()).expect("each atom has an event function");
                is_enabled |= functions.iter().all(|function| function.holds_now);
                stays_enabled |= functions.iter().all(|function| function.holds);
            }
            if is_enabled && open_window.is_none() {
                *open_window = Some(windows.len());
                windows.push(JumpWindow { jump_index, start: now, end: now });
            }
            if let Some(window_index) = *open_window {
                windows[window_index].end = now;
            }
            if !stays_enabled {
                *open_window = None;
            }
            is_urgent |= is_enabled && jump.urgent;
        }
        is_urgent
    }

    /// Updates the truth of each atom where the solver has stopped.
    fn update_event_functions(
        &mut self,
        mode: &Mode,
        functions: &mut [EventFunction],
    ) -> Result<(), RunError> {
        // The tolerances depend on the rates, so the changes are read with the rates that the solver used.
        let changes: Vec<bool> = functions
            .iter()
            .map(|function| function.compute_distance(self.evaluate_guard(mode, function.atom).excess) <= 0.0)
            .collect();
        self.update_rates(mode)?;
        for (function, has_changed) in functions.iter_mut().zip(changes) {
            let guard = self.evaluate_guard(mode, function.atom);
            let is_on_boundary = guard.excess >= -ROOT_TOLERANCE * guard.tolerance && !function.atom.strict;
            function.holds_now = function.holds || has_changed || is_on_boundary;
            function.holds = if has_changed { !function.holds } else { function.holds_now };
        }
        Ok(())
    }
}
