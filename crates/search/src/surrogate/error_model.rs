//! Fitted models of a surrogate's error in the literal values.

use std::ops::Range;

use super::GridFormula;
use falsum_stl::expr::{F32x16, dispatch_simd};

/// Literal values whose standard deviations differ only by constant factors.
#[derive(Clone, Debug)]
pub struct UncertaintyGroup {
    /// The indices of the literal values.
    pub value_indices: Vec<usize>,
    /// For each of them, the prior standard deviation.
    pub amplitudes: Vec<f32>,
    /// The posterior standard deviation of the candidate in each lane, divided by the amplitude.
    pub relative_deviation: F32x16,
}

/// The predicted literal values of the candidate in each lane.
#[derive(Clone, Debug)]
pub struct LiteralPrediction {
    /// Laid out as the formula's [`LiteralRange`](super::LiteralRange)s say.
    pub values: Vec<F32x16>,
    /// The uncertainty of the values that read an output. Empty unless it was enabled.
    pub uncertainty_groups: Vec<UncertaintyGroup>,
}

/// Corrects the literal values that a surrogate predicts.
///
/// A [`Correction`](crate::strategy::refine::Correction) creates one in each round. If the acquisition
/// function needs standard deviations, [`Self::enable_uncertainty`] is called once. The solver then calls
/// [`Self::correct_prediction`] for every batch of candidates.
///
/// ```
/// use falsum_search::surrogate::{ErrorModel, LiteralPrediction};
/// use falsum_stl::expr::F32x16;
///
/// /// Assumes that the surrogate overestimates every margin by a factor of 2.
/// struct Halve;
///
/// impl ErrorModel for Halve {
///     fn correct_prediction(&self, _decisions: &[F32x16], prediction: &mut LiteralPrediction) {
///         prediction.values.iter_mut().for_each(|value| *value = *value * 0.5);
///     }
/// }
/// ```
pub trait ErrorModel {
    /// Adds the expected error at `decisions` to the values, and updates any uncertainty groups.
    fn correct_prediction(&self, decisions: &[F32x16], prediction: &mut LiteralPrediction);

    /// Prepares to compute standard deviations, and returns their groups. `None` if the model has none.
    fn enable_uncertainty(&mut self) -> Option<Vec<UncertaintyGroup>> {
        None
    }

    /// Returns the correction of the literal with index `literal_index`, if it is the same for all candidates
    /// and steps. The MILP solver requires that.
    fn get_constant_offset(&self, _literal_index: usize) -> Option<f32> {
        None
    }
}

/// A constant error for each literal. The default corrects nothing.
#[derive(Clone, Debug, Default)]
pub struct LiteralOffsets {
    /// For each literal, the indices of its values and its offset.
    offsets: Vec<(Range<usize>, f32)>,
}

impl LiteralOffsets {
    /// Takes one of `offsets` for each literal of `formula`.
    pub fn new(formula: &GridFormula, offsets: Vec<f32>) -> Self {
        Self { offsets: formula.literals.iter().map(|range| range.indices.clone()).zip(offsets).collect() }
    }
}

impl ErrorModel for LiteralOffsets {
    fn correct_prediction(&self, _decisions: &[F32x16], prediction: &mut LiteralPrediction) {
        dispatch_simd(
            #[inline(always)]
            || {
                for (indices, offset) in &self.offsets {
                    for value in &mut prediction.values[indices.clone()] {
                        *value = *value + *offset;
                    }
                }
            },
        );
    }

    fn get_constant_offset(&self, literal_index: usize) -> Option<f32> {
        Some(self.offsets.get(literal_index).map_or(0.0, |&(_, offset)| offset))
    }
}
