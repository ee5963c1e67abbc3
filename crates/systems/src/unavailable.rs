//! A system that this process has no way to run.

use falsum_core::signal::{Stimulus, Trace};
use falsum_core::system::{Fault, System};

/// Fails to start, with a `message` that says how to run the problem instead.
pub(crate) struct UnavailableSystem {
    pub message: &'static str,
}

impl System for UnavailableSystem {
    fn simulate(&mut self, _stimulus: &Stimulus, _seed: u64) -> Result<Trace, Fault> {
        Err(Fault::CannotStart(self.message.into()))
    }
}
