//! The options of `nnfal`, and its implementation of [`Strategy`].

use serde::{Deserialize, Serialize};

use super::descent::run_descent;
use super::model::{SignalModel, TrainingTrace};
use super::robustness::evaluate_witness;
use crate::strategy::random::sample_uniform;
use crate::strategy::{Forecast, Options, Round, Strategy, options};
use falsum_core::history::History;
use falsum_core::signal::Trace;
use falsum_stl::error::Result;
use falsum_stl::stl::Buffers;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct NnfalOptions {
    /// The number of traces of uniform samples before the first descent.
    #[serde(rename = "initial")]
    initial_trace_count: usize,
    /// The number of units in each of the two hidden layers.
    #[serde(rename = "width")]
    hidden_width: usize,
    /// The number of training steps for each new trace, in the limit of many traces.
    #[serde(rename = "training")]
    training_steps_per_trace: usize,
    /// The number of gradient steps in a descent.
    #[serde(rename = "iterations")]
    descent_step_count: usize,
    /// The length of a gradient step, as a fraction of each decision's range.
    #[serde(rename = "step")]
    descent_step_size: f64,
    /// A candidate must be farther than this from every earlier one, in the maximum norm.
    #[serde(rename = "exclusion")]
    exclusion_radius: f64,
}

const DEFAULT_OPTIONS: NnfalOptions = NnfalOptions {
    initial_trace_count: 20,
    hidden_width: 32,
    training_steps_per_trace: 3,
    descent_step_count: 6,
    descent_step_size: 0.15,
    exclusion_radius: 0.02,
};

struct Nnfal {
    options: NnfalOptions,
    /// One for each requirement; `None` until its first fit.
    models: Vec<Option<SignalModel>>,
    /// The predicted outputs of the latest proposal.
    prediction: Option<Trace>,
}

pub fn create_strategy(overrides: &Options, history: &History) -> Result<Box<dyn Strategy>> {
    let options = options::apply_overrides(DEFAULT_OPTIONS, overrides)?;
    options::check_range("initial", options.initial_trace_count, 1, 100_000)?;
    options::check_range("width", options.hidden_width, 1, 512)?;
    options::check_range("training", options.training_steps_per_trace, 1, 10_000)?;
    options::check_range("iterations", options.descent_step_count, 1, 10_000)?;
    options::check_range("step", options.descent_step_size, 0.001, 1.0)?;
    options::check_range("exclusion", options.exclusion_radius, 0.0, 0.5)?;
    let models = history.task.requirements.iter().map(|_| None).collect();
    Ok(Box::new(Nnfal { options, models, prediction: None }))
}

impl Nnfal {
    /// Trains the target requirement's model on the new traces. Returns `None` if the history has fewer than
    /// `min_trace_count` traces.
    fn update_model(&mut self, round: &mut Round, min_trace_count: usize) -> Option<&SignalModel> {
        let traces: Vec<_> = round.history.samples.iter().filter_map(TrainingTrace::from_sample).collect();
        if traces.len() < min_trace_count {
            return None;
        }
        let model = self.models[round.requirement]
            .get_or_insert_with(|| SignalModel::new(round, &traces, self.options.hidden_width));
        model.train_network(&traces, self.options.training_steps_per_trace, &mut round.rng);
        Some(model)
    }

    /// Returns the best point of one descent that is not excluded, and stores its predicted outputs.
    fn search_model(&mut self, round: &mut Round) -> Option<Vec<f64>> {
        let options = self.options;
        let model = self.update_model(round, options.initial_trace_count)?;
        let points = run_descent(model, round, options.descent_step_count, options.descent_step_size);
        let point = points.into_iter().find(|point| !is_excluded(point, round, options.exclusion_radius))?;
        self.prediction = model.build_output_trace(round.history, model.predict_signals(&point));
        Some(point)
    }
}

/// Returns whether a sample or a pending candidate is within `radius` of `point` in every decision.
fn is_excluded(point: &[f64], round: &Round, radius: f64) -> bool {
    let mut earlier_points =
        round.history.samples.iter().map(|sample| &sample.decisions).chain(round.pending);
    earlier_points.any(|earlier| earlier.iter().zip(point).all(|(lhs, rhs)| (lhs - rhs).abs() <= radius))
}

impl Strategy for Nnfal {
    fn propose(&mut self, round: &mut Round) -> Vec<f64> {
        self.prediction = None;
        self.search_model(round)
            .unwrap_or_else(|| sample_uniform(round.history.task.space.dimension(), &mut round.rng))
    }

    fn prediction(&self) -> Option<&Trace> {
        self.prediction.as_ref()
    }

    fn forecast(&mut self, round: &mut Round, points: &[Vec<f64>]) -> Option<Vec<Forecast>> {
        let model = self.update_model(round, 1)?;
        let mut buffers = Buffers::default();
        let forecasts = points.iter().map(|point| {
            let signals = model.predict_signals(point);
            let robustness = evaluate_witness(&model.grid_formula, &signals, &mut buffers).robustness;
            Forecast { robustness, outputs: model.build_output_trace(round.history, signals) }
        });
        Some(forecasts.collect())
    }
}
