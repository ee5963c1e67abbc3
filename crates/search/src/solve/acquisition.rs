//! Acquisition functions: from predicted literal values to the value that a solver minimises.

use rand::RngExt;

use crate::surrogate::{GridFormula, LiteralPrediction, Rng};
use falsum_stl::expr::{F32x16, dispatch_simd};
use falsum_stl::stl::Buffers;

/// Turns predictions into the value that the solver minimises.
///
/// # Lifecycle
///
/// Each requirement has its own instance. In a round that searches a surrogate, [`Self::prepare_round`] is
/// called once after the correction has been fitted, and then [`Self::evaluate_prediction`] for each batch of
/// candidates. If [`Self::needs_uncertainty`] and the round's error model has none, the round uses
/// [`Robustness`] instead.
///
/// # Example
///
/// ```
/// use falsum_search::solve::{Acquisition, evaluate_robustness};
/// use falsum_search::surrogate::{GridFormula, LiteralPrediction};
/// use falsum_stl::{expr::F32x16, stl::Buffers};
///
/// /// The robustness if every literal value is two standard deviations below its prediction.
/// struct LowerConfidenceBound;
///
/// impl Acquisition for LowerConfidenceBound {
///     fn needs_uncertainty(&self) -> bool {
///         true
///     }
///
///     fn evaluate_prediction(
///         &self,
///         formula: &GridFormula,
///         prediction: &mut LiteralPrediction,
///         buffers: &mut Buffers<F32x16>,
///     ) -> F32x16 {
///         for group in &prediction.uncertainty_groups {
///             for (&index, &amplitude) in group.value_indices.iter().zip(&group.amplitudes) {
///                 prediction.values[index] += group.relative_deviation * (-2.0 * amplitude);
///             }
///         }
///         evaluate_robustness(formula, &mut prediction.values, buffers)
///     }
/// }
/// ```
pub trait Acquisition: Send {
    /// Whether it reads the prediction's uncertainty groups.
    fn needs_uncertainty(&self) -> bool {
        false
    }

    /// Whether its value is the predicted robustness itself, which the MILP solver requires.
    fn is_robustness(&self) -> bool {
        false
    }

    /// Sets this round's parameters. `compute_min_robustness` returns the lowest robustness, on the grid, of
    /// the samples near the incumbent.
    fn prepare_round(&mut self, _compute_min_robustness: &dyn Fn() -> f32, _rng: &mut Rng) {}

    /// Returns the value of the candidate in each lane. It may overwrite `prediction.values`, and leaves them
    /// in the unit of the result.
    fn evaluate_prediction(
        &self,
        formula: &GridFormula,
        prediction: &mut LiteralPrediction,
        buffers: &mut Buffers<F32x16>,
    ) -> F32x16;
}

/// Returns the robustness of the literal `values`. A value that is NaN or negative infinity comes from a
/// model that has diverged, and is first replaced by positive infinity.
pub fn evaluate_robustness(
    formula: &GridFormula,
    values: &mut [F32x16],
    buffers: &mut Buffers<F32x16>,
) -> F32x16 {
    dispatch_simd(
        #[inline(always)]
        || {
            for lanes in &mut *values {
                // Adding 0 turns -0 into +0, so that the two tie in a total order.
                *lanes = lanes
                    .map_lanes(|value| if value > f32::NEG_INFINITY { value + 0.0 } else { f32::INFINITY });
            }
        },
    );
    formula.compute_robustness(values, buffers)
}

/// The predicted robustness.
pub struct Robustness;

impl Acquisition for Robustness {
    fn is_robustness(&self) -> bool {
        true
    }

    fn evaluate_prediction(
        &self,
        formula: &GridFormula,
        prediction: &mut LiteralPrediction,
        buffers: &mut Buffers<F32x16>,
    ) -> F32x16 {
        evaluate_robustness(formula, &mut prediction.values, buffers)
    }
}

struct ReliabilityIndexOptions {
    /// The upper limit of the threshold, in scales.
    max_threshold: f32,
    /// The lower limit of the deviation floor.
    min_deviation_floor: f32,
    /// The deviation floor is log-uniform up to this multiple of its lower limit.
    deviation_floor_ratio: f32,
    /// The standard deviation, in scales, that is assumed for a literal that reads no output and so has none.
    exact_literal_deviation: f32,
}

impl Default for ReliabilityIndexOptions {
    fn default() -> Self {
        Self {
            max_threshold: 1e6,
            min_deviation_floor: 0.01,
            deviation_floor_ratio: 30.0,
            exact_literal_deviation: 1.0 / 30.0,
        }
    }
}

/// The robustness of `(value - threshold) / deviation`: the reliability index of Echard, Gayton and Lemaire,
/// "AK-MCS", Structural Safety 33(2), 2011. Its minimum is the most probable violation, and it ignores literal
/// values that never vary.
#[derive(Default)]
pub(super) struct ReliabilityIndex {
    options: ReliabilityIndexOptions,
    threshold: f32,
    /// The fraction of a value's amplitude that is added to its deviation. A larger one is greedier.
    deviation_floor: f32,
}

impl Acquisition for ReliabilityIndex {
    fn needs_uncertainty(&self) -> bool {
        true
    }

    fn prepare_round(&mut self, compute_min_robustness: &dyn Fn() -> f32, rng: &mut Rng) {
        let options = &self.options;
        // If all traces are truncated, the minimum may be infinite.
        let min_robustness =
            Some(compute_min_robustness()).filter(|&value| value != f32::INFINITY).unwrap_or(0.0);
        self.threshold = if min_robustness < 0.0 {
            // The grid shows a violation that the exact monitor did not confirm, so the search must go lower.
            min_robustness
        } else {
            min_robustness.min(options.max_threshold) * rng.random::<f32>()
        };
        self.deviation_floor = options.min_deviation_floor * options.deviation_floor_ratio.powf(rng.random());
    }

    fn evaluate_prediction(
        &self,
        formula: &GridFormula,
        prediction: &mut LiteralPrediction,
        buffers: &mut Buffers<F32x16>,
    ) -> F32x16 {
        let Self { threshold, deviation_floor, .. } = *self;
        let values = &mut prediction.values[..];
        let groups = &prediction.uncertainty_groups;
        dispatch_simd(
            #[inline(always)]
            || {
                for group in groups {
                    let deviation = (group.relative_deviation + deviation_floor) / (1.0 + deviation_floor);
                    for (&index, &amplitude) in group.value_indices.iter().zip(&group.amplitudes) {
                        values[index] = (values[index] - threshold) / (deviation * amplitude);
                    }
                }
                for range in formula.literals.iter().filter(|range| range.is_exact) {
                    for value in &mut values[range.indices.clone()] {
                        *value = *value / self.options.exact_literal_deviation;
                    }
                }
            },
        );
        evaluate_robustness(formula, values, buffers)
    }
}
