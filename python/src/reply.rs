//! Converts the outputs of a Python simulator to a trace.

use falsum::error::describe_unknown_name;
use falsum::signal::{Trace, TraceError};
use pyo3::prelude::*;

use crate::convert::InputArray;

/// The outputs of a simulation, or one chunk of them.
#[derive(FromPyObject)]
pub struct SimulatorReply<'py> {
    /// The simulator's own timestamps, if it has any.
    time: Option<InputArray<'py>>,
    outputs: Vec<(String, InputArray<'py>)>,
}

impl SimulatorReply<'_> {
    /// Whether the reply has its own timestamps.
    pub fn has_timestamps(&self) -> bool {
        self.time.is_some()
    }

    /// The length of the longest output among `required_names`.
    pub fn count_samples(&self, required_names: &[String]) -> usize {
        let required_outputs = self.outputs.iter().filter(|(name, _)| required_names.contains(name));
        required_outputs.map(|(_, values)| values.as_array().len()).max().unwrap_or(0)
    }

    /// An error message for the first of `required_names` that the reply lacks.
    pub fn describe_missing_output(&self, required_names: &[String]) -> Option<String> {
        let missing_name =
            required_names.iter().find(|name| self.output_names().all(|other| other != *name))?;
        let cause = describe_unknown_name("output", missing_name, self.output_names());
        Some(format!("the function does not return what the problem names: {cause}"))
    }

    /// The reply as a trace, on `requested_time` unless it has its own timestamps. An invalid output that is not
    /// among `required_names` is dropped.
    pub fn to_trace(&self, requested_time: &[f64], required_names: &[String]) -> Result<Trace, TraceError> {
        let columns = self.outputs.iter().map(|(name, values)| (name, values.as_array().to_vec()));
        let (required_columns, extra_columns): (Vec<_>, Vec<_>) =
            columns.partition(|(name, _)| required_names.contains(name));
        let mut trace = match &self.time {
            Some(time) => Trace::from_outputs(time.as_array().to_vec(), required_columns)?,
            None => Trace::from_leading_outputs(requested_time, required_columns)?,
        };
        for (name, mut values) in extra_columns {
            if trace.termination().is_some() {
                values.truncate(trace.time().len());
            }
            _ = trace.insert_signal(name, values);
        }
        // Restores the order in which the function returned its outputs.
        let names: Vec<String> =
            self.output_names().filter(|name| trace.signal(name).is_some()).cloned().collect();
        trace.select_signals(&names)
    }

    fn output_names(&self) -> impl Iterator<Item = &String> {
        self.outputs.iter().map(|(name, _)| name)
    }
}
