//! The main loop of a run. In each phase it looks ahead in the current mode, chooses a jump or none, and advances.

use std::sync::Arc;

use falsum_core::signal::MAX_SAMPLES;

use super::choices::JumpWindow;
use super::error::{MAX_ADDED_VALUES, RunError, ZENO_JUMP_COUNT};
use super::jump::Jump;
use super::mode::{Mode, ModeGraph};
use super::model::TIME;
use super::run::{Run, SolverProgress};
use super::selection::PhaseEnd;

/// A burst of jumps lasts one step, or the horizon divided by this if that is shorter.
const MIN_BURSTS_PER_HORIZON: f64 = 1000.0;

/// An initial value is rounded only if the rounding unit is below this fraction of its range.
const MAX_OFFSET_ROUNDING: f64 = 1e-6;

/// The next timestamp with a tick or a change of the inputs, or else the last one.
#[derive(Clone, Copy)]
struct Breakpoint {
    sample_index: usize,
    is_tick: bool,
    changes_inputs: bool,
}

/// What a phase has ended with.
enum PhaseOutcome {
    Jump { jump_index: usize },
    Breakpoint,
    Blocked { atom_index: usize },
}

impl Breakpoint {
    fn has_event(&self) -> bool {
        self.is_tick || self.changes_inputs
    }
}

