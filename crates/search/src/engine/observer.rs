//! Callbacks for the events of a run.

use falsum_core::history::{Candidate, Simulation};
use falsum_stl::error::Result;

use super::search::Search;

/// Receives the events of a run, for example to write a journal. `()` ignores them all.
///
/// # Lifecycle
///
/// For each simulation, [`run`](crate::engine::run) calls `on_proposed`, `on_finished` and `on_committed` in that
/// order, always on the caller's thread. With several workers the calls for different simulations interleave. An
/// interrupted simulation is proposed but never finished. An error from any method ends the run.
///
/// # Example
///
/// ```
/// use falsum_core::history::Simulation;
/// use falsum_search::engine::{Observer, Search};
/// use falsum_stl::error::Result;
///
/// /// Collects the messages of failed simulations.
/// struct FailureLog(Vec<String>);
///
/// impl Observer for FailureLog {
///     fn on_committed(&mut self, _search: &Search, simulation: &Simulation) -> Result<()> {
///         self.0.extend(simulation.failure.clone());
///         Ok(())
///     }
/// }
/// ```
pub trait Observer {
    /// Called before `candidate` is simulated.
    fn on_proposed(&mut self, _candidate: &Candidate) -> Result<()> {
        Ok(())
    }

    /// Called as soon as `simulation` has ended. Its worker stays idle until this returns.
    fn on_finished(&mut self, _simulation: &Simulation) -> Result<()> {
        Ok(())
    }

    /// Called after `search` has counted `simulation`. A batch is committed once it is complete, in order of id.
    fn on_committed(&mut self, _search: &Search, _simulation: &Simulation) -> Result<()> {
        Ok(())
    }
}

impl Observer for () {}
