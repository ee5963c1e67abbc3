//! Autoregression with exogenous inputs (ARX), as in ARIsTEO: Menghi, Nejati, Briand and Isasi Parache,
//! "Approximation-refinement testing of compute-intensive cyber-physical models", ICSE 2020.
//!
//! `y[k] - y[k-1] = W (y[k-1], its last na - 1 increments, u[k-nk], ..., u[k-nk-nb+1], 1)`. This spans the
//! usual ARX models, but the ridge penalty shrinks towards a constant signal rather than towards zero.
//! Random ReLU features of those regressors (Rahimi and Recht, NeurIPS 2008) make the model nonlinear.
//!
//! A time-varying intercept absorbs what all traces have in common, such as a scheduled change of set point,
//! so that `W` explains only how they differ (the within estimator of panel data).

use std::ops::RangeInclusive;

use rand::RngExt;
use rand_distr::StandardNormal;

use super::koopman::read_feature_count;
use super::{FitRequest, SurrogateFamily};
use crate::OptionReader;
use crate::surrogate::{
    Dynamics, LinearDynamics, Observables, Rng, SignalBatch, SurrogateModel, TrainingTraces, Weights,
};
use falsum_stl::error::Result;
use falsum_stl::expr::{F32x16, dispatch_simd};

/// The default ridge penalty of the family `narx`.
const NONLINEAR_RIDGE: f64 = 1e-3;
/// The standard deviation of a ReLU feature's bias, before the feature gain.
const FEATURE_BIAS_DEVIATION: f64 = 0.7;
/// With a time-varying intercept, a regressor's penalty is proportional to its variance plus this.
const MIN_PENALIZED_VARIANCE: f64 = 1e-8;

/// The structure and regularisation of an ARX model.
#[derive(Clone, Copy, Debug)]
pub struct ArxHyperparameters {
    /// `na`: the number of past outputs.
    pub output_lag_count: usize,
    /// `nb`: the number of past inputs.
    pub input_lag_count: usize,
    /// `nk`: the lag of the newest input, in steps.
    pub input_delay: usize,
    /// The number of random ReLU features. With 0, the model is linear.
    pub feature_count: usize,
    /// The magnitude of the features relative to the linear regressors. With a small gain, the ridge penalty
    /// keeps the model linear unless the data contradict that.
    pub feature_gain: f64,
    /// Whether each step has its own intercept.
    pub has_time_varying_intercept: bool,
    /// The ridge penalty.
    pub ridge: f64,
}

impl Default for ArxHyperparameters {
    fn default() -> Self {
        Self {
            output_lag_count: 2,
            input_lag_count: 3,
            input_delay: 0,
            feature_count: 0,
            feature_gain: 1.0,
            has_time_varying_intercept: false,
            ridge: 1e-6,
        }
    }
}

impl ArxHyperparameters {
    fn read(reader: &mut OptionReader) -> Result<Self> {
        let defaults = Self::default();
        Ok(Self {
            output_lag_count: reader.read_in_range("na", defaults.output_lag_count, 1..=20)?,
            input_lag_count: reader.read_in_range("nb", defaults.input_lag_count, 1..=20)?,
            input_delay: reader.read_in_range("nk", defaults.input_delay, 0..=20)?,
            ..defaults
        })
    }
}

struct ArxFamily {
    hyperparameters: ArxHyperparameters,
}

pub(super) fn create_linear_family(reader: &mut OptionReader) -> Result<Box<dyn SurrogateFamily>> {
    Ok(Box::new(ArxFamily { hyperparameters: ArxHyperparameters::read(reader)? }))
}

pub(super) fn create_nonlinear_family(reader: &mut OptionReader) -> Result<Box<dyn SurrogateFamily>> {
    let hyperparameters = ArxHyperparameters {
        feature_count: read_feature_count(reader)?,
        ridge: NONLINEAR_RIDGE,
        ..ArxHyperparameters::read(reader)?
    };
    Ok(Box::new(ArxFamily { hyperparameters }))
}

