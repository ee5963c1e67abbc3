//! Small systems, and what a surrogate of them is built from, for the unit tests of the refinement loop.

use std::sync::Arc;

use indexmap::IndexMap;
use rand::RngExt;

use crate::solve::Objective;
use crate::surrogate::{
    ActiveVariables, ArxHyperparameters, Dynamics, Encoder, GridFormula, KoopmanHyperparameters, Lifting,
    Rng, SignalBatch, SurrogateModel, TrainingTraces, WeightedTrace,
};
use falsum_core::history::History;
use falsum_core::signal::{Input, Interpolation, Range, Space, Stimulus, Trace, generate_timestamps};
use falsum_core::task::Task;
use falsum_stl::expr::F32x16;
use falsum_stl::stl::{Formula, Scope};

/// Returns the outputs for a stimulus.
pub type TestSystem<'a> = dyn Fn(&Stimulus) -> Trace + 'a;

fn create_task(space: Space, outputs: &[&str], requirement: &str) -> Arc<Task> {
    let mut task = Task {
        space,
        outputs: outputs.iter().map(ToString::to_string).collect(),
        requirements: Vec::new(),
        early_termination: Default::default(),
        fitnesses: Default::default(),
    };
    let formula = Formula::parse(requirement, &Scope::of_signals(task.iter_signal_names())).unwrap();
    task.requirements.push(formula);
    Arc::new(task)
}

/// Ten seconds of an input `u` from 0 to 1 in ten segments, and an output `y`.
pub fn create_lag_task(requirement: &str) -> Arc<Task> {
    let input = Input::from_segment_count(Range { low: 0.0, high: 1.0 }, 10, 10.0, Interpolation::Constant);
    let space = Space::new(generate_timestamps(10.0, 0.1), [("u".into(), input)].into(), IndexMap::new());
    create_task(space, &["y"], requirement)
}

/// `y` follows `u` with a time constant of 2 s, starting from 0.
pub fn simulate_lag(stimulus: &Stimulus) -> Trace {
    let mut y = vec![0.0];
    for (times, u) in stimulus.time.windows(2).zip(&stimulus.inputs["u"]) {
        y.push(u + (y[y.len() - 1] - u) * ((times[0] - times[1]) / 2.0).exp());
    }
    Trace::new(stimulus.time.clone(), [("y", y)]).unwrap()
}

/// Twelve steps of a system from `sample_linear_system`. The grid is the simulator's.
pub fn create_linear_task(requirement: &str, parameters: &[(&str, Range)]) -> Arc<Task> {
    let u = Input::from_segment_count(Range { low: -1.0, high: 1.0 }, 4, 12.0, Interpolation::Constant);
    let v = Input::from_segment_count(Range { low: -2.0, high: 1.0 }, 2, 12.0, Interpolation::Linear);
    let parameters = parameters.iter().map(|&(name, range)| (name.into(), range)).collect();
    let space =
        Space::new(generate_timestamps(12.0, 1.0), [("u".into(), u), ("v".into(), v)].into(), parameters);
    create_task(space, &["x", "y"], requirement)
}

/// Draws a stable discrete-time system `(x, y)' = A (x, y) + B (u, v)`. It starts from the parameters `x0` and
/// `y0`, which default to 0.
pub fn sample_linear_system(rng: &mut Rng) -> impl Fn(&Stimulus) -> Trace + use<> {
    let matrix = [(); 2].map(|()| [0.48, 0.48, 1.0, 1.0].map(|limit| rng.random_range(-limit..limit)));
    move |stimulus| {
        let mut states = ["x0", "y0"].map(|name| vec![*stimulus.parameters.get(name).unwrap_or(&0.0)]);
        for step in 0..stimulus.time.len() - 1 {
            let vector =
                [states[0][step], states[1][step], stimulus.inputs["u"][step], stimulus.inputs["v"][step]];
            for (state, row) in states.iter_mut().zip(&matrix) {
                state.push(row.iter().zip(vector).map(|(weight, value)| weight * value).sum());
            }
        }
        Trace::new(stimulus.time.clone(), ["x", "y"].into_iter().zip(states)).unwrap()
    }
}

