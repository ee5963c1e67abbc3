//! The black-box optimisation strategies, on test functions whose minimum is 0.

use std::f64::consts::TAU;
use std::sync::Arc;

use falsum_core::history::Candidate;
use falsum_core::signal::{Levels, Stimulus, Trace};
use falsum_core::system::Fault;
use falsum_core::task::Task;
use falsum_search::engine::Search;
use falsum_search::strategy::create_round_rng;

use crate::support::*;
use crate::task_builder::TaskBuilder;

const STRATEGIES: [&str; 6] = ["annealing", "cross-entropy", "cmaes", "athena", "foresee", "nnfal"];

type TestFunction = fn(&[f64]) -> f64;

/// An input `u` in [-2, 2] with one segment for each of `dimension` seconds.
fn create_function_builder(dimension: usize) -> TaskBuilder {
    TaskBuilder::new(dimension as f64, 1.0).with_input("u", [-2.0, 2.0], dimension)
}

/// `y` is constant, and equals `function` of the segments' values. A NaN makes the simulation fail.
fn simulate_function(function: TestFunction, stimulus: &Stimulus) -> Result<Trace, Fault> {
    let sample_count = stimulus.time.len();
    build_trace(stimulus, vec![function(&stimulus.inputs["u"][..sample_count - 1]); sample_count])
}

/// Returns the trace of all signals at `decisions`.
fn simulate_decisions(function: TestFunction, task: &Task, decisions: &[f64]) -> Trace {
    let stimulus = task.space.create_stimulus(decisions);
    let outputs = simulate_function(function, &stimulus).unwrap();
    stimulus.join_outputs(outputs).unwrap()
}

/// Returns for how many of 5 seeds `variant` falsifies every requirement.
fn count_successes(variant: &str, task: &Arc<Task>, function: TestFunction, budget: usize) -> usize {
    let simulate = move |stimulus: &Stimulus| simulate_function(function, stimulus);
    let searches = (0..5).map(|seed| run_search(task, simulate, create_settings(variant, seed, budget)));
    searches.filter(is_falsified).count()
}

fn evaluate_sphere(point: &[f64]) -> f64 {
    point.iter().map(|x| (x - 0.7).powi(2)).sum()
}

fn evaluate_rosenbrock(point: &[f64]) -> f64 {
    point.array_windows().map(|&[a, b]| 100.0 * (b - a * a).powi(2) + (1.0 - a).powi(2)).sum()
}

/// A quadratic with condition number 1e4, whose steep direction is the diagonal.
fn evaluate_rotated_ellipsoid(point: &[f64]) -> f64 {
    let dimension = point.len() as f64;
    1e4 * (point.iter().sum::<f64>() - 0.7 * dimension).powi(2) / dimension + evaluate_sphere(point)
}

fn evaluate_rastrigin(point: &[f64]) -> f64 {
    point.iter().map(|x| (x - 0.7).powi(2) + 10.0 * (1.0 - (TAU * (x - 0.7)).cos())).sum()
}

/// The mean absolute difference from the corner (2, -2, 2, ...).
fn evaluate_corner_distance(point: &[f64]) -> f64 {
    let corner = [2.0, -2.0].iter().cycle();
    point.iter().zip(corner).map(|(x, bound)| (x - bound).abs()).sum::<f64>() / point.len() as f64
}

/// Asserts that `variant` finds a value of at most `threshold` for at least 4 of 5 seeds.
#[track_caller]
fn assert_minimizes(variant: &str, function: TestFunction, dimension: usize, threshold: f64, budget: usize) {
    let task = create_function_builder(dimension).build(&format!("y > {threshold}"));
    let success_count = count_successes(variant, &task, function, budget);
    assert!(success_count >= 4, "{variant}: {success_count} of 5 seeds");
}

#[test]
fn cmaes_reaches_known_minima() {
    assert_minimizes("cmaes", evaluate_sphere, 10, 1e-6, 1500);
    assert_minimizes("cmaes", evaluate_rosenbrock, 4, 1e-5, 2500);
    assert_minimizes("cmaes", evaluate_rotated_ellipsoid, 6, 1e-5, 3000);
    assert_minimizes("cmaes", evaluate_rastrigin, 2, 1e-3, 6000);
    assert_minimizes("cmaes", evaluate_corner_distance, 20, 1e-2, 1500);
    assert_minimizes("cmaes", evaluate_sphere, 120, 10.0, 2000);
}

