//! A trace that arrives in parts, from a simulator that can be stopped after each.

use falsum_stl::signal::{Termination, Trace, TraceError};

use super::fault::Fault;
use crate::signal::Stimulus;

/// The stop predicate costs time linear in the trace. It is evaluated again only when the trace has grown by its
/// length divided by this, which keeps the total cost linear for parts of any size.
const GROWTH_DIVISOR: usize = 64;

/// Tells whether a truncated trace, with its inputs and parameters, makes the rest of its simulation unnecessary.
pub type StopPredicate<'a> = &'a dyn Fn(&Trace) -> bool;

/// Accumulates the outputs of one simulation, and decides when to stop it.
///
/// After each part, call `add_part` and then `should_stop`. End with `finish`, or with `abort` after an error.
pub struct Parts<'a> {
    stimulus: &'a Stimulus,
    stop_predicate: StopPredicate<'a>,
    trace: Option<Trace>,
    /// The number of samples when `stop_predicate` was last evaluated.
    checked_sample_count: usize,
    is_stopped: bool,
    /// Set if the system ended the simulation with the latest part.
    termination: Option<Termination>,
}

impl<'a> Parts<'a> {
    /// An empty accumulator for the simulation of `stimulus`.
    pub fn new(stimulus: &'a Stimulus, stop_predicate: StopPredicate<'a>) -> Self {
        Self {
            stimulus,
            stop_predicate,
            trace: None,
            checked_sample_count: 0,
            is_stopped: false,
            termination: None,
        }
    }

    /// The number of samples so far.
    pub fn sample_count(&self) -> usize {
        self.trace.as_ref().map_or(0, |trace| trace.time().len())
    }

    /// The next `sample_count` requested timestamps, for a part that has none of its own.
    pub fn get_next_timestamps(&self, sample_count: usize) -> Result<&'a [f64], TraceError> {
        let requested_time = &self.stimulus.time;
        let value_count = self.sample_count() + sample_count;
        let error = TraceError::TooManyValues { value_count, timestamp_count: requested_time.len() };
        requested_time.get(self.sample_count()..value_count).ok_or(error)
    }

    /// Appends the outputs in `part`.
    pub fn add_part(&mut self, mut part: Trace) -> Result<(), TraceError> {
        let termination = part.termination().cloned();
        let (_, input_columns) = self.stimulus.resample(part.time()).into_trace()?.into_parts();
        for (name, values) in input_columns {
            part.insert_signal(name, values)?;
        }
        match &mut self.trace {
            Some(trace) => trace.append_samples(&part)?,
            None => self.trace = Some(part.with_truncation(true)),
        }
        self.termination = termination;
        Ok(())
    }

    /// Records that the system ended the simulation after the parts so far, for `reason`.
    pub fn record_termination(&mut self, reason: String, is_failure: bool) {
        if let Some(trace) = &self.trace {
            self.termination =
                Some(Termination { is_failure, ..Termination::normal(trace.end_time(), reason) });
        }
    }

    /// Whether the simulator must stop now.
    pub fn should_stop(&mut self) -> bool {
        if self.termination.is_some() {
            return true;
        }
        let sample_count = self.sample_count();
        let is_check_due =
            sample_count > self.checked_sample_count + self.checked_sample_count / GROWTH_DIVISOR;
        if is_check_due && let Some(trace) = &self.trace {
            self.checked_sample_count = sample_count;
            self.is_stopped = trace.end_time() < self.stimulus.horizon() && (self.stop_predicate)(trace);
        }
        self.is_stopped
    }

    /// The trace of all parts.
    pub fn finish(self) -> Result<Trace, TraceError> {
        let trace = self.trace.ok_or(TraceError::Empty)?;
        Ok(match self.termination {
            Some(termination) => trace.with_termination(termination),
            None => trace.with_truncation(self.is_stopped),
        })
    }

    /// The parts so far, as the prefix of a simulation that failed for `reason`. With no part, that is the error.
    pub fn abort(self, reason: String) -> Result<Trace, Fault> {
        let Some(trace) = self.trace else { return Err(Fault::Failed(reason)) };
        let termination = Termination::failure(trace.end_time(), reason);
        Ok(trace.with_termination(termination))
    }
}
