//! A linear model of lifted outputs, `z[k+1] = A z[k] + B u[k] + c`, as in FReaK: Bak, Bogomolov, Hekal,
//! Kochdumper, Lew, Mata and Rahmati, "Falsification using reachability of surrogate Koopman models", HSCC 2024.
//!
//! It is fitted by truncated least squares (extended dynamic mode decomposition). The length scale and rank
//! are those with the lowest free-run error on the training traces.

use super::{FitRequest, SurrogateFamily};
use crate::OptionReader;
use crate::parallel::map_parallel;
use crate::surrogate::{
    Dynamics, Lifting, LinearDynamics, Observables, Rng, SignalBatch, SurrogateModel, TrainingTraces, Weights,
};
use falsum_stl::error::Result;
use falsum_stl::expr::{F32x16, dispatch_simd};

const FULL_RANK: usize = usize::MAX;

/// The structure and regularisation of a Koopman model.
#[derive(Clone, Debug)]
pub struct KoopmanHyperparameters {
    /// `observables`: the kind of observables.
    pub lifting: Lifting,
    /// `features`: their maximum number.
    pub observable_count: usize,
    /// The length scales to try, for Fourier features.
    pub length_scales: Vec<f64>,
    /// The ranks to try. A nonzero `rank` replaces them. Values above the full rank mean the full rank.
    pub ranks: Vec<usize>,
    /// The ridge penalty.
    pub ridge: f64,
}

impl KoopmanHyperparameters {
    fn read(reader: &mut OptionReader) -> Result<Self> {
        Ok(Self {
            lifting: reader.read("observables", Lifting::Fourier)?,
            observable_count: read_feature_count(reader)?,
            length_scales: vec![1.0, 3.0, 10.0, 30.0],
            ranks: match reader.read("rank", 0)? {
                0 => vec![4, 8, 12, 16, 20, FULL_RANK],
                rank => vec![rank],
            },
            ridge: 1e-4,
        })
    }
}

/// Reads the option `features`, which the families `koopman` and `narx` share.
pub(super) fn read_feature_count(reader: &mut OptionReader) -> Result<usize> {
    reader.read_in_range("features", 20, 0..=500)
}

struct KoopmanFamily {
    hyperparameters: KoopmanHyperparameters,
}

pub(super) fn create_family(reader: &mut OptionReader) -> Result<Box<dyn SurrogateFamily>> {
    Ok(Box::new(KoopmanFamily { hyperparameters: KoopmanHyperparameters::read(reader)? }))
}

impl SurrogateFamily for KoopmanFamily {
    fn is_applicable(&self, request: &FitRequest) -> bool {
        !request.has_time_varying_intercept
    }

    fn fit_model(&self, request: &FitRequest, rng: &mut Rng) -> Option<SurrogateModel> {
        let mut hyperparameters = self.hyperparameters.clone();
        if let Some(sampled) = request.pool_hyperparameters {
            hyperparameters.length_scales = vec![sampled.length_scale];
            hyperparameters.ranks = vec![FULL_RANK];
            hyperparameters.ridge = sampled.ridge;
        }
        let dynamics = Koopman::fit(request.training, &hyperparameters, rng);
        Some(request.build_model(dynamics.map(|dynamics| Box::new(dynamics) as _)))
    }
}

/// Fitted Koopman dynamics.
pub struct Koopman {
    observables: Observables,
    /// Maps `(z, u, 1)` to the next `z`.
    transition: Weights,
}

impl Koopman {
    /// Fits a model for each length scale and rank, and returns the one with the lowest free-run error.
    /// Returns `None` if no eigendecomposition converges.
    pub fn fit(
        training: &TrainingTraces,
        hyperparameters: &KoopmanHyperparameters,
        rng: &mut Rng,
    ) -> Option<Self> {
        let KoopmanHyperparameters { lifting, observable_count, .. } = *hyperparameters;
        let output_count = training.layout.output_count();
        let length_scales =
            if lifting == Lifting::Fourier { &hyperparameters.length_scales[..] } else { &[1.0] };
        let observable_sets: Vec<Observables> = length_scales
            .iter()
            .map(|&length_scale| Observables::new(lifting, observable_count, output_count, length_scale, rng))
            .collect();
        let scored_models = map_parallel(observable_sets.len(), |index| {
            let observables = &observable_sets[index];
            fit_transitions(training, observables, hyperparameters)
                .into_iter()
                .map(|transition| Self { observables: observables.clone(), transition })
                .map(|model| (training.compute_free_run_error(&model), model))
                .collect::<Vec<_>>()
        });
        scored_models.into_iter().flatten().min_by(|lhs, rhs| lhs.0.total_cmp(&rhs.0)).map(|(_, model)| model)
    }
}

/// Returns one transition matrix for each rank in `hyperparameters`.
fn fit_transitions(
    training: &TrainingTraces,
    observables: &Observables,
    hyperparameters: &KoopmanHyperparameters,
) -> Vec<Weights> {
    let layout = &training.layout;
    let mut state = observables.lift_outputs(&layout.create_batch(), 0);
    let state_size = state.len();
    let mut write_row =
        |batch: &SignalBatch, step: usize, regressors: &mut [F32x16], targets: &mut [F32x16]| {
            if step == 0 {
                state = observables.lift_outputs(batch, 0);
            }
            regressors.copy_from_slice(&[&state, batch.inputs(step), &[F32x16::from_scalar(1.0)]].concat());
            state = observables.lift_outputs(batch, step + 1);
            targets.copy_from_slice(&state);
        };
    let regressor_count = state_size + layout.input_count + 1;
    let regression =
        training.build_regression(layout.step_count - 1, regressor_count, state_size, &mut write_row);
    regression.solve_truncated(&hyperparameters.ranks, hyperparameters.ridge)
}

impl Dynamics for Koopman {
    fn predict_outputs(&self, batch: &mut SignalBatch) {
        self.propagate_state(&self.observables.lift_outputs(batch, 0), F32x16::from_scalar(1.0), batch);
    }

    fn as_linear(&self) -> Option<&dyn LinearDynamics> {
        Some(self)
    }
}

impl LinearDynamics for Koopman {
    fn observables(&self) -> &Observables {
        &self.observables
    }

    fn propagate_state(&self, initial_state: &[F32x16], constant_factor: F32x16, batch: &mut SignalBatch) {
        let state_size = initial_state.len();
        let mut regressors = [initial_state, batch.inputs(0), &[constant_factor]].concat();
        let mut next_regressors = regressors.clone();
        dispatch_simd(
            #[inline(always)]
            || {
                for step in 0..batch.step_count() {
                    for (output, &value) in batch.outputs_mut(step).iter_mut().zip(&regressors) {
                        *output = value;
                    }
                    for (regressor, &input) in regressors[state_size..].iter_mut().zip(batch.inputs(step)) {
                        *regressor = input;
                    }
                    self.transition.multiply_vector_inline(&regressors, &mut next_regressors[..state_size]);
                    std::mem::swap(&mut regressors, &mut next_regressors);
                }
            },
        );
    }
}
