//! A model as a [`System`].

use std::sync::Arc;

use falsum_core::signal::{Stimulus, Termination, Trace};
use falsum_core::system::{Fault, Interrupt, Noise, System};

use super::choices::PathSegment;
use super::error::RunError;
use super::mode::ModeGraph;
use super::model::Model;
use super::run::{Run, RunState};

/// Simulates a [`Model`]. It keeps its modes and buffers from one simulation to the next.
pub struct ModelSystem {
    model: Arc<Model>,
    modes: ModeGraph,
    state: RunState,
    noise: Noise,
}

impl ModelSystem {
    /// A system whose simulations stop once `interrupt` is raised.
    pub fn new(model: &Arc<Model>, interrupt: Interrupt) -> Self {
        Self {
            model: model.clone(),
            modes: ModeGraph::new(model),
            state: RunState::new(model, interrupt),
            noise: Noise::default(),
        }
    }

    /// Sets the decisions among the parameters of `stimulus` so that its run follows `path`. Returns whether the
    /// model has enough decisions for that.
    pub fn fit_decisions(&mut self, stimulus: &mut Stimulus, path: &[PathSegment]) -> bool {
        // The decisions are set even if the run ends early.
        _ = self.run_once(stimulus, path);
        for (value, &slot) in stimulus.parameters.values_mut().zip(self.model.parameters.values()) {
            *value = self.state.slots[slot];
        }
        !self.state.choices.lacks_decisions
    }

    fn run_once(&mut self, stimulus: &Stimulus, target_path: &[PathSegment]) -> Result<(), RunError> {
        let mut run =
            Run { model: &self.model, state: &mut self.state, stimulus, target_path, noise: &mut self.noise };
        run.run_to_horizon(&mut self.modes)
    }

    fn run_with_seed(&mut self, stimulus: &Stimulus, seed: u64) -> Result<(), RunError> {
        self.noise.start(seed);
        self.run_once(stimulus, &[])
    }

    /// Repeats the run for as long as it shows that a variable is far smaller than its scale.
    fn run_with_fitted_scales(&mut self, stimulus: &Stimulus, seed: u64) -> Result<(), RunError> {
        self.state.scales.reset();
        let mut result = self.run_with_seed(stimulus, seed);
        while self.state.scales.refine() {
            result = self.run_with_seed(stimulus, seed);
            // A variable that holds only rounding errors cannot be integrated at its own scale.
            while let Err(RunError::SolverFailed { .. } | RunError::TooManySteps { .. }) = result {
                let RunState { scales, slots, .. } = &mut self.state;
                let horizon = stimulus.time[stimulus.time.len() - 1];
                if !scales.is_refined() || !scales.restore_noisy_scales(&self.model, slots, horizon) {
                    return result;
                }
                result = self.run_with_seed(stimulus, seed);
            }
        }
        result
    }

    fn has_signals_of(&self, stimulus: &Stimulus) -> bool {
        let Model { inputs, parameters, .. } = &*self.model;
        inputs.keys().eq(stimulus.inputs.keys())
            && parameters.keys().eq(stimulus.parameters.keys().take(parameters.len()))
    }
}

impl System for ModelSystem {
    fn simulate(&mut self, stimulus: &Stimulus, seed: u64) -> Result<Trace, Fault> {
        if !self.has_signals_of(stimulus) {
            return Err(Fault::CannotStart(
                "the inputs and parameters must be the problem's, in order".into(),
            ));
        }
        let result = self.run_with_fitted_scales(stimulus, seed);
        let trace = self.state.samples.to_trace(&self.model);
        let error = match result {
            Ok(()) => return Ok(trace?),
            Err(RunError::Interrupted) => return Err(Fault::Interrupted),
            Err(error) => error,
        };
        let Ok(trace) = trace else { return Err(Fault::Failed(error.to_string())) };
        let is_allowed =
            self.model.may_halt && matches!(error, RunError::Blocked { .. } | RunError::Zeno { .. });
        let is_failure = !is_allowed || trace.termination().is_some();
        let termination =
            Termination { is_failure, ..Termination::normal(trace.end_time(), error.to_string()) };
        Ok(trace.with_termination(termination))
    }

    fn noise(&mut self) -> Option<&mut Noise> {
        Some(&mut self.noise)
    }
}
