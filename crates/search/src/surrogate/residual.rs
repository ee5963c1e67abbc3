//! A Gaussian process from decision vectors to a surrogate's error in each literal value.
//!
//! The values of one kernel phase share a factorisation; each has its own mean and amplitude.

use super::kernel::{Distances, KernelPhase, correlation};
use super::kriging::{Kriging, PairwiseDistances, compute_relative_deviation, transpose_points};
use super::{
    ActiveVariables, Encoder, ErrorModel, GridFormula, Kernel, LiteralPrediction, UncertaintyGroup, Weights,
    disable_faer_parallelism,
};
use falsum_stl::expr::{F32x16, dispatch_simd};

/// The prior amplitude is this divided by the square of the sample count.
const PRIOR_AMPLITUDE: f32 = 0.2;

/// The fitted process.
pub struct ResidualModel {
    /// The marginal log-likelihood of the errors, up to a constant.
    pub log_likelihood: f64,
    /// Indexed by variable, then by sample.
    samples: Vec<Vec<f32>>,
    sample_count: usize,
    /// A phase without literal values has no fit.
    phases: Vec<(KernelPhase, Option<PhaseFit>)>,
    /// For each literal value, the mean of its error.
    means: Vec<f32>,
    /// For each literal value, the prior standard deviation of its error.
    amplitudes: Vec<f32>,
    noise: f32,
}

struct PhaseFit {
    kriging: Kriging,
    /// Maps the correlations with the samples to each value's correction.
    coefficients: Weights,
    /// The inverse of the Cholesky factor. Empty until uncertainty is enabled.
    whitening: Weights,
}

impl ResidualModel {
    /// Fits `errors`, which is indexed by point and then by literal value. Returns `None` if a covariance
    /// matrix is not positive definite.
    pub fn fit(
        encoder: &Encoder,
        active_variables: &ActiveVariables,
        formula: &GridFormula,
        kernel: &Kernel,
        points: &[&[f64]],
        errors: &[Vec<f32>],
    ) -> Option<Self> {
        disable_faer_parallelism();
        let dimension = encoder.affected_steps.len();
        let mut model = Self {
            log_likelihood: 0.0,
            samples: transpose_points(points, dimension),
            sample_count: points.len(),
            phases: Vec::new(),
            means: vec![0.0; formula.value_count()],
            amplitudes: vec![0.0; formula.value_count()],
            noise: kernel.noise as f32,
        };
        let mut pairs = PairwiseDistances::new(points, dimension);
        for phase in kernel.build_phases(encoder, active_variables, formula) {
            pairs.apply_phase(&phase, &model.samples);
            let fit = if phase.value_indices.is_empty() {
                None
            } else {
                Some(model.fit_phase(&phase.value_indices, kernel, &pairs, errors)?)
            };
            model.phases.push((phase, fit));
        }
        model.smooth_amplitudes(formula);
        Some(model)
    }

    fn fit_phase(
        &mut self,
        value_indices: &[usize],
        kernel: &Kernel,
        pairs: &PairwiseDistances,
        errors: &[Vec<f32>],
    ) -> Option<PhaseFit> {
        let kriging = Kriging::fit(pairs, kernel, value_indices.len(), |sample_index, column| {
            errors[sample_index][value_indices[column]].into()
        })?;
        for (&index, quantity) in value_indices.iter().zip(&kriging.outputs) {
            self.log_likelihood += quantity.log_likelihood;
            self.means[index] = quantity.mean;
            self.amplitudes[index] = quantity.amplitude;
        }
        let coefficients = Weights::from_transpose(kriging.coefficients.as_ref());
        Some(PhaseFit { kriging, coefficients, whitening: Weights::default() })
    }

    /// Few samples give a poor estimate of one amplitude, so this replaces each by the root mean square over
    /// neighbouring steps, and adds a prior.
    fn smooth_amplitudes(&mut self, formula: &GridFormula) {
        let radius = formula.step_count / self.sample_count;
        let prior = PRIOR_AMPLITUDE / (self.sample_count * self.sample_count) as f32;
        for range in &formula.literals {
            let amplitudes = &mut self.amplitudes[range.indices.clone()];
            let estimates = amplitudes.to_vec();
            for (index, amplitude) in amplitudes.iter_mut().enumerate() {
                let window =
                    &estimates[index.saturating_sub(radius)..estimates.len().min(index + radius + 1)];
                let mean_square = window.iter().map(|value| value * value).sum::<f32>() / window.len() as f32;
                *amplitude = mean_square.sqrt().hypot(prior);
            }
        }
    }
}

impl ErrorModel for ResidualModel {
    fn correct_prediction(&self, decisions: &[F32x16], prediction: &mut LiteralPrediction) {
        let mut distances = Distances::new(self.sample_count);
        let mut correlations = vec![F32x16::ZERO; self.sample_count];
        let mut buffer = Vec::new();
        let values = &mut prediction.values[..];
        let mut groups = prediction.uncertainty_groups.iter_mut();
        dispatch_simd(
            #[inline(always)]
            || {
                for (phase, fit) in &self.phases {
                    distances.add_phase(phase, &self.samples, decisions);
                    let Some(fit) = fit else { continue };
                    for (sample_index, value) in correlations.iter_mut().enumerate() {
                        let squared_distance =
                            distances.get_squared_distance(sample_index) * fit.kriging.inverse_squared_length;
                        *value = correlation!(squared_distance.map_lanes(f32::sqrt));
                    }
                    buffer.resize(phase.value_indices.len(), F32x16::ZERO);
                    fit.coefficients.multiply_vector_inline(&correlations, &mut buffer);
                    for (&index, &correction) in phase.value_indices.iter().zip(&buffer) {
                        values[index] += correction + self.means[index];
                    }
                    if let Some(group) = groups.next() {
                        buffer.resize(self.sample_count, F32x16::ZERO);
                        group.relative_deviation = compute_relative_deviation(
                            &fit.whitening,
                            self.noise,
                            &correlations,
                            &mut buffer,
                        );
                    }
                }
            },
        );
    }

    fn enable_uncertainty(&mut self) -> Option<Vec<UncertaintyGroup>> {
        let mut groups = Vec::new();
        for (phase, fit) in &mut self.phases {
            let Some(fit) = fit else { continue };
            fit.whitening = Weights::from_transpose(fit.kriging.compute_whitening_matrix().transpose());
            groups.push(UncertaintyGroup {
                value_indices: phase.value_indices.clone(),
                amplitudes: phase.value_indices.iter().map(|&index| self.amplitudes[index]).collect(),
                relative_deviation: F32x16::ZERO,
            });
        }
        Some(groups)
    }
}