/// A linear ARX model with almost no regularisation.
pub fn create_arx_hyperparameters() -> ArxHyperparameters {
    ArxHyperparameters { input_lag_count: 2, input_delay: 1, ridge: 1e-8, ..Default::default() }
}

/// A full-rank Koopman model with one length scale.
pub fn create_koopman_hyperparameters(lifting: Lifting, ridge: f64) -> KoopmanHyperparameters {
    KoopmanHyperparameters {
        lifting,
        observable_count: 8,
        length_scales: vec![2.0],
        ranks: vec![usize::MAX],
        ridge,
    }
}

pub fn sample_points(count: usize, dimension: usize, rng: &mut Rng) -> Vec<Vec<f64>> {
    (0..count).map(|_| (0..dimension).map(|_| rng.random()).collect()).collect()
}

/// Puts `point` in every lane.
pub fn broadcast_point(point: &[f64]) -> Vec<F32x16> {
    point.iter().map(|&value| F32x16::from_scalar(value as f32)).collect()
}

/// Simulates `point`, appends the sample to `history`, and returns its trace.
pub fn add_sample(history: &mut History, system: &TestSystem, point: Vec<f64>) -> Trace {
    let stimulus = history.task.space.create_stimulus(&point);
    let trace = stimulus.clone().join_outputs(system(&stimulus)).unwrap();
    history.add_sample(point, vec![0.0], Some(&trace));
    trace
}

/// What a surrogate of a task's requirement is built from, after 20 uniform samples.
pub struct SurrogateFixture {
    pub history: History,
    pub encoder: Encoder,
    pub formula: GridFormula,
    pub active_variables: ActiveVariables,
    pub training: TrainingTraces,
}

impl SurrogateFixture {
    pub fn new(task: Arc<Task>, system: &TestSystem, rng: &mut Rng) -> Self {
        let mut history = History::new(task.clone());
        for point in sample_points(20, task.space.dimension(), rng) {
            add_sample(&mut history, system, point);
        }
        Self::from_history(history)
    }

    pub fn from_history(history: History) -> Self {
        let task = &history.task;
        let encoder = Encoder::new(&history);
        let formula = GridFormula::new(&history, &task.requirements[0]);
        let active_variables = ActiveVariables::new(&task.space, &encoder, &formula);
        let traces: Vec<WeightedTrace> = history
            .samples
            .iter()
            .map(|sample| WeightedTrace { trace: sample.trace.as_ref().unwrap(), weight: 1.0 })
            .collect();
        let output_columns: Vec<usize> = (encoder.input_count()..task.iter_signal_names().count()).collect();
        let training = TrainingTraces::new(&encoder, &output_columns, history.grid.time.len(), &traces);
        Self { history, encoder, formula, active_variables, training }
    }

    pub fn dimension(&self) -> usize {
        self.history.task.space.dimension()
    }

    /// Builds a model of all grid steps.
    pub fn build_model(&self, dynamics: impl Dynamics + 'static) -> SurrogateModel {
        SurrogateModel::new(&self.training, Some(Box::new(dynamics)), self.history.grid.time.len())
    }

    pub fn build_objective<'a>(&'a self, model: &'a SurrogateModel) -> Objective<'a> {
        Objective::new(&self.encoder, model, &self.formula, &self.active_variables)
    }

    /// Returns the standardised signals that `model` predicts at `point`.
    pub fn predict_signals(&self, model: &SurrogateModel, point: &[f64]) -> SignalBatch {
        let mut batch = model.layout.create_batch();
        self.encoder.encode_inputs(&mut broadcast_point(point), &mut batch);
        model.predict_outputs(&mut batch);
        batch
    }

    /// Returns the same signals in physical units.
    pub fn predict_trace(&self, model: &SurrogateModel, point: &[f64]) -> Trace {
        let batch = self.predict_signals(model, point);
        let columns = self.history.task.iter_signal_names().enumerate().map(|(signal, name)| {
            let standardizer = model.layout.standardizers[signal];
            (
                name,
                (0..batch.step_count())
                    .map(|step| standardizer.to_physical(batch.row(step)[signal].0[0]))
                    .collect(),
            )
        });
        Trace::new(self.history.grid.time.clone(), columns).unwrap()
    }
}
