//! Makes a run's free choices. Each choice consumes the next decision of its kind.

use std::mem;

use falsum_core::signal::Range;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::choices::{JumpWindow, PathSegment};
use super::mode::Mode;
use super::run::Run;

/// After this many jumps in a burst, reused decisions of 0 and 1 are scrambled too, so that time passes.
const MAX_UNSCRAMBLED_BURST: usize = 100;

/// The multiplier of xorshift64*, which spreads a choice's index over the bits of a seed.
const SEED_MULTIPLIER: u64 = 0x2545_f491_4f6c_dd1d;

/// How the current phase ends if no jump is taken.
#[derive(Clone, Copy)]
pub(super) struct PhaseEnd {
    pub time: f64,
    /// Whether that is the next breakpoint, and not the end of an invariant or an urgent jump.
    pub reaches_breakpoint: bool,
    /// The time of the breakpoint, if it is reached and the inputs change there.
    pub input_change_time: Option<f64>,
}

impl Run<'_> {
    /// Chooses each free rate of `mode` that is due.
    pub fn choose_rates(&mut self, mode: &Mode) {
        for interval in mode.flows.iter().filter_map(|flow| flow.interval.as_ref()) {
            let rate_index = interval.free_rate_index;
            if mem::take(&mut self.state.choices.is_rate_due[rate_index]) {
                let rate = &self.model.free_rates[rate_index];
                let choice_index = post_increment(&mut self.state.choices.rate_choice_counts[rate_index]);
                self.state.slots[rate.fraction_slot] =
                    self.read_decision(&rate.decisions, choice_index, |segment, _| {
                        segment.rate_fractions[rate_index]
                    });
            }
        }
    }

    /// The jump to take, with its time as `start`; `None` to stay until the phase ends. Each window has an equal
    /// part of the decision's range, and so has staying, which comes last.
    pub fn choose_jump(&mut self, mode: &Mode, phase_end: PhaseEnd) -> Option<JumpWindow> {
        let slack = self.compute_slack(phase_end.time);
        self.clip_windows(mode, phase_end, slack);
        let is_forced = |window: &JumpWindow| {
            mode.jumps[window.jump_index].urgent
                || !phase_end.reaches_breakpoint && window.end >= phase_end.time - slack
        };
        let windows = &self.state.choices.windows;
        let may_stay = !windows.iter().any(is_forced);
        let option = self.choose_option(windows.len() + usize::from(may_stay));

        let mut window = *self.state.choices.windows.get(option)?;
        if window.end - window.start > slack {
            window.start = self.choose_time(Range { low: window.start, high: window.end });
        }
        Some(window)
    }

    /// Restricts the windows to the phase. A jump that reads the inputs must come before they change.
    fn clip_windows(&mut self, mode: &Mode, phase_end: PhaseEnd, slack: f64) {
        self.state.choices.windows.retain_mut(|window| {
            let input_change_time =
                phase_end.input_change_time.filter(|_| mode.jumps[window.jump_index].reads_input);
            let is_in_phase = match input_change_time {
                Some(time) => window.start < time - 2.0 * slack,
                None => window.start <= phase_end.time + slack,
            };
            let latest_time = input_change_time.map_or(phase_end.time, |time| time - 3.0 * slack);
            window.end = window.end.min(latest_time.max(window.start.min(phase_end.time)));
            window.start = window.start.min(window.end);
            is_in_phase
        });
    }

    fn choose_option(&mut self, option_count: usize) -> usize {
        if option_count <= 1 {
            return 0;
        }
        let choice_index = post_increment(&mut self.state.choices.edge_choice_count);
        let fraction = self.read_decision(&self.model.edge_decisions, choice_index, |segment, windows| {
            (segment.select_option(windows, option_count) as f64 + 0.5) / option_count as f64
        });
        ((fraction * option_count as f64) as usize).min(option_count - 1)
    }

    fn choose_time(&mut self, times: Range) -> f64 {
        let choice_index = post_increment(&mut self.state.choices.wait_choice_count);
        let fraction = self.read_decision(&self.model.wait_decisions, choice_index, |segment, _| {
            if segment.jump_index.is_some() { times.normalize(segment.end_time) } else { 1.0 }
        });
        times.denormalize(fraction)
    }

    /// The value, from 0 to 1, for the choice at `choice_index` among those that use `decision_slots`. If the run
    /// follows a path, the decision is first set to what `compute_target` gives for the current segment.
    ///
    /// Once the decisions are used up they are reused, scrambled, so that uniform decisions still give uniform and
    /// independent choices. 0 and 1 are not scrambled, so that 1 still means "always the last".
    fn read_decision(
        &mut self,
        decision_slots: &[usize],
        choice_index: usize,
        compute_target: impl FnOnce(&PathSegment, &[JumpWindow]) -> f64,
    ) -> f64 {
        if decision_slots.is_empty() {
            return 0.0;
        }
        let state = &mut *self.state;
        if let Some(segment) = self.target_path.get(state.choices.step_count) {
            match decision_slots.get(choice_index) {
                Some(&slot) => {
                    state.slots[slot] = compute_target(segment, &state.choices.windows).clamp(0.0, 1.0)
                }
                None => state.choices.lacks_decisions = true,
            }
        }
        let fraction = state.slots[decision_slots[choice_index % decision_slots.len()]].clamp(0.0, 1.0);
        let is_kept_bound =
            (fraction == 0.0 || fraction == 1.0) && state.choices.burst_length < MAX_UNSCRAMBLED_BURST;
        if choice_index < decision_slots.len() || is_kept_bound {
            return fraction;
        }
        let salt = ((decision_slots[0] as u64) << 32 | choice_index as u64).wrapping_mul(SEED_MULTIPLIER);
        Xoshiro256PlusPlus::seed_from_u64(fraction.to_bits() ^ salt).random()
    }
}

/// Increments `count`, and returns its previous value.
fn post_increment(count: &mut usize) -> usize {
    mem::replace(count, *count + 1)
}
