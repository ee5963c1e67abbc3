//! The interface of a surrogate family.

use crate::surrogate::{Dynamics, Rng, SurrogateModel, TrainingTraces, WeightedTrace};
use falsum_core::history::History;

/// Fits models that predict a batch of candidates. It owns its options and any state between rounds.
///
/// # Lifecycle
///
/// Each requirement has its own instance, which the family's row in the registry creates from the options.
///
/// 1. [`Self::observe_sample`] is called after every simulation.
/// 2. In a round that uses the family, [`Self::prepare_round`] is called once.
/// 3. [`Self::fit_model`] is then called once if `surrogate` names the family. In the pool of
///    `surrogate=mixed`, it is called in parallel for each candidate model that was drawn from the family, and
///    the candidate with the lowest validation error is used.
///
/// All randomness must come from the `rng` arguments, so that runs are reproducible.
///
/// # Example
///
/// ```
/// use falsum_search::surrogate::{Arx, ArxHyperparameters, FitRequest, Rng, SurrogateFamily, SurrogateModel};
///
/// /// A linear model whose order grows with the number of samples.
/// struct GrowingArx {
///     order: usize,
/// }
///
/// impl SurrogateFamily for GrowingArx {
///     fn prepare_round(&mut self, request: &FitRequest, _rng: &mut Rng) {
///         self.order = (1 + request.history.samples.len() / 10).min(8);
///     }
///
///     fn fit_model(&self, request: &FitRequest, rng: &mut Rng) -> Option<SurrogateModel> {
///         let hyperparameters = ArxHyperparameters { output_lag_count: self.order, ..Default::default() };
///         let dynamics = Arx::fit(request.training, hyperparameters, rng);
///         Some(request.build_model(Some(Box::new(dynamics))))
///     }
/// }
/// ```
pub trait SurrogateFamily: Send + Sync {
    /// Takes note of the newest sample of `history`, to which no model has been fitted yet.
    fn observe_sample(&mut self, _history: &History) {}

    /// Whether the pool may draw this family for `request`.
    fn is_applicable(&self, _request: &FitRequest) -> bool {
        true
    }

    /// Updates the state that the family keeps between rounds, for example by training a network further.
    fn prepare_round(&mut self, _request: &FitRequest, _rng: &mut Rng) {}

    /// Fits a model. If no family returns one, the round falls back on a random input.
    fn fit_model(&self, request: &FitRequest, rng: &mut Rng) -> Option<SurrogateModel>;
}

/// The data and settings of one fit.
#[derive(Clone, Copy)]
pub struct FitRequest<'a> {
    /// All samples of the run.
    pub history: &'a History,
    /// The traces that were selected for this round, in physical units and with all signals.
    pub traces: &'a [WeightedTrace<'a>],
    /// The same traces, standardised and restricted to the modelled outputs.
    pub training: &'a TrainingTraces,
    /// The number of grid steps that the model must predict.
    pub step_count: usize,
    /// Whether this round's models should have a separate intercept for each step.
    pub has_time_varying_intercept: bool,
    /// In the pool, this candidate's random hyperparameters. Otherwise the family's options apply.
    pub pool_hyperparameters: Option<PoolHyperparameters>,
}

/// The random hyperparameters of one candidate model in the pool. Each family uses those that apply to it.
#[derive(Clone, Copy, Debug)]
pub struct PoolHyperparameters {
    /// The distance over which nonlinear features vary, in standard deviations of the outputs.
    pub length_scale: f64,
    /// The ridge penalty.
    pub ridge: f64,
    /// The number of optional nonlinear features.
    pub feature_count: usize,
    /// Their magnitude relative to the linear regressors.
    pub feature_gain: f64,
}

impl FitRequest<'_> {
    /// Builds the requested model around `dynamics`. Without dynamics, every output stays at its mean.
    pub fn build_model(&self, dynamics: Option<Box<dyn Dynamics>>) -> SurrogateModel {
        SurrogateModel::new(self.training, dynamics, self.step_count)
    }
}
