//! The correction `residual`: a Gaussian process on the surrogate's errors. Its kernel takes one step of a
//! random search on the marginal likelihood in each round.

use rand::RngExt;

use super::Correction;
use crate::OptionReader;
use crate::parallel::map_parallel;
use crate::strategy::refine::RefinementContext;
use crate::surrogate::{ErrorModel, Kernel, LiteralOffsets, ResidualModel, Rng, SurrogateModel};
use falsum_stl::error::Result;

struct ResidualOptions {
    /// With fewer samples, nothing is corrected.
    min_sample_count: usize,
    /// The probability that a round is corrected. The others trust the dynamics, which extrapolate further.
    correction_probability: f64,
    /// With fewer samples, the likelihood says too little, and the kernel is a random neighbour of the initial one.
    min_sample_count_for_tuning: usize,
    /// The number of neighbouring kernels that each round tries.
    neighbor_count: usize,
    /// The limit on the steps of the kernel search before a forecast, which stand in for earlier rounds.
    max_forecast_tuning_steps: usize,
}

pub(super) struct ResidualCorrection {
    options: ResidualOptions,
    /// The kernel of the last fit.
    kernel: Option<Kernel>,
}

impl ResidualCorrection {
    pub fn new(reader: &mut OptionReader) -> Result<Self> {
        let options = ResidualOptions {
            min_sample_count: 3,
            correction_probability: 0.75,
            min_sample_count_for_tuning: 6,
            neighbor_count: (2.0 * reader.read_compute_scale()?.sqrt()).ceil() as usize,
            max_forecast_tuning_steps: 12,
        };
        Ok(Self { options, kernel: None })
    }

    /// Fits the errors with the kernel of the last fit and a few neighbours, repeats that from the most likely
    /// kernel until it has taken `step_count` steps, and returns the last fit with its kernel.
    fn search_kernels(
        &self,
        context: &RefinementContext,
        model: &SurrogateModel,
        sample_indices: &[usize],
        step_count: usize,
        rng: &mut Rng,
    ) -> Option<(ResidualModel, Kernel)> {
        let RefinementContext { encoder, active_variables, formula, .. } = *context;
        let mut errors = context.compute_model_errors(model, sample_indices);
        impute_missing_errors(context, sample_indices, &mut errors);
        let points: Vec<&[f64]> = sample_indices.iter().map(|&index| context.get_decisions(index)).collect();
        let initial_kernel = Kernel::new(active_variables);
        let mut kernel = self.kernel.as_ref().unwrap_or(&initial_kernel).clone();
        let mut residual_model = None;
        for _ in 0..step_count {
            let kernels: Vec<Kernel> = if sample_indices.len() < self.options.min_sample_count_for_tuning {
                vec![initial_kernel.sample_neighbor(active_variables, rng)]
            } else {
                let neighbors =
                    (0..self.options.neighbor_count).map(|_| kernel.sample_neighbor(active_variables, rng));
                neighbors.chain([kernel.clone()]).collect()
            };
            let fits = map_parallel(kernels.len(), |index| {
                ResidualModel::fit(encoder, active_variables, formula, &kernels[index], &points, &errors)
            });
            let (best_fit, best_kernel) = std::iter::zip(fits, kernels)
                .filter_map(|(fit, kernel)| Some((fit?, kernel)))
                .max_by(|lhs, rhs| lhs.0.log_likelihood.total_cmp(&rhs.0.log_likelihood))?;
            residual_model = Some(best_fit);
            kernel = best_kernel;
        }
        Some((residual_model?, kernel))
    }
}

impl Correction for ResidualCorrection {
    fn fit_error_model(
        &mut self,
        context: &RefinementContext,
        model: &SurrogateModel,
        sample_indices: &[usize],
        rng: &mut Rng,
    ) -> Option<Box<dyn ErrorModel>> {
        if sample_indices.len() < self.options.min_sample_count
            || !rng.random_bool(self.options.correction_probability)
        {
            return Some(Box::new(LiteralOffsets::default()));
        }
        let (residual_model, kernel) = self.search_kernels(context, model, sample_indices, 1, rng)?;
        self.kernel = Some(kernel);
        Some(Box::new(residual_model))
    }

    fn fit_for_forecast(
        &self,
        context: &RefinementContext,
        model: &SurrogateModel,
        sample_indices: &[usize],
        rng: &mut Rng,
    ) -> Option<Box<dyn ErrorModel>> {
        let step_count = 1 + sample_indices.len().min(self.options.max_forecast_tuning_steps);
        let (residual_model, _) = self.search_kernels(context, model, sample_indices, step_count, rng)?;
        Some(Box::new(residual_model))
    }
}

/// Replaces each error after the end of a truncated trace, which is 0, by the mean of the errors that were
/// observed at that literal value, so that it does not bias the fitted mean.
fn impute_missing_errors(context: &RefinementContext, sample_indices: &[usize], errors: &mut [Vec<f32>]) {
    let step_counts: Vec<usize> =
        sample_indices.iter().map(|&index| context.count_simulated_steps(index)).collect();
    let min_step_count = step_counts.iter().copied().min().unwrap_or(0);
    for range in &context.formula.literals {
        for (index, step) in range.indices.clone().zip(range.steps.clone()) {
            if step < min_step_count {
                continue;
            }
            let observed_count = step_counts.iter().filter(|&&step_count| step < step_count).count();
            let mean = errors.iter().map(|row| row[index]).sum::<f32>() / observed_count.max(1) as f32;
            for (row, &step_count) in errors.iter_mut().zip(&step_counts) {
                if step >= step_count {
                    row[index] = mean;
                }
            }
        }
    }
}
