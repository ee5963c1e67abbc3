//! The correction `offset`, as in FReaK (Bak et al., HSCC 2024): the predicate that determined the last
//! candidate's robustness is shifted by the surrogate's error at that step.

use super::Correction;
use crate::strategy::refine::RefinementContext;
use crate::surrogate::{ErrorModel, LiteralOffsets, Rng, SurrogateModel};

#[derive(Default)]
pub(super) struct OffsetCorrection {
    offsets: LiteralOffsets,
}

impl Correction for OffsetCorrection {
    fn fit_error_model(
        &mut self,
        _context: &RefinementContext,
        _model: &SurrogateModel,
        _sample_indices: &[usize],
        _rng: &mut Rng,
    ) -> Option<Box<dyn ErrorModel>> {
        Some(Box::new(self.offsets.clone()))
    }

    fn observe_result(&mut self, context: &RefinementContext, model: &SurrogateModel) {
        let sample_index = context.sample_count() - 1;
        let Some(critical_point) = context.samples.get_critical_point(sample_index) else { return };
        let errors = context.compute_model_errors(model, &[sample_index]).remove(0);
        let offsets = context.formula.literals.iter().map(|range| {
            if range.literal.predicate != critical_point.predicate {
                return 0.0;
            }
            let errors = &errors[range.indices.clone()];
            let nearest_error =
                errors.get(critical_point.step.saturating_sub(range.steps.start)).or(errors.last());
            nearest_error.copied().unwrap_or(0.0)
        });
        self.offsets = LiteralOffsets::new(context.formula, offsets.collect());
    }

    fn reset_episode(&mut self) {
        self.offsets = LiteralOffsets::default();
    }
}
