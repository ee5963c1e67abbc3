//! The state that a worker's system shares with its run.

use std::fs::File;
use std::sync::Arc;

use falsum_core::system::Interrupt;

/// The state that a worker's system shares with its run.
#[derive(Clone, Debug, Default)]
pub struct SystemContext {
    /// Cancels the simulation in progress.
    pub interrupt: Interrupt,
    /// Receives whatever a simulator prints besides its replies.
    pub log: Option<Arc<File>>,
}
