//! Validation of the inputs that a test rig has logged beside its outputs.

use falsum_stl::signal::{Range, Trace, find_held_sample};

use super::layout::Space;
use crate::signal::stimulus::Stimulus;

/// A logged value may be outside its range by this fraction of the range's width, for rounding and sensor noise.
const RANGE_TOLERANCE: f64 = 1e-3;

/// It may also be outside by this fraction of its magnitude, which matters for a range of one value.
const ROUNDING_TOLERANCE: f64 = 1e-5;

/// A logged input may lead or lag the requested one by this fraction of the horizon, or by one step.
const MAX_DELAY: f64 = 0.05;

/// It may differ from the values requested within that delay by this fraction of its range's width.
const MAX_DEVIATION: f64 = 0.2;

/// A sample at which a rig did not apply the requested input.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum LoggedInputError {
    /// The value is not legal.
    #[error("the logged `{signal}` is {value} at t = {time}, outside its range [{}, {}]", range.low, range.high)]
    OutOfRange {
        /// The input or parameter.
        signal: String,
        /// The timestamp of the sample.
        time: f64,
        /// The logged value.
        value: f64,
        /// The legal values.
        range: Range,
    },
    /// The value is far from the requested one.
    #[error("the logged `{signal}` is {value} at t = {time}, but {requested} was requested")]
    Deviation {
        /// The input or parameter.
        signal: String,
        /// The timestamp of the sample.
        time: f64,
        /// The logged value.
        value: f64,
        /// The value of the stimulus at that time.
        requested: f64,
    },
}

impl Space {
    /// Checks each sample, up to the horizon, of the inputs and parameters that the `log` has: it must be in
    /// its range and near the `stimulus`.
    pub fn check_logged_inputs(&self, stimulus: &Stimulus, log: &Trace) -> Result<(), LoggedInputError> {
        let horizon = self.horizon();
        let max_delay = (MAX_DELAY * horizon).max(self.time[1]);
        for (name, range) in self.iter_ranges() {
            let Some(logged_values) = log.signal(name) else { continue };
            let rounding = ROUNDING_TOLERANCE * range.low.abs().max(range.high.abs());
            let samples = log.time().iter().zip(logged_values).take_while(|&(&time, _)| time <= horizon);
            for (&time, &value) in samples {
                if !is_between(&[range.low, range.high], value, RANGE_TOLERANCE * range.width() + rounding) {
                    return Err(LoggedInputError::OutOfRange { signal: name.clone(), time, value, range });
                }
                let tolerance = MAX_DEVIATION * range.width() + rounding;
                let requested = get_requested_values(stimulus, name, time, 0.0);
                if !is_between(requested, value, tolerance)
                    && !is_between(get_requested_values(stimulus, name, time, max_delay), value, tolerance)
                {
                    let requested = requested[0];
                    return Err(LoggedInputError::Deviation { signal: name.clone(), time, value, requested });
                }
            }
        }
        Ok(())
    }
}

/// The values of the input or parameter `name` within `radius` seconds of `time`.
fn get_requested_values<'a>(stimulus: &'a Stimulus, name: &str, time: f64, radius: f64) -> &'a [f64] {
    let Some(values) = stimulus.inputs.get(name) else {
        return std::slice::from_ref(&stimulus.parameters[name]);
    };
    let first_index = find_held_sample(&stimulus.time, time - radius);
    let last_index = find_held_sample(&stimulus.time, time + radius);
    &values[first_index..=last_index]
}

/// Whether `value` is within `tolerance` of the interval that the `bounds` span.
fn is_between(bounds: &[f64], value: f64, tolerance: f64) -> bool {
    bounds.iter().any(|bound| value >= bound - tolerance)
        && bounds.iter().any(|bound| value <= bound + tolerance)
}
