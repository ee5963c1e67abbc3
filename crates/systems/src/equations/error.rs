//! Why a run of a model ends before the horizon.

use std::fmt;

use falsum_core::signal::MAX_SAMPLES;

use super::jump::ModeError;
use super::random::DistributionError;

/// A run is Zeno if it has this many jumps in one burst.
pub(super) const ZENO_JUMP_COUNT: usize = 2_000;

/// The maximum number of values that jumps may add to a run's outputs.
pub(super) const MAX_ADDED_VALUES: usize = 50_000_000;

#[derive(Debug, thiserror::Error)]
pub(super) enum RunError {
    #[error("time is blocked at t = {time}: the invariant {invariant} ends, and no edge can be taken")]
    Blocked { time: RoundedTime, invariant: String },
    #[error("the run is Zeno: {ZENO_JUMP_COUNT} jumps accumulate at t = {time}")]
    Zeno { time: RoundedTime },
    #[error(
        "by t = {time} the jumps have made the trace too long: it may have {MAX_SAMPLES} samples, and they may add \
         {MAX_ADDED_VALUES} values"
    )]
    TraceTooLong { time: RoundedTime },
    #[error("at t = {time}, `{name}` becomes {value}")]
    NonFiniteValue { time: RoundedTime, name: Box<str>, value: f64 },
    #[error("at t = {time}, the rate of `{name}` is {rate}")]
    NonFiniteRate { time: RoundedTime, name: Box<str>, rate: f64 },
    #[error("at t = {time}, the rate of `{name}` becomes undefined")]
    UndefinedRate { time: RoundedTime, name: Box<str> },
    #[error("at t = {time}, {source}")]
    Distribution { time: RoundedTime, source: DistributionError },
    #[error("at t = {time}, the solver fails: {message}")]
    SolverFailed { time: RoundedTime, message: String },
    #[error("at t = {time}, the solver has taken {max_step_count} steps")]
    TooManySteps { time: RoundedTime, max_step_count: usize },
    #[error(transparent)]
    Mode(#[from] ModeError),
    #[error("interrupted")]
    Interrupted,
}

/// A time that is displayed with six significant digits.
#[derive(Debug)]
pub(super) struct RoundedTime(pub f64);

impl fmt::Display for RoundedTime {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let rounded: f64 = format!("{:.5e}", self.0).parse().unwrap_or(self.0);
        rounded.fmt(formatter)
    }
}