#[test]
fn other_optimizers_reach_known_minima() {
    assert_minimizes("foresee", evaluate_sphere, 10, 1e-6, 1500);
    assert_minimizes("annealing", evaluate_sphere, 5, 0.3, 1500);
    assert_minimizes("annealing walls=stop", evaluate_sphere, 3, 0.02, 1500);
    assert_minimizes("cross-entropy", evaluate_sphere, 6, 0.3, 1000);
    assert_minimizes("nnfal", evaluate_corner_distance, 10, 0.1, 60);
}

#[test]
fn optimizers_falsify_despite_failures_levels_constraints_and_two_requirements() {
    let task = create_function_builder(8)
        .with_levels("u", Levels::Even(5))
        .with_max_sum(&[("u", 0), ("u", 1)], -1.0)
        .build_with_requirements(&["y > 0.8", "y > 0.3"]);
    let function: TestFunction =
        |point| if point[3] == 2.0 { f64::NAN } else { evaluate_corner_distance(point).max(0.2) - 0.125 };
    for name in STRATEGIES {
        let success_count = count_successes(name, &task, function, 600);
        assert!(success_count >= 4, "{name}: {success_count} of 5 seeds");
    }
}

#[test]
fn optimizers_falsify_when_results_arrive_out_of_order() {
    let task = create_function_builder(8).build("y > 0.5");
    let simulate = |decisions: &[f64]| Ok(simulate_decisions(evaluate_corner_distance, &task, decisions));
    for name in STRATEGIES {
        let mut search = Search::new(task.clone(), create_settings(name, 0, 1000)).unwrap();
        run_out_of_order(&mut search, simulate, &mut create_round_rng(0, 0));
        assert!(is_falsified(&search), "{name}");
    }
}

#[test]
fn first_proposal_is_near_the_best_imported_sample() {
    const DIMENSION: usize = 30;
    let task = create_function_builder(DIMENSION).build("y > -1");
    for name in ["annealing", "athena", "cmaes"] {
        let mut search = Search::new(task.clone(), create_settings(name, 0, 10)).unwrap();
        for decision in [0.1, 0.9, 0.2] {
            let decisions = vec![decision; DIMENSION];
            let trace = simulate_decisions(evaluate_sphere, &task, &decisions);
            search.import_sample(Candidate::from_import(decisions, 0), Ok(trace), true);
        }
        let mean_decision =
            search.propose_candidate().unwrap().decisions.iter().sum::<f64>() / DIMENSION as f64;
        assert!(mean_decision > 0.7, "{name}: {mean_decision}");
    }
}

#[test]
fn optimizers_run_in_the_minimum_and_maximum_dimension() {
    for dimension in [1, 5000] {
        let task = create_function_builder(dimension).build("y > -1");
        for name in STRATEGIES {
            let variant = if name == "nnfal" { "nnfal training=1 width=4" } else { name };
            let simulate = |stimulus: &Stimulus| simulate_function(evaluate_sphere, stimulus);
            let search = run_search(&task, simulate, create_settings(variant, 0, 60));
            assert_eq!(search.simulation_count(), 60, "{name}, dimension {dimension}");
        }
    }
}

#[test]
fn foresee_falsifies_a_conjunct_that_a_smaller_scale_masks() {
    // The first conjunct always holds, but has the lower robustness almost everywhere.
    let task = create_function_builder(6).build("(1e-9 * (u + 3) > 0) and (y > 0.01)");
    assert_eq!(count_successes("foresee", &task, evaluate_sphere, 1000), 5);
    assert_eq!(count_successes("cmaes", &task, evaluate_sphere, 1000), 0);
}

#[test]
fn athena_follows_the_fitness_where_robustness_is_constant() {
    let step_function: TestFunction = |point| f64::from(point.iter().any(|&x| x < 1.0));
    let task = create_function_builder(10).with_fitness("-mean(u)").build("y > 0.5");
    assert_eq!(count_successes("athena", &task, step_function, 300), 5);
    assert_eq!(count_successes("athena weight=1", &task, step_function, 300), 0);
    assert_eq!(count_successes("annealing", &task, step_function, 300), 0);
}
