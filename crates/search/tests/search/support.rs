//! Systems, tasks and search drivers that several test modules use.

use std::sync::Arc;

use falsum_core::signal::{Stimulus, Trace};
use falsum_core::system::{Fault, System};
use falsum_core::task::Task;
use falsum_search::engine::{self, Search, Settings, SimulationFailure};
use falsum_search::strategy::{Rng, parse_option};
use rand::RngExt;

use crate::task_builder::TaskBuilder;

/// The presets of the refinement loop.
pub const REFINEMENT_STRATEGIES: [&str; 3] = ["auto", "koopman", "arx"];

/// Adapts a function to [`System`].
#[derive(Clone)]
pub struct FunctionSystem<F>(pub F);

impl<F: FnMut(&Stimulus) -> Result<Trace, Fault> + Send> System for FunctionSystem<F> {
    fn simulate(&mut self, stimulus: &Stimulus, _seed: u64) -> Result<Trace, Fault> {
        self.0(stimulus)
    }
}

/// Returns a trace with the output `y`, on the timestamps of `stimulus`.
pub fn build_trace(stimulus: &Stimulus, y: Vec<f64>) -> Result<Trace, Fault> {
    Ok(Trace::new(stimulus.time.clone(), [("y", y)])?)
}

/// Returns the response to `u` of a first-order lag with a time constant of 2 s and initial value 0.
pub fn compute_lag_response(stimulus: &Stimulus) -> Vec<f64> {
    let mut y = vec![0.0];
    for (&[start, end], u) in stimulus.time.array_windows().zip(&stimulus.inputs["u"]) {
        y.push(u + (y[y.len() - 1] - u) * ((start - end) / 2.0).exp());
    }
    y
}

pub fn simulate_lag(stimulus: &Stimulus) -> Result<Trace, Fault> {
    build_trace(stimulus, compute_lag_response(stimulus))
}

/// A horizon of 10 s, and an input `u` in [0, 1] with 10 segments.
pub fn create_lag_builder() -> TaskBuilder {
    TaskBuilder::new(10.0, 0.1).with_input("u", [0.0, 1.0], 10)
}

pub fn create_lag_task(requirement: &str) -> Arc<Task> {
    create_lag_builder().build(requirement)
}

/// A horizon of 1 s, and `dimension` parameters `a`, `b`, ... in [0, 1].
pub fn create_cube_builder(dimension: usize) -> TaskBuilder {
    let names = ('a'..='x').take(dimension);
    names.fold(TaskBuilder::new(1.0, 1.0), |builder, name| {
        builder.with_parameter(&name.to_string(), [0.0, 1.0])
    })
}

/// A system for [`create_cube_builder`]: `y` is 1 if `a` and `b` are both above 0.6, and 0 otherwise.
pub fn simulate_corner_indicator(stimulus: &Stimulus) -> Result<Trace, Fault> {
    let is_in_corner = stimulus.parameters.values().take(2).all(|&value| value > 0.6);
    build_trace(stimulus, vec![f64::from(is_in_corner); 2])
}

/// `variant` is a strategy name followed by `KEY=VALUE` options, separated by spaces.
pub fn create_settings(variant: &str, seed: u64, budget: usize) -> Settings {
    let mut words = variant.split_whitespace();
    let strategy = words.next().unwrap().into();
    let options = words.map(|word| parse_option(word).unwrap()).collect();
    Settings { strategy, options, seed, budget, ..Settings::default() }
}

pub fn run_search_on_system(task: &Arc<Task>, system: impl System + 'static, settings: Settings) -> Search {
    let mut search = Search::new(task.clone(), settings).unwrap();
    engine::run(&mut search, &mut [Box::new(system)], &Default::default(), &mut ()).unwrap();
    search
}

pub fn run_search(
    task: &Arc<Task>,
    simulate: impl FnMut(&Stimulus) -> Result<Trace, Fault> + Send + 'static,
    settings: Settings,
) -> Search {
    run_search_on_system(task, FunctionSystem(simulate), settings)
}

/// Runs `search` with 8 pending candidates, which finish in random order. `simulate` maps decisions to a trace
/// of all signals, or to a failure.
pub fn run_out_of_order(
    search: &mut Search,
    simulate: impl Fn(&[f64]) -> Result<Trace, SimulationFailure>,
    rng: &mut Rng,
) {
    const PENDING_COUNT: usize = 8;
    while search.get_stop_reason().is_none() {
        while search.pending().len() < PENDING_COUNT {
            search.propose_candidate().unwrap();
        }
        let candidate = search.pending()[rng.random_range(0..PENDING_COUNT)].clone();
        let result = simulate(&candidate.decisions);
        search.finish_simulation(candidate, result, 0.0);
        search.commit_results(&mut ()).unwrap();
    }
}

/// Returns whether every requirement has a counterexample.
pub fn is_falsified(search: &Search) -> bool {
    search.requirement_states().iter().all(|state| !state.counterexamples.is_empty())
}

pub fn collect_decisions(search: &Search) -> Vec<Vec<f64>> {
    search.history().samples.iter().map(|sample| sample.decisions.clone()).collect()
}
