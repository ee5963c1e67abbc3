//! The interface of fitted dynamics.

use super::{Observables, SignalBatch};
use falsum_stl::expr::F32x16;

/// How outputs evolve under inputs, in standardised units.
///
/// A [`SurrogateFamily`](super::SurrogateFamily) creates dynamics in each round. They are then immutable, and
/// the solver simulates them hundreds of times.
///
/// ```
/// use falsum_search::surrogate::{Dynamics, SignalBatch};
///
/// /// Holds every output at its initial value.
/// struct Hold;
///
/// impl Dynamics for Hold {
///     fn predict_outputs(&self, batch: &mut SignalBatch) {
///         let initial_outputs = batch.outputs(0).to_vec();
///         for step in 1..batch.step_count() {
///             batch.outputs_mut(step).copy_from_slice(&initial_outputs);
///         }
///     }
/// }
/// ```
pub trait Dynamics: Send + Sync {
    /// Writes the outputs after step 0, given all inputs and the outputs at step 0.
    fn predict_outputs(&self, batch: &mut SignalBatch);

    /// Returns the same dynamics if they are linear in a lifted state, which the MILP solver requires.
    fn as_linear(&self) -> Option<&dyn LinearDynamics> {
        None
    }
}

/// Dynamics that are linear in a lifted state.
///
/// Reachability analysis lifts a zonotope's centre and generators with [`Self::observables`], and propagates
/// each separately.
///
/// ```
/// use falsum_search::surrogate::{LinearDynamics, Observables, SignalBatch};
/// use falsum_stl::expr::F32x16;
///
/// /// Every output increases by 1 in each step.
/// struct Ramp;
///
/// impl LinearDynamics for Ramp {
///     fn observables(&self) -> &Observables {
///         &Observables::None
///     }
///
///     fn propagate_state(&self, initial_state: &[F32x16], constant_factor: F32x16, batch: &mut SignalBatch) {
///         for step in 0..batch.step_count() {
///             for (output, &initial_value) in batch.outputs_mut(step).iter_mut().zip(initial_state) {
///                 *output = initial_value + constant_factor * step as f32;
///             }
///         }
///     }
/// }
/// ```
pub trait LinearDynamics {
    /// The functions that lift the outputs to the state.
    fn observables(&self) -> &Observables;

    /// Writes the outputs at all steps, with constant terms multiplied by `constant_factor`. The result is
    /// jointly linear in `initial_state`, `constant_factor` and the inputs.
    fn propagate_state(&self, initial_state: &[F32x16], constant_factor: F32x16, batch: &mut SignalBatch);
}
