//! The trait that every system under test implements.

use falsum_stl::signal::Trace;

use super::fault::Fault;
use super::noise::Noise;
use super::parts::StopPredicate;
use crate::signal::Stimulus;

/// A simulator.
///
/// # Lifecycle
///
/// Each worker owns one instance, and calls it from one thread for the whole run. For each simulation the engine
/// calls `set_id` and then `simulate_until`, which by default calls `simulate`. No state may carry over from one
/// simulation to the next. The instance is dropped when the run ends.
///
/// The engine validates the returned outputs, removes samples after the horizon, and adds the inputs. Outputs that
/// end before the horizon are an early termination, and are evaluated as a prefix. So are those before a NaN, if the
/// error of `Trace::new` is returned with `?`. A panic is one failed simulation.
///
/// # Example
///
/// ```
/// use falsum_core::signal::{Stimulus, Trace};
/// use falsum_core::system::{Fault, System};
///
/// struct Amplifier;
///
/// impl System for Amplifier {
///     fn simulate(&mut self, stimulus: &Stimulus, _seed: u64) -> Result<Trace, Fault> {
///         let output = stimulus.inputs["u"].iter().map(|input| 2.0 * input).collect();
///         Ok(Trace::new(stimulus.time.clone(), [("y", output)])?)
///     }
/// }
///
/// let inputs = [("u".into(), vec![1.0, 3.0])].into();
/// let stimulus = Stimulus { time: vec![0.0, 1.0], inputs, parameters: [].into() };
/// assert_eq!(Amplifier.simulate(&stimulus, 0)?.columns()["y"], [2.0, 6.0]);
/// # Ok::<(), Fault>(())
/// ```
pub trait System: Send {
    /// The outputs for `stimulus`, on its timestamps or on the system's own. A noisy system derives all its
    /// randomness from `seed`.
    fn simulate(&mut self, stimulus: &Stimulus, seed: u64) -> Result<Trace, Fault>;

    /// Like `simulate`, for a system that can be stopped early. It passes `_stop_predicate` to
    /// [`Parts`](crate::system::Parts), and accumulates its outputs there.
    fn simulate_until(
        &mut self,
        stimulus: &Stimulus,
        seed: u64,
        _stop_predicate: StopPredicate,
    ) -> Result<Trace, Fault> {
        self.simulate(stimulus, seed)
    }

    /// Receives the id that the run gives the next simulation.
    fn set_id(&mut self, _id: usize) {}

    /// The stream from which the system draws all its randomness, restarted with each simulation's seed.
    /// Exposing it enables the estimation of rare events.
    fn noise(&mut self) -> Option<&mut Noise> {
        None
    }
}
