//! Searches with a custom surrogate: `cargo run --example own_surrogate`.

use falsum::api::{self, Control, RunOptions};
use falsum::engine::Settings;
use falsum::problem::Problem;
use falsum::signal::{Stimulus, Trace};
use falsum::strategy::{self, Custom};
use falsum::surrogate::Surrogate;

/// Predicts each output as a mean of the known traces, weighted by the inverse distance of their inputs.
struct InverseDistanceSurrogate {
    output_names: Vec<String>,
    traces: Vec<Trace>,
}

impl InverseDistanceSurrogate {
    fn predict_trace(&self, stimulus: &Stimulus) -> Option<Trace> {
        let weights: Vec<f64> = self.traces.iter().map(|trace| compute_weight(stimulus, trace)).collect();
        let total_weight: f64 = weights.iter().sum();
        let columns = self.output_names.iter().map(|name| {
            let mut means = vec![0.0; stimulus.time.len()];
            for (trace, weight) in self.traces.iter().zip(&weights) {
                for (mean, value) in means.iter_mut().zip(&trace.columns()[name]) {
                    *mean += value * weight / total_weight;
                }
            }
            (name, means)
        });
        Trace::new(stimulus.time.clone(), columns).ok()
    }
}

/// Returns the inverse fourth power of the distance between the inputs of `stimulus` and of `trace`.
fn compute_weight(stimulus: &Stimulus, trace: &Trace) -> f64 {
    const MIN_SQUARED_DISTANCE: f64 = 1e-9;
    let pairs = stimulus.inputs.iter().flat_map(|(name, values)| values.iter().zip(&trace.columns()[name]));
    let squared_distance: f64 = pairs.map(|(lhs, rhs)| (lhs - rhs).powi(2)).sum();
    (MIN_SQUARED_DISTANCE + squared_distance).powi(-2)
}

impl Surrogate for InverseDistanceSurrogate {
    fn fit(&mut self, traces: &[Trace], _seed: u64) -> bool {
        self.traces = traces.to_vec();
        !traces.is_empty()
    }

    fn predict(&mut self, stimuli: &[Stimulus]) -> Vec<Option<Trace>> {
        stimuli.iter().map(|stimulus| self.predict_trace(stimulus)).collect()
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let custom_strategy = Custom::new("inverse-distance", |options, history| {
        let surrogate =
            InverseDistanceSurrogate { output_names: history.task.outputs.clone(), traces: Vec::new() };
        strategy::with_surrogate(surrogate, options, history)
    });
    let control = Control { strategies: vec![custom_strategy], ..Control::default() };

    let temporary_directory = tempfile::tempdir()?;
    let options = RunOptions {
        requirements: vec!["AT2".into()],
        settings: Settings { strategy: "inverse-distance".into(), budget: 100, ..Settings::default() },
        out: Some(temporary_directory.path().join("run")),
        ..RunOptions::default()
    };
    let finished = api::run(&Problem::load("at-2")?, &options, &control)?;
    assert!(finished.result.is_violated());
    println!("violated after {} simulations", finished.result.simulations);
    Ok(())
}
