//! Cancellation of a running operation.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// A request to stop now, such as Ctrl-C. Clones share the flag.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// Sets the flag, permanently.
    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether any clone has set the flag.
    pub fn is_raised(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
