//! The read-only view of a requirement's search that its components get.

use super::{Episode, SampleStore};
use crate::surrogate::{ActiveVariables, Encoder, GridFormula, SurrogateModel};
use falsum_core::history::{GridTrace, History};
use falsum_stl::expr::{F32x16, LANE_COUNT};

/// The limit on the magnitude of an error, if the predicates are scaled.
const MAX_SCALED_ERROR: f32 = 30.0;
/// The same limit if they are not. Its square is finite in single precision.
const MAX_UNSCALED_ERROR: f32 = 1e15;

/// The state of the search on one requirement.
#[derive(Clone, Copy)]
pub struct RefinementContext<'a> {
    /// The task and all samples of the run.
    pub history: &'a History,
    /// The map from decision vectors to a surrogate's inputs.
    pub encoder: &'a Encoder,
    /// The requirement on the grid.
    pub formula: &'a GridFormula,
    /// The variables that can affect it.
    pub active_variables: &'a ActiveVariables,
    /// What each sample says about it.
    pub samples: &'a SampleStore,
    /// The search since the last restart.
    pub episode: &'a Episode,
}

impl<'a> RefinementContext<'a> {
    /// The number of samples, including failed ones.
    pub fn sample_count(&self) -> usize {
        self.history.samples.len()
    }

    /// Returns the decision vector of a sample.
    pub fn get_decisions(&self, sample_index: usize) -> &'a [f64] {
        &self.history.samples[sample_index].decisions
    }

    /// Returns the trace of a sample on the grid, or `None` if its simulation failed.
    pub fn get_trace(&self, sample_index: usize) -> Option<&'a GridTrace> {
        self.history.samples[sample_index].trace.as_ref()
    }

    /// Returns the number of grid steps of a sample that were simulated.
    pub fn count_simulated_steps(&self, sample_index: usize) -> usize {
        self.get_trace(sample_index).map_or(0, |trace| trace.simulated_step_count)
    }

    /// Returns the squared distance between two samples, over the active variables.
    pub fn compute_squared_distance(&self, lhs_index: usize, rhs_index: usize) -> f64 {
        self.active_variables
            .compute_squared_distance(self.get_decisions(lhs_index), self.get_decisions(rhs_index))
    }

    /// Returns the actual literal values minus those that `model` predicts, in scales, indexed by sample and
    /// then by literal value. The error is 0 after the end of a truncated trace. Every sample must have a trace.
    pub fn compute_model_errors(&self, model: &SurrogateModel, sample_indices: &[usize]) -> Vec<Vec<f32>> {
        let max_error = if self.samples.scales_predicates() { MAX_SCALED_ERROR } else { MAX_UNSCALED_ERROR };
        let scale_factors = self.formula.compute_scale_factors();
        let mut predicted_values = vec![F32x16::ZERO; self.formula.value_count()];
        let mut errors = Vec::with_capacity(sample_indices.len());
        for chunk in sample_indices.chunks(LANE_COUNT) {
            let traces: Vec<&GridTrace> =
                chunk.iter().filter_map(|&sample_index| self.get_trace(sample_index)).collect();
            let mut batch = model.layout.pack_traces(&traces);
            model.predict_outputs(&mut batch);
            self.formula.evaluate_literals(&model.layout, &batch, &mut predicted_values);
            for (lane, &sample_index) in chunk.iter().enumerate() {
                let actual_values = self.samples.get_literal_values(sample_index);
                let step_count = self.count_simulated_steps(sample_index);
                let mut sample_errors = vec![0.0; predicted_values.len()];
                for range in self.formula.iter_inexact_literals() {
                    for index in range.indices.clone().take(step_count.saturating_sub(range.steps.start)) {
                        let error =
                            actual_values[index] * scale_factors[index] - predicted_values[index].0[lane];
                        sample_errors[index] =
                            if error.is_nan() { max_error } else { error.clamp(-max_error, max_error) };
                    }
                }
                errors.push(sample_errors);
            }
        }
        errors
    }
}