impl Run<'_> {
    /// Runs from the start to the horizon.
    pub fn run_to_horizon(&mut self, modes: &mut ModeGraph) -> Result<(), RunError> {
        self.initialize()?;
        let mut mode_index = modes.find_initial()?;
        let mut breakpoint = self.find_breakpoint_after(0);
        let mut burst_end = 0.0;
        loop {
            self.check_interrupt()?;
            let mode = &modes[mode_index];
            match self.run_phase(mode, breakpoint)? {
                PhaseOutcome::Jump { jump_index } => {
                    self.record_sample();
                    self.take_jump(&mode.jumps[jump_index])?;
                    self.check_zeno(&mut burst_end)?;
                    self.check_trace_length()?;
                    let target_index = modes.find_target(mode_index, jump_index)?;
                    mode_index = modes.trim_cache(target_index)?;
                }
                PhaseOutcome::Breakpoint if breakpoint.has_event() => {
                    self.cross_breakpoint(mode, breakpoint)?;
                    breakpoint = self.find_breakpoint_after(breakpoint.sample_index);
                }
                PhaseOutcome::Breakpoint => {
                    self.record_sample();
                    return Ok(());
                }
                PhaseOutcome::Blocked { atom_index } => {
                    self.record_sample();
                    let invariant = self.describe_invariant(mode, atom_index);
                    return Err(RunError::Blocked { time: self.get_rounded_time(), invariant });
                }
            }
        }
    }

    /// Advances to the chosen jump, or else as far towards the `breakpoint` as the invariant allows.
    fn run_phase(&mut self, mode: &Mode, breakpoint: Breakpoint) -> Result<PhaseOutcome, RunError> {
        let breakpoint_time = self.stimulus.time[breakpoint.sample_index];
        self.choose_rates(mode);
        self.update_rates(mode)?;
        self.state.choices.windows.clear();

        let checkpoint = (!mode.is_constant_rate).then(|| self.save_checkpoint());
        let bound = if mode.is_constant_rate {
            self.find_constant_rate_windows(mode, breakpoint_time)
        } else {
            self.integrate_phase(mode, breakpoint_time, breakpoint_time)?
        };
        let reaches_breakpoint = bound.time >= breakpoint_time - self.compute_slack(breakpoint_time);
        let input_change_time = (reaches_breakpoint && breakpoint.changes_inputs).then_some(breakpoint_time);
        let chosen_window =
            self.choose_jump(mode, PhaseEnd { time: bound.time, reaches_breakpoint, input_change_time });

        let end_time = match chosen_window {
            Some(window) => window.start,
            None if reaches_breakpoint => breakpoint_time,
            None => bound.time,
        };
        match checkpoint {
            None => self.advance_at_constant_rates(mode, end_time),
            Some(checkpoint) => self.rewind_to(mode, checkpoint, breakpoint_time, end_time)?,
        }
        self.snap_phase_end(mode, chosen_window.map(|window| &mode.jumps[window.jump_index]));

        Ok(match chosen_window {
            Some(JumpWindow { jump_index, .. }) => PhaseOutcome::Jump { jump_index },
            None if reaches_breakpoint => PhaseOutcome::Breakpoint,
            None => PhaseOutcome::Blocked {
                atom_index: bound.blocking_atom.expect("only an invariant stops time without an edge"),
            },
        })
    }

    fn initialize(&mut self) -> Result<(), RunError> {
        let state = &mut *self.state;
        state.slots.fill(0.0);
        state.samples.truncate(0);
        state.choices.reset();
        state.next_sample_index = 1;
        state.solver_progress = SolverProgress::default();
        for (&slot, &value) in self.model.parameters.values().zip(self.stimulus.parameters.values()) {
            state.slots[slot] = value;
        }
        self.round_offsets();
        self.load_inputs(0);
        self.assign_in_sequence(self.model.iter_start_assignments())?;
        self.record_sample();
        Ok(())
    }

    /// Rounds free initial values inwards, to the precision that a clock has at the horizon. Adding one to a
    /// clock is then exact, so rounding cannot break a bound that their ranges just meet.
    fn round_offsets(&mut self) {
        let max_clock = 2.0 * self.get_horizon();
        let unit = max_clock.next_up() - max_clock;
        for &(slot, range) in &self.model.offset_decisions {
            let value = &mut self.state.slots[slot];
            if unit < MAX_OFFSET_ROUNDING * range.width() && (range.low..=range.high).contains(value) {
                *value =
                    (*value / unit).round().clamp((range.low / unit).ceil(), (range.high / unit).floor())
                        * unit;
            }
        }
    }

    fn load_inputs(&mut self, sample_index: usize) {
        for (&slot, values) in self.model.inputs.values().zip(self.stimulus.inputs.values()) {
            self.state.slots[slot] = values[sample_index];
        }
    }

    fn find_breakpoint_after(&self, previous_index: usize) -> Breakpoint {
        let inputs = &self.stimulus.inputs;
        let last_index = self.stimulus.time.len() - 1;
        let horizon = Breakpoint { sample_index: last_index, is_tick: false, changes_inputs: false };
        if inputs.is_empty() && self.model.tick_stride.is_none() {
            return horizon;
        }
        let mut candidates = (previous_index + 1..=last_index).map(|sample_index| Breakpoint {
            sample_index,
            is_tick: self.model.is_tick(&self.stimulus.time, sample_index),
            changes_inputs: inputs.values().any(|values| values[sample_index] != values[sample_index - 1]),
        });
        candidates.find(Breakpoint::has_event).unwrap_or(horizon)
    }

    /// Changes the inputs and executes a tick. Updates read the values from before both.
    fn cross_breakpoint(&mut self, mode: &Mode, breakpoint: Breakpoint) -> Result<(), RunError> {
        let updates = if breakpoint.is_tick { &mode.updates[..] } else { &[] };
        self.stage_assignments(updates)?;
        self.load_inputs(breakpoint.sample_index);
        if breakpoint.is_tick {
            if !mode.flows.is_empty() {
                self.record_sample();
            }
            self.commit_assignments(updates);
            self.assign_in_sequence(self.model.noise.iter())?;
            self.state.choices.record_step(self.model, &[]);
        }
        self.record_sample();
        Ok(())
    }

    fn take_jump(&mut self, jump: &Jump) -> Result<(), RunError> {
        self.stage_assignments(&jump.resets)?;
        self.commit_assignments(&jump.resets);
        self.assign_in_sequence(jump.timers.iter().map(Arc::as_ref))?;
        self.state.choices.record_step(self.model, &jump.edges);
        self.record_sample();
        Ok(())
    }

    /// Counts a jump in the burst that lasts until `burst_end`, or starts a new burst.
    fn check_zeno(&mut self, burst_end: &mut f64) -> Result<(), RunError> {
        let time = self.get_time();
        if time > *burst_end {
            *burst_end = time + self.stimulus.time[1].min(self.get_horizon() / MIN_BURSTS_PER_HORIZON);
            self.state.choices.burst_length = 0;
        }
        self.state.choices.burst_length += 1;
        if self.state.choices.burst_length >= ZENO_JUMP_COUNT {
            return Err(RunError::Zeno { time: self.get_rounded_time() });
        }
        Ok(())
    }

    fn check_trace_length(&self) -> Result<(), RunError> {
        let sample_count = self.state.samples.len();
        // A tick has a sample on each side.
        let added_count = sample_count.saturating_sub(2 * self.stimulus.time.len());
        if sample_count > MAX_SAMPLES || added_count * self.model.outputs.len() > MAX_ADDED_VALUES {
            return Err(RunError::TraceTooLong { time: self.get_rounded_time() });
        }
        Ok(())
    }

    /// The text of an atom of the invariant, and the name of its location if that has one.
    fn describe_invariant(&self, mode: &Mode, atom_index: usize) -> String {
        let atom = &mode.invariant[atom_index];
        let automata = self.model.automata.iter();
        let mut locations =
            automata.zip(&mode.locations).map(|(automaton, &index)| &automaton.locations[index]);
        match locations.find(|location| location.invariant.iter().any(|other| Arc::ptr_eq(other, atom))) {
            Some(location) if !location.name.is_empty() => format!("`{}` of `{}`", atom.text, location.name),
            _ => format!("`{}`", atom.text),
        }
    }

    /// Rounds the end of a phase onto the boundaries and the timestamp that it has reached.
    fn snap_phase_end(&mut self, mode: &Mode, jump: Option<&Jump>) {
        let guard_atoms = jump.iter().flat_map(|jump| jump.guard.iter().flatten());
        self.snap_to_boundaries(mode, guard_atoms.chain(&mode.invariant));
        if !mode.is_constant_rate {
            self.state.scales.update_peaks(mode, &self.state.slots);
        }
        if let Some(timestamp) = self.get_next_timestamp()
            && timestamp <= self.get_time() + self.compute_slack(timestamp)
        {
            self.state.slots[TIME] = timestamp;
            self.state.next_sample_index += 1;
        }
    }
}
