//! The invariants of a trace, and their violations.

use std::fmt;

use indexmap::IndexMap;

/// The maximum number of samples in a trace.
pub const MAX_SAMPLES: usize = 20_000_000;

/// The arguments of a `Trace::new` that failed on a non-finite value.
#[derive(Clone, PartialEq)]
pub struct RejectedSamples {
    pub(super) time: Vec<f64>,
    pub(super) columns: IndexMap<String, Vec<f64>>,
}

impl fmt::Debug for RejectedSamples {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("RejectedSamples").finish_non_exhaustive()
    }
}

/// Why timestamps and values are not a valid trace, or not a valid result of a simulation.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum TraceError {
    /// There is no sample.
    #[error("the trace has no samples")]
    Empty,
    /// The number of samples, which exceeds [`MAX_SAMPLES`].
    #[error("the trace has {0} samples; the limit is {MAX_SAMPLES}")]
    TooLong(usize),
    /// A timestamp is NaN or infinite.
    #[error("timestamp number {} is not a finite number", .sample + 1)]
    TimeNotFinite {
        /// The index of the sample.
        sample: usize,
    },
    /// A timestamp is less than the previous one.
    #[error("time goes back from {from} to {to}")]
    TimeDecreases {
        /// The index of the sample.
        sample: usize,
        /// The previous timestamp.
        from: f64,
        /// The timestamp of the sample.
        to: f64,
    },
    /// A signal does not have one value for each timestamp.
    #[error("`{signal}` has {value_count} values for {timestamp_count} timestamps")]
    LengthMismatch {
        /// The name of the signal.
        signal: String,
        /// The number of its values.
        value_count: usize,
        /// The number of timestamps.
        timestamp_count: usize,
    },
    /// Parts with no timestamps of their own have more samples than were requested.
    #[error("the parts have {value_count} values for {timestamp_count} timestamps")]
    TooManyValues {
        /// The number of samples in all parts.
        value_count: usize,
        /// The number of requested timestamps.
        timestamp_count: usize,
    },
    /// A value is NaN or infinite.
    #[error("`{signal}` is {value} at t = {time}")]
    NotFinite {
        /// The name of the signal.
        signal: String,
        /// The index of the sample.
        sample: usize,
        /// The timestamp of the sample.
        time: f64,
        /// The value.
        value: f64,
        /// All samples, if the error is from `Trace::new`; see `Trace::recover_prefix`.
        rejected_samples: Option<Box<RejectedSamples>>,
    },
    /// A simulator's trace does not start at 0.
    #[error("the trace starts at t = {start} s, and must start at 0")]
    NonzeroStart {
        /// The first timestamp.
        start: f64,
    },
    /// The duration of a simulator's trace shows that its time is not in seconds.
    #[error("the trace ends at t = {end}, but the horizon is {horizon} s; its time must be in seconds")]
    WrongTimeUnit {
        /// The last timestamp.
        end: f64,
        /// The problem's horizon.
        horizon: f64,
    },
    /// The name of a required signal that the trace lacks.
    #[error("the trace has no signal `{0}`")]
    Missing(String),
}

/// Checks that `time` has from 1 to [`MAX_SAMPLES`] timestamps, which are finite and do not decrease.
// Inlined, like the next two, so that a SIMD kernel compiles it with its own target features.
#[inline(always)]
pub fn check_time(time: &[f64]) -> Result<(), TraceError> {
    let (first, last) = time.first().zip(time.last()).ok_or(TraceError::Empty)?;
    if time.len() > MAX_SAMPLES {
        return Err(TraceError::TooLong(time.len()));
    }
    let is_sorted = time.iter().zip(&time[1..]).fold(true, |all, (earlier, later)| all & (earlier <= later));
    if is_sorted && first.is_finite() && last.is_finite() {
        return Ok(());
    }
    if let Some(sample) = find_non_finite(time) {
        return Err(TraceError::TimeNotFinite { sample });
    }
    let sample = 1 + time.array_windows().take_while(|[earlier, later]| earlier <= later).count();
    Err(TraceError::TimeDecreases { sample, from: time[sample - 1], to: time[sample] })
}

/// Checks that the signal `name` has one finite value for each timestamp.
#[inline(always)]
pub fn check_signal(name: &str, time: &[f64], values: &[f64]) -> Result<(), TraceError> {
    if values.len() != time.len() {
        return Err(TraceError::LengthMismatch {
            signal: name.into(),
            value_count: values.len(),
            timestamp_count: time.len(),
        });
    }
    let Some(sample) = find_non_finite(values) else { return Ok(()) };
    Err(TraceError::NotFinite {
        signal: name.into(),
        sample,
        time: time[sample],
        value: values[sample],
        rejected_samples: None,
    })
}

#[inline(always)]
fn find_non_finite(values: &[f64]) -> Option<usize> {
    // The fold has no early exit, so it vectorises. The search runs only on invalid data.
    let is_finite = values.iter().fold(true, |all, value| all & value.is_finite());
    if is_finite { None } else { values.iter().position(|value| !value.is_finite()) }
}
