//! Uniform samples on a plateau. Where robustness is flat, a surrogate has no gradient to follow, and would
//! draw the search towards extreme inputs.

use super::{OperatorShare, Proposal, ProposalOperator, ProposalRequest};
use crate::OptionReader;
use crate::strategy::random::sample_uniform;
use crate::strategy::refine::RefinementContext;
use crate::surrogate::Rng;
use falsum_stl::error::Result;

/// With fewer samples, ties are no evidence of a plateau.
const MIN_SAMPLE_COUNT: usize = 10;

struct PlateauSampling;

pub(super) fn create_operator(_reader: &mut OptionReader) -> Result<Box<dyn ProposalOperator>> {
    Ok(Box::new(PlateauSampling))
}

impl ProposalOperator for PlateauSampling {
    /// The share is proportional to the fraction of samples that tie with the best one.
    fn compute_share(&self, context: &RefinementContext, configured_share: f64) -> OperatorShare {
        let probability = configured_share * context.samples.compute_tie_fraction();
        if context.sample_count() >= MIN_SAMPLE_COUNT && probability > 0.0 {
            OperatorShare::Fixed(probability)
        } else {
            OperatorShare::Inactive
        }
    }

    fn propose_candidate(&mut self, request: &ProposalRequest, rng: &mut Rng) -> Option<Proposal> {
        let region = request.safe_region;
        Some(Proposal::new(region.denormalize_point(sample_uniform(region.dimension(), rng))))
    }
}
