//! The errors of the online monitor.

use crate::signal::TraceError;

/// Why a formula or a sample is refused by [`Online`](super::Online).
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum OnlineError {
    /// The formula's value cannot be computed in bounded memory.
    #[error(
        "a future operator with no upper bound is nested in another temporal operator, so its value at each \
         sample depends on the stream's end; give it a bound, as in `eventually[0,60]`"
    )]
    Unbounded,
    /// The windows hold more than this many samples, or changes of a subformula between samples.
    #[error("the formula's windows hold more than {0} samples")]
    TooWide(usize),
    /// The sample cannot be part of a trace.
    #[error(transparent)]
    Sample(#[from] TraceError),
}
