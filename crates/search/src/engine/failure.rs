//! The result of a simulation that has used budget and given no trace.

use falsum_core::signal::TraceError;

/// Why a finished simulation has no trace.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SimulationFailure {
    /// The message of the simulator, of a rig's operator or of a journal.
    #[error("{0}")]
    Reported(String),
    /// The simulator's reply is not a valid trace.
    #[error(transparent)]
    InvalidTrace(#[from] TraceError),
}
