//! The interface of a correction.

use crate::strategy::refine::RefinementContext;
use crate::surrogate::{ErrorModel, LiteralOffsets, Rng, SurrogateModel};

/// Models a surrogate's error in the literal values. It owns its options and any state between rounds.
///
/// # Lifecycle
///
/// Each requirement has its own instance.
///
/// 1. In a round that searches a surrogate, [`Self::fit_error_model`] is called after the surrogate is fitted.
/// 2. When that round's candidate has been simulated, [`Self::observe_result`] gets the same surrogate.
/// 3. [`Self::reset_episode`] is called at each restart.
///
/// # Example
///
/// ```
/// use falsum_search::strategy::refine::{Correction, RefinementContext};
/// use falsum_search::surrogate::{ErrorModel, LiteralOffsets, Rng, SurrogateModel};
///
/// /// Shifts each literal by its mean error on the nearest sample.
/// struct MeanOffset;
///
/// impl Correction for MeanOffset {
///     fn fit_error_model(
///         &mut self,
///         context: &RefinementContext,
///         model: &SurrogateModel,
///         sample_indices: &[usize],
///         _rng: &mut Rng,
///     ) -> Option<Box<dyn ErrorModel>> {
///         let errors = context.compute_model_errors(model, &sample_indices[..1]).pop()?;
///         let offsets = context.formula.literals.iter().map(|range| {
///             errors[range.indices.clone()].iter().sum::<f32>() / range.indices.len().max(1) as f32
///         });
///         Some(Box::new(LiteralOffsets::new(context.formula, offsets.collect())))
///     }
/// }
/// ```
pub trait Correction: Send {
    /// Fits the error of `model`. `sample_indices` are the samples near the incumbent that have a trace, nearest
    /// first. If this returns `None`, the round falls back on a random input.
    fn fit_error_model(
        &mut self,
        context: &RefinementContext,
        model: &SurrogateModel,
        sample_indices: &[usize],
        rng: &mut Rng,
    ) -> Option<Box<dyn ErrorModel>>;

    /// Like [`Self::fit_error_model`], for a study of accuracy that has no earlier rounds. By default it
    /// corrects nothing.
    fn fit_for_forecast(
        &self,
        _context: &RefinementContext,
        _model: &SurrogateModel,
        _sample_indices: &[usize],
        _rng: &mut Rng,
    ) -> Option<Box<dyn ErrorModel>> {
        Some(Box::new(LiteralOffsets::default()))
    }

    /// Takes note of the newest sample, which was found on `model`.
    fn observe_result(&mut self, _context: &RefinementContext, _model: &SurrogateModel) {}

    /// Discards the state that belongs to the episode that has ended.
    fn reset_episode(&mut self) {}
}
