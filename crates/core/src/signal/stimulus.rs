//! What a simulator is given, and how its outputs become the trace of a simulation.

use std::borrow::Cow;

use falsum_stl::signal::{Termination, TerminationPolicy, Trace, TraceError, find_held_sample};
use indexmap::IndexMap;

/// A trace may miss 0 or the horizon by this fraction of the mean step, as solvers that sum their steps do.
const STEP_TOLERANCE: f64 = 1e-3;

/// It may also miss them by this fraction of the horizon.
const HORIZON_TOLERANCE: f64 = 1e-7;

/// A trace that is this many times as long as the horizon has a time unit smaller than a second.
const MAX_DURATION_RATIO: f64 = 10.0;

/// The seconds in a minute, a kilosecond, an hour and a day.
const LARGER_TIME_UNITS: [f64; 4] = [60.0, 1e3, 3_600.0, 86_400.0];

/// The inputs and parameters of one simulation.
#[derive(Clone, Debug, PartialEq)]
pub struct Stimulus {
    /// The requested timestamps, from 0 to the horizon.
    pub time: Vec<f64>,
    /// For each input, its value at each timestamp.
    pub inputs: IndexMap<String, Vec<f64>>,
    /// The values that are constant during the simulation.
    pub parameters: IndexMap<String, f64>,
}

impl Stimulus {
    /// The last requested timestamp.
    pub fn horizon(&self) -> f64 {
        self.time[self.time.len() - 1]
    }

    /// Checks that a simulator's `reply` starts at 0 and has its time in seconds. It may end early or late.
    pub fn check_time_range(&self, reply: &Trace) -> Result<(), TraceError> {
        let tolerance = compute_horizon_tolerance(&self.time);
        let start = reply.time()[0];
        if start.abs() > tolerance {
            return Err(TraceError::NonzeroStart { start });
        }
        let end = reply.end_time();
        let horizon = self.horizon();
        let has_smaller_unit = end >= MAX_DURATION_RATIO * (horizon - tolerance);
        // An early termination can end at such a time too, but then has fewer samples than requested.
        let has_larger_unit = reply.time().len() >= self.time.len()
            && LARGER_TIME_UNITS.iter().any(|unit| (end * unit - horizon).abs() <= tolerance);
        if has_smaller_unit || has_larger_unit {
            return Err(TraceError::WrongTimeUnit { end, horizon });
        }
        Ok(())
    }

    /// Removes the samples of `outputs` after the horizon. If they end before it, and falsum did not stop the
    /// simulation, marks them as terminated early and applies the `policy`.
    pub fn fit_to_horizon(&self, mut outputs: Trace, policy: TerminationPolicy) -> Trace {
        let horizon = self.horizon();
        let tolerance = compute_horizon_tolerance(&self.time);
        let termination = outputs.termination().cloned();
        if let Some(termination) = termination.as_ref().filter(|termination| termination.is_held()) {
            // A stored trace was padded under the policy and horizon of its own run.
            truncate_after(&mut outputs, termination.time);
        }
        let end_time = termination.as_ref().map_or(outputs.end_time(), |termination| termination.time);
        if end_time > horizon + tolerance {
            truncate_after(&mut outputs, horizon + tolerance);
            if outputs.end_time() < horizon - tolerance {
                outputs.hold_last_values(&[horizon]);
            }
            return outputs.with_truncation(false);
        }
        let is_complete = outputs.end_time() >= horizon - tolerance;
        let termination = match termination {
            Some(termination) if termination.is_failure || !is_complete => termination,
            _ if is_complete => return outputs.with_truncation(false),
            _ if outputs.is_stopped_early() => return outputs,
            _ => {
                let reason = format!("the trace ends at t = {end_time}, before the horizon of {horizon} s");
                Termination::normal(end_time, reason)
            }
        };
        let termination = Termination { policy, ..termination };
        if termination.is_held() {
            outputs.hold_last_values(&self.time);
        }
        outputs.with_termination(termination)
    }

    /// The trace of a simulation: the inputs, the parameters and the `output_names` of the simulator's `reply`,
    /// which is validated and fitted to the horizon.
    pub fn build_trace(
        self,
        reply: Trace,
        output_names: &[String],
        policy: TerminationPolicy,
    ) -> Result<Trace, TraceError> {
        self.check_time_range(&reply)?;
        let outputs = self.fit_to_horizon(reply.select_signals(output_names)?, policy);
        self.join_outputs(outputs)
    }

