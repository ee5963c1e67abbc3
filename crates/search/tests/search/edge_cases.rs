//! Valid tasks that are degenerate for a surrogate's fit or for a solver.

use std::sync::Arc;

use falsum_core::signal::{Interpolation, Stimulus, Trace};
use falsum_core::system::Fault;
use falsum_core::task::Task;
use falsum_search::engine::{Settings, StopReason};
use falsum_search::strategy;

use crate::support::*;
use crate::task_builder::TaskBuilder;

type SimulateFn = fn(&Stimulus) -> Result<Trace, Fault>;

/// Large enough for every kind of proposal to occur.
const BUDGET: usize = 32;

/// Asserts that every strategy uses its full budget, and proposes only points of the unit cube.
#[track_caller]
fn assert_completes_budget(task: &Arc<Task>, simulate: SimulateFn) {
    for name in strategy::list_builtin_names() {
        // Identifies the strategy if the search panics.
        println!("{name}");
        let search = run_search(task, simulate, create_settings(name, 0, BUDGET));
        assert_eq!(search.get_stop_reason(), Some(StopReason::BudgetSpent), "{name}");
        let decisions = collect_decisions(&search);
        assert!(decisions.iter().flatten().all(|decision| (0.0..=1.0).contains(decision)), "{name}");
    }
}

/// Asserts that the refinement strategies falsify `task`, which few uniform inputs do, in 60 simulations.
#[track_caller]
fn assert_falsifies(task: &Arc<Task>, simulate: SimulateFn) {
    for name in REFINEMENT_STRATEGIES {
        for seed in 0..2 {
            let search = run_search(task, simulate, create_settings(name, seed, 60));
            assert!(is_falsified(&search), "{name}, seed {seed}");
        }
    }
}

/// The lag, except that `y` diverges to -1e300 from 4 s on if `u` is below 0.3 at 2.5 s.
fn simulate_diverging_lag(stimulus: &Stimulus) -> Result<Trace, Fault> {
    let mut y = compute_lag_response(stimulus);
    if stimulus.inputs["u"][25] < 0.3 {
        for (value, step_count) in y[40..].iter_mut().zip(1..) {
            *value = -(10f64.powi((10 * step_count).min(300)));
        }
    }
    build_trace(stimulus, y)
}

#[test]
fn strategies_handle_outputs_near_overflow() {
    assert_completes_budget(&create_lag_task("always (y < 2)"), simulate_diverging_lag);
    assert_falsifies(&create_lag_task("always (y < 0.97)"), simulate_diverging_lag);
    assert_completes_budget(&create_lag_task("always (y > -1)"), |stimulus| {
        build_trace(stimulus, compute_lag_response(stimulus).iter().map(|y| y * 1e300).collect())
    });
}

#[test]
fn strategies_handle_constant_outputs() {
    let simulate_zero: SimulateFn = |stimulus| build_trace(stimulus, vec![0.0; stimulus.time.len()]);
    assert_completes_budget(&create_lag_task("always (y < 1)"), simulate_zero);
    let simulate_seven: SimulateFn = |stimulus| build_trace(stimulus, vec![7.0; stimulus.time.len()]);
    assert_completes_budget(&create_lag_task("always[0,5] eventually[0,4] (u + y < 9)"), simulate_seven);
    assert_falsifies(&create_lag_task("always[0,5] eventually[0,4] (u + y < 7.95)"), simulate_seven);
}

#[test]
fn strategies_handle_a_formula_without_outputs() {
    assert_completes_budget(&create_lag_task("eventually[0,8] (u < 2)"), simulate_lag);
    assert_falsifies(&create_lag_task("eventually[0,8] (u < 0.9)"), simulate_lag);
}

fn add_single_valued_signals(builder: TaskBuilder) -> TaskBuilder {
    builder.with_input("w", [1.0, 1.0], 3).with_parameter("p", [0.0, 0.0])
}

#[test]
fn strategies_handle_single_valued_ranges() {
    let builder = add_single_valued_signals(create_lag_builder());
    assert_completes_budget(&builder.build("always (y + p < 2 * w)"), simulate_lag);
    assert_falsifies(&builder.build("always (y + p < 0.97 * w)"), simulate_lag);
}

#[test]
fn only_feasible_input_is_simulated_once_unless_the_system_is_noisy() {
    let builder = TaskBuilder::new(10.0, 0.1).with_input("u", [1.0, 1.0], 10);
    let task = add_single_valued_signals(builder).build("always (y < 2)");
    for name in strategy::list_builtin_names() {
        let search = run_search(&task, simulate_lag, create_settings(name, 0, BUDGET));
        assert_eq!(search.simulation_count(), 1, "{name}");
        assert_eq!(search.get_stop_reason(), Some(StopReason::InputsExhausted), "{name}");
        let noisy_settings = Settings { noisy: true, ..create_settings(name, 0, BUDGET) };
        assert_eq!(run_search(&task, simulate_lag, noisy_settings).simulation_count(), BUDGET, "{name}");
    }
}