impl SurrogateFamily for ArxFamily {
    fn fit_model(&self, request: &FitRequest, rng: &mut Rng) -> Option<SurrogateModel> {
        let mut hyperparameters = self.hyperparameters;
        hyperparameters.has_time_varying_intercept = request.has_time_varying_intercept;
        if let Some(sampled) = request.pool_hyperparameters {
            hyperparameters.feature_count = sampled.feature_count;
            hyperparameters.feature_gain = sampled.feature_gain;
            hyperparameters.ridge = sampled.ridge;
        }
        Some(request.build_model(Some(Box::new(Arx::fit(request.training, hyperparameters, rng)))))
    }
}

/// Fitted ARX dynamics.
pub struct Arx {
    hyperparameters: ArxHyperparameters,
    /// The number of linear regressors, including the constant.
    linear_regressor_count: usize,
    varying_input_count: usize,
    /// Maps the linear regressors to the arguments of the ReLU features.
    feature_weights: Weights,
    /// Maps all regressors to the increments of the outputs.
    output_weights: Weights,
    /// The time-varying intercept, indexed by step and then by output. Empty if there is none.
    intercepts: Vec<f32>,
    /// The range to which each output is clamped. Empty if the model is linear.
    output_limits: Vec<RangeInclusive<f32>>,
}

impl Arx {
    /// Draws the features from `rng`, and fits the one-step increments of `training` by ridge regression.
    pub fn fit(training: &TrainingTraces, hyperparameters: ArxHyperparameters, rng: &mut Rng) -> Self {
        let ArxHyperparameters { output_lag_count, input_lag_count, feature_count, feature_gain, .. } =
            hyperparameters;
        let layout = &training.layout;
        let linear_regressor_count = output_lag_count * layout.output_count()
            + layout.input_count
            + (input_lag_count - 1) * layout.varying_input_count
            + 1;
        let weight_deviation = 1.0 / (layout.columns.len() as f64).sqrt();
        let feature_weights = Weights::from_fn(feature_count, linear_regressor_count, |_, column| {
            let is_bias = column + 1 == linear_regressor_count;
            let deviation = if is_bias { FEATURE_BIAS_DEVIATION } else { weight_deviation };
            feature_gain * rng.sample::<f64, _>(StandardNormal) * deviation
        });
        let mut model = Self {
            hyperparameters,
            linear_regressor_count,
            varying_input_count: layout.varying_input_count,
            feature_weights,
            output_weights: Weights::default(),
            intercepts: Vec::new(),
            output_limits: if feature_count == 0 { Vec::new() } else { compute_output_limits(training) },
        };
        model.fit_output_weights(training);
        model
    }

    fn fit_output_weights(&mut self, training: &TrainingTraces) {
        let ArxHyperparameters { feature_count, has_time_varying_intercept, ridge, .. } =
            self.hyperparameters;
        let regressor_count = self.linear_regressor_count + feature_count;
        let output_count = training.layout.output_count();
        let mut write_row =
            |batch: &SignalBatch, step: usize, regressors: &mut [F32x16], targets: &mut [F32x16]| {
                dispatch_simd(
                    #[inline(always)]
                    || self.write_regressors(batch, step + 1, F32x16::from_scalar(1.0), regressors),
                );
                for ((target, &next), &current) in
                    targets.iter_mut().zip(batch.outputs(step + 1)).zip(batch.outputs(step))
                {
                    *target = next - current;
                }
            };
        let transition_count = training.layout.step_count - 1;
        let mut regression =
            training.build_regression(transition_count, regressor_count, output_count, &mut write_row);
        let solution = if has_time_varying_intercept && training.trace_count() > 1 {
            let means = regression.subtract_step_means();
            let solution = regression.solve_ridge(|variance| ridge * (variance + MIN_PENALIZED_VARIANCE));
            let explained_means = means.subcols(0, regressor_count) * &solution;
            for step in 0..transition_count {
                for output in 0..output_count {
                    let intercept = means[(step, regressor_count + output)] - explained_means[(step, output)];
                    self.intercepts.push(intercept as f32);
                }
            }
            solution
        } else {
            regression.solve_ridge(|_| ridge)
        };
        self.output_weights = Weights::from_transpose(solution.as_ref());
    }

