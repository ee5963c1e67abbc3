//! Phases in which every rate is constant. They have a closed form, and need no solver.

use falsum_core::signal::Range;

use super::choices::JumpWindow;
use super::condition::{Atom, Conjunction};
use super::mode::Mode;
use super::model::TIME;
use super::run::{Run, RunState, StepBound};

/// Crossings of the requirements' boundaries within this many time slacks count as simultaneous.
const MIN_CROSSING_DISTANCE: f64 = 4.0;

impl Run<'_> {
    /// Records the windows of the jumps, and returns how far time can pass before `breakpoint_time`.
    pub fn find_constant_rate_windows(&mut self, mode: &Mode, breakpoint_time: f64) -> StepBound {
        let now = self.get_time();
        let mut bound = StepBound { time: breakpoint_time, blocking_atom: None };
        for (atom_index, atom) in mode.invariant.iter().enumerate() {
            let times = self.find_atom_times(mode, atom).filter(|times| times.low == now);
            let end_time = times.map_or(now, |times| times.high);
            if end_time < bound.time {
                bound = StepBound { time: end_time, blocking_atom: Some(atom_index) };
            }
        }
        for (jump_index, jump) in mode.jumps.iter().enumerate() {
            for conjunction in &jump.guard {
                let Some(times) = self.find_conjunction_times(mode, conjunction, bound.time) else {
                    continue;
                };
                let start = times.low.min(times.high);
                if jump.urgent {
                    bound.time = start;
                }
                self.add_window(JumpWindow { jump_index, start, end: times.high });
            }
        }
        bound
    }

    /// Advances to `end_time`, with a sample at each timestamp before it.
    pub fn advance_at_constant_rates(&mut self, mode: &Mode, end_time: f64) {
        let start_time = self.get_time();
        if end_time <= start_time {
            return;
        }
        let last_sample_time = end_time - self.compute_slack(end_time);
        self.schedule_crossing_samples(end_time);
        if !mode.flows.is_empty() {
            self.schedule_window_end_samples(end_time);
        }
        let RunState { slots, rates, samples, next_sample_index, scratch: start_values, extra_times, .. } =
            &mut *self.state;
        start_values.clear();
        start_values.extend(mode.flows.iter().map(|flow| slots[flow.slot]));
        loop {
            let timestamp = self.stimulus.time.get(*next_sample_index).copied().unwrap_or(f64::INFINITY);
            let time = match extra_times.pop_if(|extra_time| *extra_time < timestamp) {
                Some(extra_time) => extra_time,
                None if timestamp < last_sample_time => {
                    *next_sample_index += 1;
                    timestamp
                }
                None => end_time,
            };
            slots[TIME] = time;
            for (flow, start_value) in mode.flows.iter().zip(&*start_values) {
                slots[flow.slot] = start_value + rates[flow.slot] * (time - start_time);
            }
            if time == end_time {
                return;
            }
            samples.push(self.model, slots);
        }
    }

    /// The times from now at which `atom` holds; `None` if it never does.
    fn find_atom_times(&self, mode: &Mode, atom: &Atom) -> Option<Range> {
        let guard = self.evaluate_guard(mode, atom);
        let now = self.get_time();
        let compute_crossing = || now - guard.excess / guard.derivative;
        match (guard.holds(), guard.derivative) {
            (true, 0.0..) => Some(Range { low: now, high: f64::INFINITY }),
            (true, _) if guard.excess <= guard.tolerance => Some(Range { low: now, high: now }),
            (true, _) => Some(Range { low: now, high: compute_crossing() }),
            (false, ..=0.0) => None,
            (false, _) => Some(Range { low: compute_crossing(), high: f64::INFINITY }),
        }
    }

    /// The times from now to `end_time` at which all the `atoms` hold. Rounding may put `low` just above `high`.
    fn find_conjunction_times(&self, mode: &Mode, atoms: &Conjunction, end_time: f64) -> Option<Range> {
        atoms.iter().try_fold(Range { low: self.get_time(), high: end_time }, |times, atom| {
            let atom_times = self.find_atom_times(mode, atom)?;
            let common = Range { low: times.low.max(atom_times.low), high: times.high.min(atom_times.high) };
            (common.low <= common.high + self.compute_slack(common.high)).then_some(common)
        })
    }

    /// Adds `window`, or merges it into a window of the same jump that it overlaps.
    fn add_window(&mut self, window: JumpWindow) {
        let windows = &mut self.state.choices.windows;
        let mut same_jump =
            windows.iter_mut().rev().take_while(|other| other.jump_index == window.jump_index);
        match same_jump.find(|other| other.start <= window.end && window.start <= other.end) {
            Some(other) => {
                other.start = other.start.min(window.start);
                other.end = other.end.max(window.end);
            }
            None => windows.push(window),
        }
    }

    /// Schedules a sample between any two changes of the requirements' comparisons, so that every combination of
    /// their truth values has a sample.
    fn schedule_crossing_samples(&mut self, end_time: f64) {
        let now = self.get_time();
        let slack = self.compute_slack(end_time);
        let RunState { slots, rates, extra_times, .. } = &mut *self.state;
        extra_times.clear();
        if self.model.requirement_margins.len() < 2 {
            return;
        }
        for margin in &self.model.requirement_margins {
            let derivative: f64 = margin.weights.iter().map(|&(slot, weight)| weight * rates[slot]).sum();
            let crossing_time = now - margin.evaluate_at(slots) / derivative;
            if (now - slack..=end_time + slack).contains(&crossing_time) {
                extra_times.push(crossing_time.clamp(now, end_time));
            }
        }
        sort_descending(extra_times);
        extra_times.dedup_by(|earlier, later| *later - *earlier <= MIN_CROSSING_DISTANCE * slack);
        for index in 1..extra_times.len() {
            extra_times[index - 1] = extra_times[index - 1].midpoint(extra_times[index]);
        }
        extra_times.pop();
    }

    /// Schedules a sample at each end of a requirement's window that falls between timestamps.
    fn schedule_window_end_samples(&mut self, end_time: f64) {
        let now = self.get_time();
        let slack = self.compute_slack(end_time);
        let step = self.stimulus.time[1];
        let needs_sample = |&&time: &&f64| {
            now < time && time < end_time - slack && (time - (time / step).round() * step).abs() > slack
        };
        self.state.extra_times.extend(self.model.window_ends.iter().filter(needs_sample));
        sort_descending(&mut self.state.extra_times);
    }
}

fn sort_descending(times: &mut [f64]) {
    times.sort_by(|left, right| right.total_cmp(left));
}