#[test]
fn strategies_handle_a_requirement_that_no_decision_affects() {
    assert_completes_budget(&create_lag_task("y < 1"), simulate_lag);
}

#[test]
fn strategies_handle_a_task_without_inputs() {
    let builder = TaskBuilder::new(5.0, 0.1)
        .with_parameter("a", [0.0, 1.0])
        .with_parameter("b", [-1.0, 0.0])
        .with_parameter("c", [0.0, 1.0]);
    let simulate: SimulateFn = |stimulus| {
        let [a, b, c] = ["a", "b", "c"].map(|name| stimulus.parameters[name]);
        build_trace(stimulus, stimulus.time.iter().map(|time| a + (c - b) * (1.0 - (-time).exp())).collect())
    };
    assert_completes_budget(&builder.build("always (y < 4)"), simulate);
    assert_falsifies(&builder.build("always (y < 2.9)"), simulate);
}

#[test]
fn strategies_handle_pchip_inputs() {
    let builder =
        TaskBuilder::new(10.0, 0.1).with_interpolated_input("u", [0.0, 1.0], 6, Interpolation::Pchip);
    assert_completes_budget(&builder.build("always (y < 2)"), simulate_lag);
    assert_falsifies(&builder.build("always (y < 0.97)"), simulate_lag);
}

#[test]
fn strategies_handle_traces_of_two_samples() {
    let create_builder =
        |segment_count| TaskBuilder::new(10.0, 10.0).with_input("u", [0.0, 1.0], segment_count);
    assert_completes_budget(&create_builder(1).build("always (y < 2)"), simulate_lag);
    assert_falsifies(&create_builder(1).build("always (y < 0.99)"), simulate_lag);
    assert_completes_budget(&create_builder(10).build("always (y < 2)"), simulate_lag);
}

/// The lag as a variable-step solver may report it: the timestamps depend on the input, and some are repeated.
fn simulate_lag_with_irregular_timestamps(stimulus: &Stimulus) -> Result<Trace, Fault> {
    let mut timestamps = Vec::new();
    let mut values = Vec::new();
    for (index, y) in compute_lag_response(stimulus).into_iter().enumerate() {
        let is_endpoint = index == 0 || index + 1 == stimulus.time.len();
        let copy_count = if is_endpoint { 1 } else { (index * index + (y * 1e3) as usize) % 4 % 3 };
        timestamps.extend(std::iter::repeat_n(stimulus.time[index], copy_count));
        values.extend(std::iter::repeat_n(y, copy_count));
    }
    Ok(Trace::new(timestamps, [("y", values)])?)
}

#[test]
fn strategies_handle_irregular_timestamps() {
    let simulate = simulate_lag_with_irregular_timestamps;
    assert_completes_budget(&create_lag_task("always[0,8] eventually[0,1] (y < 2)"), simulate);
    assert_falsifies(&create_lag_task("always[0,8] eventually[0,1] (y < 0.95)"), simulate);
    assert_completes_budget(&create_lag_task("always[2,8] eventually[0,1] (y < 2)"), |stimulus| {
        Ok(Trace::new(vec![0.0, 10.0], [("y", vec![0.0, stimulus.inputs["u"][0]])])?)
    });
}

#[test]
fn strategies_handle_time_shifted_signal_references() {
    assert_completes_budget(&create_lag_task("always[0,7] (y[t + 3] - y < 2)"), simulate_lag);
    assert_falsifies(&create_lag_task("always[0,7] (y[t + 3] - y < 0.74)"), simulate_lag);
    assert_completes_budget(&create_lag_task("always (y[t - 3] - y < 2)"), simulate_lag);
    assert_falsifies(&create_lag_task("always (y[t - 3] - y < 0.7)"), simulate_lag);
    assert_completes_budget(&create_lag_task("always (y[t + 0.01] - y[t - 20] < 2)"), simulate_lag);
}

#[test]
fn undefined_predicate_gives_no_counterexample() {
    for requirement in [
        "always ((y > 0.3) -> (sqrt(y - 0.2) < 2))",
        "always (log(y) < 1)",
        "always[5,10] (sqrt(y - 0.2) < 2)",
    ] {
        let task = create_lag_task(requirement);
        for name in strategy::list_builtin_names() {
            let search = run_search(&task, simulate_lag, create_settings(name, 0, BUDGET));
            assert!(!is_falsified(&search), "{name} on {requirement}");
            assert!(search.simulation_count() >= 5, "{name} on {requirement}");
        }
    }
}
