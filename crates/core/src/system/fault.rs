//! The error of a simulation.

use falsum_stl::signal::{Trace, TraceError};

/// Why a simulation gave no trace.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Fault {
    /// This simulation failed, with this message. It uses budget, and the next may succeed.
    #[error("{0}")]
    Failed(String),
    /// `Trace::new` has rejected a NaN or infinite output. The engine evaluates the valid prefix, which this holds,
    /// as an early termination.
    #[error("{}", .0.termination().map_or("", |termination| termination.reason.as_str()))]
    NotFinite(Box<Trace>),
    /// The simulator cannot start, with this message. The run ends.
    #[error("{0}")]
    CannotStart(String),
    /// The run was interrupted. The simulation uses no budget, and is repeated when the run resumes.
    #[error("interrupted")]
    Interrupted,
}

impl From<TraceError> for Fault {
    fn from(error: TraceError) -> Self {
        match Trace::recover_prefix(error) {
            Ok(prefix) => Self::NotFinite(Box::new(prefix)),
            Err(error) => Self::Failed(error.to_string()),
        }
    }
}