    /// Writes the regressors that predict the outputs at `step`. Before step 0, every signal has its initial
    /// value.
    #[inline(always)]
    fn write_regressors(
        &self,
        batch: &SignalBatch,
        step: usize,
        constant: F32x16,
        regressors: &mut [F32x16],
    ) {
        let ArxHyperparameters { output_lag_count, input_lag_count, input_delay, .. } = self.hyperparameters;
        let (linear_regressors, features) = regressors.split_at_mut(self.linear_regressor_count);
        let mut index = 0;
        for lag in 0..output_lag_count {
            let newer_outputs = batch.outputs(step.saturating_sub(lag));
            let older_outputs = batch.outputs(step.saturating_sub(lag + 1));
            for (&newer, &older) in newer_outputs.iter().zip(older_outputs) {
                linear_regressors[index] = if lag == 0 { older } else { newer - older };
                index += 1;
            }
        }
        for lag in input_delay..input_delay + input_lag_count {
            let inputs = batch.inputs(step.saturating_sub(lag));
            // Parameters are constant, so they are included at one lag only.
            for &input in if lag == input_delay { inputs } else { &inputs[..self.varying_input_count] } {
                linear_regressors[index] = input;
                index += 1;
            }
        }
        linear_regressors[index] = constant;
        self.feature_weights.multiply_vector_inline(linear_regressors, features);
        for feature in features {
            // The vector's own `max` would compile to a masked store, which is slow on AMD processors.
            *feature = feature.map_lanes(|value| value.max(0.0));
        }
    }

    fn simulate_steps(&self, constant_factor: F32x16, batch: &mut SignalBatch) {
        let mut regressors =
            vec![F32x16::ZERO; self.linear_regressor_count + self.hyperparameters.feature_count];
        let mut increments = batch.outputs(0).to_vec();
        dispatch_simd(
            #[inline(always)]
            || {
                for step in 1..batch.step_count() {
                    self.write_regressors(batch, step, constant_factor, &mut regressors);
                    self.output_weights.multiply_vector_inline(&regressors, &mut increments);
                    for (output, &increment) in increments.iter().enumerate() {
                        let intercept =
                            self.intercepts.get((step - 1) * increments.len() + output).unwrap_or(&0.0);
                        let mut value =
                            batch.outputs(step - 1)[output] + increment + constant_factor * *intercept;
                        if let Some(limits) = self.output_limits.get(output) {
                            value = value
                                .max(F32x16::from_scalar(*limits.start()))
                                .min(F32x16::from_scalar(*limits.end()));
                        }
                        batch.outputs_mut(step)[output] = value;
                    }
                }
            },
        );
    }
}

/// Returns each output's observed range, extended by its own width on both sides.
fn compute_output_limits(training: &TrainingTraces) -> Vec<RangeInclusive<f32>> {
    (0..training.layout.output_count())
        .map(|output| training.compute_output_range(output).into_inner())
        .map(|(min, max)| 2.0 * min - max..=2.0 * max - min)
        .collect()
}

impl Dynamics for Arx {
    fn predict_outputs(&self, batch: &mut SignalBatch) {
        self.simulate_steps(F32x16::from_scalar(1.0), batch);
    }

    fn as_linear(&self) -> Option<&dyn LinearDynamics> {
        (self.hyperparameters.feature_count == 0).then_some(self)
    }
}

impl LinearDynamics for Arx {
    fn observables(&self) -> &Observables {
        &Observables::None
    }

    fn propagate_state(&self, initial_state: &[F32x16], constant_factor: F32x16, batch: &mut SignalBatch) {
        batch.outputs_mut(0).copy_from_slice(initial_state);
        self.simulate_steps(constant_factor, batch);
    }
}
