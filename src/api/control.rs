//! How a caller observes and stops an operation.

use crate::report::Progress;
use crate::strategy::Custom;
use crate::system::{Function, Interrupt, SystemContext};

/// The caller's side of an operation: its interrupt, its progress display, and its own code.
#[derive(Clone, Default)]
pub struct Control {
    /// Stops the operation when it is raised. A run can be resumed afterwards.
    pub interrupt: Interrupt,
    /// Receives progress and notices. The default discards them.
    pub progress: Progress,
    /// The system of a run that was started with
    /// [`Problem::with_function`](crate::problem::Problem::with_function), for opening that run again.
    pub function: Option<Function>,
    /// Strategies that the settings may name, besides those built in.
    pub strategies: Vec<Custom>,
}

impl Control {
    /// The context for a simulator that has no log file.
    pub(super) fn create_context(&self) -> SystemContext {
        SystemContext { interrupt: self.interrupt.clone(), log: None }
    }
}
