//! Runs one online monitor for each requirement on the samples of a stream.

use std::cell::RefCell;
use std::io::{self, BufRead, Write};
use std::mem;

use super::source::is_cancellation;
use crate::api::monitor::{Criteria, add_termination, apply_termination_policy, describe_evaluation};
use crate::error::{Error, Result};
use crate::problem::Problem;
use crate::report::RowWriter;
use crate::report::result::{FORMAT, TraceVerdict, TraceVerdicts};
use crate::signal::{Stream, Termination, Trace, TraceError, check_signal};
use crate::stl::{Formula, MonitorError, Online, OnlineError, StreamSummary};

/// Reads `stream` to its end, writes each evaluation to `rows`, and returns the verdicts of `criteria`.
///
/// Errors of single writes are ignored: the unwritten bytes stay in the buffer, and the next flush reports the error.
pub fn evaluate_stream(
    mut stream: Stream<impl BufRead>,
    criteria: Criteria,
    rows: &RefCell<RowWriter<impl Write>>,
) -> Result<TraceVerdicts> {
    let formulas = criteria.parse(stream.table())?;
    let mut monitors = Vec::new();
    for (name, formula) in &formulas {
        formula.readings().iter().try_for_each(|reference| stream.select_column(&reference.signal))?;
        let monitor = Online::new(formula)
            .map_err(|error| Error::Argument(format!("`{name}` cannot follow a stream: {error}")))?;
        monitors.push(monitor);
    }
    _ = rows.borrow_mut().write_header(formulas.keys());
    let signal_names: Vec<&str> =
        formulas.values().flat_map(Formula::readings).map(|reference| reference.signal.as_str()).collect();
    let mut values = Vec::new();
    let mut last_values = Vec::new();
    let mut time_span = None;
    let stream_end = loop {
        let time = match stream.read_sample(&mut values) {
            Ok(Some(time)) => time,
            Ok(None) => break StreamEnd::Closed,
            Err(error) if time_span.is_some() && is_cancellation(&error) => break StreamEnd::Cancelled,
            Err(error) => return Err(error),
        };
        if let Some(index) = values.iter().position(|value| !value.is_finite())
            && let Err(error) = check_signal(signal_names[index], &[time], &values[index..=index])
        {
            break StreamEnd::Failed(Termination::failure(time, error.to_string()));
        }
        push_sample(&mut monitors, time, &values, &mut rows.borrow_mut())
            .map_err(|error| stream.table().create_error(error))?;
        mem::swap(&mut values, &mut last_values);
        let [_, end_time] = time_span.get_or_insert([time; 2]);
        *end_time = time;
        if criteria.problem.is_some() {
            stream.allow_non_finite();
        }
    };
    let time_span = time_span.ok_or_else(|| stream.table().create_error(TraceError::Empty))?;
    let outline = stream_end.create_outline(time_span, criteria.problem);

    let mut rows = rows.borrow_mut();
    for &time in &outline.time()[time_span.len()..] {
        push_sample(&mut monitors, time, &last_values, &mut rows)
            .map_err(|error| stream.table().create_error(error))?;
    }
    let mut requirements = Vec::new();
    for (index, (monitor, (name, formula))) in monitors.into_iter().zip(&formulas).enumerate() {
        let summary = if outline.is_truncated() { monitor.finish_truncated() } else { monitor.finish() };
        let mut summary = summary.map_err(|error| stream.table().create_error(error))?;
        for &(time, evaluation) in &summary.pending_evaluations {
            _ = rows.write_row(index, time, evaluation);
        }
        summary.judgement = summary.judgement.map(|evaluation| evaluation.resolve_termination(&outline));
        let verdict = create_stream_verdict(name, formula, &summary)
            .map_err(|error| stream.table().create_error(error))?;
        requirements.push(add_termination(verdict, &outline));
    }
    match rows.flush() {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::io("standard output")(error)),
        _ => Ok(TraceVerdicts { format: FORMAT, requirements }),
    }
}

/// Pushes to each of the `monitors` its slice of `values`, and writes the evaluations that this completes.
fn push_sample(
    monitors: &mut [Online],
    time: f64,
    mut values: &[f64],
    rows: &mut RowWriter<impl Write>,
) -> Result<(), OnlineError> {
    for (index, monitor) in monitors.iter_mut().enumerate() {
        let formula_values = values
            .split_off(..monitor.formula().readings().len())
            .expect("`values` has one column for each signal reference");
        monitor
            .push(time, formula_values)?
            .for_each(|(time, evaluation)| _ = rows.write_row(index, time, evaluation));
    }
    Ok(())
}

/// The reason that a stream has no further sample.
enum StreamEnd {
    /// The writer has closed it.
    Closed,
    /// Reading was cancelled, which is not an early termination of the system.
    Cancelled,
    /// A value is NaN or infinite.
    Failed(Termination),
}

impl StreamEnd {
    /// A trace without signals that ends as a file of the stream's samples would. Its timestamps are `time_span`, the
    /// first and last of the stream, and then those at which the policy of `problem` holds the last values.
    fn create_outline(self, time_span: [f64; 2], problem: Option<&Problem>) -> Trace {
        let outline =
            Trace::new::<String>(time_span.into(), []).expect("the reader has validated the timestamps");
        let Some(problem) = problem else { return outline };
        let outline = match self {
            Self::Closed => outline,
            Self::Cancelled => outline.with_truncation(true),
            Self::Failed(termination) => outline.with_termination(termination),
        };
        apply_termination_policy(problem, outline)
    }
}

/// Returns the verdict of `formula`, labelled `name`, from the `summary` of its online monitor.
pub fn create_stream_verdict(
    name: &str,
    formula: &Formula,
    summary: &StreamSummary,
) -> Result<TraceVerdict, MonitorError> {
    let is_idle = |trigger| summary.idle_triggers.contains(&trigger);
    Ok(describe_evaluation(name, formula, summary.judgement.clone()?, summary.duration, is_idle))
}
