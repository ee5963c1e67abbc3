//! The adapter from a built-in model to `System`: signals are found by name, and held between samples.

use std::borrow::Cow;

use falsum_core::signal::{MAX_SAMPLES, Space, Stimulus, Trace};
use falsum_core::system::{Fault, System};

use super::model_inputs::ModelInputs;

/// The largest distance of a timestamp from a multiple of the model's step, in steps.
const STEP_TOLERANCE: f64 = 1e-6;

/// A model that ships with the program.
#[derive(Clone, Copy, Debug)]
pub struct Builtin {
    /// The value of `builtin` in a problem file.
    pub name: &'static str,
    /// The names of the input signals.
    pub inputs: &'static [&'static str],
    /// The constants that a problem may search.
    pub parameters: &'static [Parameter],
    /// The names of the output signals.
    pub outputs: &'static [&'static str],
    /// The model always advances by this many seconds. A problem may sample at any multiple of it.
    pub step: f64,
    /// Returns one column for each output.
    pub(super) compute_outputs: fn(&ModelInputs) -> Vec<Vec<f64>>,
}

/// A constant of a built-in model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parameter {
    /// Its key under `[parameters]`.
    pub name: &'static str,
    /// The value when a problem omits the parameter. With `None`, the parameter is required.
    pub default: Option<f64>,
}

impl Parameter {
    pub(super) const fn required(name: &'static str) -> Self {
        Self { name, default: None }
    }

    pub(super) const fn optional(name: &'static str, default: f64) -> Self {
        Self { name, default: Some(default) }
    }
}

/// The reason why a built-in `model` cannot simulate a stimulus.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its fields")]
pub enum StimulusError {
    #[error("the model `{model}` needs the input `{name}`")]
    MissingInput { model: &'static str, name: &'static str },
    #[error("the model `{model}` needs the parameter `{name}`")]
    MissingParameter { model: &'static str, name: &'static str },
    #[error("the model `{model}` runs for at most {max_horizon:.0} s, but `horizon` is {horizon} s")]
    HorizonTooLong { model: &'static str, horizon: f64, max_horizon: f64 },
    #[error(
        "the model `{model}` advances by {step} s and has no sample at {timestamp} s; \
         make `step` and `horizon` multiples of {step}"
    )]
    UnalignedTimestamp { model: &'static str, timestamp: f64, step: f64 },
    #[error("the model `{model}` needs timestamps that increase from 0 by {step} s or more")]
    UnorderedTimestamps { model: &'static str, step: f64 },
}

impl From<StimulusError> for Fault {
    fn from(error: StimulusError) -> Self {
        Self::CannotStart(error.to_string())
    }
}

impl Builtin {
    /// An instance for one worker.
    pub fn create_system(&self) -> Box<dyn System> {
        Box::new(*self)
    }

    /// Checks that `space` has the model's inputs and required parameters, and timestamps on its steps.
    pub fn validate_space(&self, space: &Space) -> Result<(), StimulusError> {
        self.validate_timestamps(&space.time)?;
        let stimulus = space.create_stimulus_at(&vec![0.5; space.dimension()], &[0.0]);
        self.resample_inputs(&stimulus, &[0]).map(drop)
    }

    /// Checks that the model can be sampled at the timestamps `time`.
    pub fn validate_timestamps(&self, time: &[f64]) -> Result<(), StimulusError> {
        self.compute_step_indices(time).map(drop)
    }

    /// For each timestamp, the number of model steps that precede it.
    fn compute_step_indices(&self, time: &[f64]) -> Result<Vec<usize>, StimulusError> {
        let Self { name: model, step, .. } = *self;
        let max_horizon = (MAX_SAMPLES - 1) as f64 * step;
        if let Some(&horizon) = time.last()
            && horizon > max_horizon
        {
            return Err(StimulusError::HorizonTooLong { model, horizon, max_horizon });
        }
        let rate = step.recip();
        let indices: Vec<usize> =
            time.iter().map(|timestamp| (timestamp * rate + 0.5) as u32 as usize).collect();
        for (&timestamp, &index) in time.iter().zip(&indices) {
            if (timestamp * rate - index as f64).abs() > STEP_TOLERANCE {
                return Err(StimulusError::UnalignedTimestamp { model, timestamp, step });
            }
        }
        if indices.first() != Some(&0) || !indices.is_sorted_by(|a, b| a < b) {
            return Err(StimulusError::UnorderedTimestamps { model, step });
        }
        Ok(indices)
    }

    /// Resamples the `stimulus`, whose samples lie at `step_indices`, at every model step.
    fn resample_inputs<'a>(
        &self,
        stimulus: &'a Stimulus,
        step_indices: &[usize],
    ) -> Result<ModelInputs<'a>, StimulusError> {
        let model = self.name;
        let sample_count = step_indices[step_indices.len() - 1] + 1;
        let signals = self.inputs.iter().map(|&name| {
            let values = stimulus.inputs.get(name).filter(|values| values.len() == step_indices.len());
            let values = values.ok_or(StimulusError::MissingInput { model, name })?;
            Ok(hold_values(values, step_indices, sample_count))
        });
        let parameters = self.parameters.iter().map(|&Parameter { name, default }| {
            let value = stimulus.parameters.get(name).copied().or(default);
            value.ok_or(StimulusError::MissingParameter { model, name })
        });
        Ok(ModelInputs {
            sample_count,
            signals: signals.collect::<Result<_, _>>()?,
            parameters: parameters.collect::<Result<_, _>>()?,
        })
    }
}

/// Returns `sample_count` samples, in which each of the `values` holds from its step index to the next.
fn hold_values<'a>(values: &'a [f64], step_indices: &[usize], sample_count: usize) -> Cow<'a, [f64]> {
    if sample_count == values.len() {
        return Cow::from(values);
    }
    let mut samples = Vec::with_capacity(sample_count);
    for (&value, &end) in values.iter().zip(step_indices[1..].iter().chain([&sample_count])) {
        samples.resize(end, value);
    }
    Cow::from(samples)
}

impl System for Builtin {
    fn simulate(&mut self, stimulus: &Stimulus, _seed: u64) -> Result<Trace, Fault> {
        let step_indices = self.compute_step_indices(&stimulus.time)?;
        let inputs = self.resample_inputs(stimulus, &step_indices)?;
        let mut columns = (self.compute_outputs)(&inputs);
        if inputs.sample_count != step_indices.len() {
            for column in &mut columns {
                *column = step_indices.iter().map(|&index| column[index]).collect();
            }
        }
        Ok(Trace::from_outputs(stimulus.time.clone(), self.outputs.iter().copied().zip(columns))?)
    }
}