    /// The inputs, the parameters and the `outputs`, on the timestamps of the `outputs`.
    pub fn join_outputs(self, outputs: Trace) -> Result<Trace, TraceError> {
        let time = outputs.time();
        let stimulus = if time == self.time { self } else { self.resample(time) };
        let mut columns = stimulus.inputs;
        columns.extend(stimulus.parameters.into_iter().map(|(name, value)| (name, vec![value; time.len()])));
        outputs.prepend_signals(columns)
    }

    /// The same stimulus, with its inputs held at the timestamps `time`.
    pub fn resample(&self, time: &[f64]) -> Self {
        let sample_indices: Vec<usize> =
            time.iter().map(|&timestamp| find_held_sample(&self.time, timestamp)).collect();
        let inputs = self.inputs.iter().map(|(name, values)| {
            (name.clone(), sample_indices.iter().map(|&sample_index| values[sample_index]).collect())
        });
        Self { time: time.into(), inputs: inputs.collect(), parameters: self.parameters.clone() }
    }

    /// The inputs and parameters as a trace.
    pub fn into_trace(self) -> Result<Trace, TraceError> {
        let no_outputs = Trace::new::<String>(self.time.clone(), [])?;
        self.join_outputs(no_outputs)
    }

    /// The `trace` of this stimulus with a row, of held outputs, wherever an input changes between its samples.
    /// Holding the rows of the result gives the input that the simulator consumed, so it reproduces the trace.
    pub fn add_input_rows<'a>(&self, trace: &'a Trace) -> Cow<'a, Trace> {
        if trace.time() == self.time {
            return Cow::Borrowed(trace);
        }
        let rows = self.merge_rows(trace);
        let columns = trace.columns().iter().map(|(name, values)| {
            let input = self.inputs.get(name);
            let get_value = |row: &Row| match input.zip(row.input_index) {
                Some((input, input_index)) => input[input_index],
                None => values[row.trace_index],
            };
            (name, rows.iter().map(get_value).collect())
        });
        let time = rows.iter().map(|row| row.time).collect();
        Cow::Owned(Trace::new(time, columns).expect("the rows are sorted and hold finite values"))
    }

    fn merge_rows(&self, trace: &Trace) -> Vec<Row> {
        // A simulator may have read the first input sample at or after its end.
        let end_time = trace.termination().map_or(0.0, |termination| termination.time).max(trace.end_time());
        let consumed_count = self.time.partition_point(|&timestamp| timestamp < end_time) + 1;
        let mut trace_rows = trace
            .time()
            .iter()
            .enumerate()
            .map(|(trace_index, &time)| Row { time, trace_index, input_index: None })
            .peekable();
        let mut rows = Vec::new();
        for (input_index, &time) in self.time.iter().enumerate().take(consumed_count) {
            rows.extend(std::iter::from_fn(|| trace_rows.next_if(|row| row.time <= time)));
            if !rows.last().is_some_and(|row| self.has_same_inputs(trace, row, input_index)) {
                let trace_index = rows.last().map_or(0, |row| row.trace_index);
                rows.push(Row { time, trace_index, input_index: Some(input_index) });
            }
        }
        rows.extend(trace_rows);
        rows
    }

    /// Whether the `row` has the inputs of the sample numbered `input_index`.
    fn has_same_inputs(&self, trace: &Trace, row: &Row, input_index: usize) -> bool {
        self.inputs.iter().all(|(name, values)| match row.input_index {
            Some(row_input_index) => values[row_input_index] == values[input_index],
            None => trace.signal(name).is_none_or(|column| column[row.trace_index] == values[input_index]),
        })
    }
}

/// A row of [`Stimulus::add_input_rows`].
struct Row {
    time: f64,
    /// The sample of the trace that gives the outputs.
    trace_index: usize,
    /// For an added row, the sample of the stimulus that gives the inputs.
    input_index: Option<usize>,
}

/// The seconds by which a trace may miss either end of the `requested_time`.
fn compute_horizon_tolerance(requested_time: &[f64]) -> f64 {
    let horizon = requested_time[requested_time.len() - 1];
    (STEP_TOLERANCE * horizon / requested_time.len() as f64).max(HORIZON_TOLERANCE * horizon)
}

fn truncate_after(trace: &mut Trace, end_time: f64) {
    trace.truncate(trace.time().partition_point(|&timestamp| timestamp <= end_time));
}
