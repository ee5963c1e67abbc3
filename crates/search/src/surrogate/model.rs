//! A fitted model of complete traces.

use super::{Dynamics, SignalBatch, SignalLayout, TrainingTraces, Weights};
use falsum_stl::expr::F32x16;

/// Predicts a batch of traces from their inputs.
pub struct SurrogateModel {
    /// The modelled signals and steps.
    pub layout: SignalLayout,
    /// Without dynamics, every output stays at its mean.
    pub dynamics: Option<Box<dyn Dynamics>>,
    /// Maps the inputs at step 0 and a constant to the outputs at step 0.
    initial_output_weights: Weights,
}

impl SurrogateModel {
    /// Creates a model of the first `step_count` steps, and fits its initial outputs to `training`.
    pub fn new(training: &TrainingTraces, dynamics: Option<Box<dyn Dynamics>>, step_count: usize) -> Self {
        Self {
            layout: SignalLayout { step_count, ..training.layout.clone() },
            dynamics,
            initial_output_weights: training.fit_initial_outputs(),
        }
    }

    /// Writes the outputs at step 0, with the constant term multiplied by `constant_factor`.
    pub fn predict_initial_outputs(&self, constant_factor: F32x16, batch: &mut SignalBatch) {
        let regressors = [batch.inputs(0), &[constant_factor]].concat();
        self.initial_output_weights.multiply_vector(&regressors, batch.outputs_mut(0));
    }

    /// Writes all outputs, given the inputs.
    pub fn predict_outputs(&self, batch: &mut SignalBatch) {
        match &self.dynamics {
            Some(dynamics) => {
                self.predict_initial_outputs(F32x16::from_scalar(1.0), batch);
                dynamics.predict_outputs(batch);
            }
            None => (0..batch.step_count()).for_each(|step| batch.outputs_mut(step).fill(F32x16::ZERO)),
        }
    }
}
