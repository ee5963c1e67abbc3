//! Properties that every strategy must have.

use falsum_core::history::Candidate;
use falsum_core::signal::{Interpolation, Levels, Stimulus, Trace};
use falsum_core::system::Fault;
use falsum_search::engine::{Search, SimulationFailure, StopReason};
use falsum_search::strategy::{self, create_round_rng};
use rand::RngExt;

use crate::support::*;
use crate::task_builder::TaskBuilder;

/// The strategies that keep their own bookkeeping of pending proposals and fit a model to all samples.
const MODEL_BASED_STRATEGIES: [&str; 3] = ["conbo", "partx", "falcaun"];

#[test]
fn every_strategy_falsifies_an_easy_requirement() {
    let task = create_lag_task("always (y < 0.8)");
    for name in strategy::list_builtin_names() {
        for seed in 0..2 {
            let search = run_search(&task, simulate_lag, create_settings(name, seed, 300));
            let counterexample = search.requirement_states()[0].counterexamples.first().expect(name);
            let response =
                compute_lag_response(&task.space.create_stimulus(&counterexample.candidate.decisions));
            assert!(response.iter().any(|&y| y >= 0.8), "{name}, seed {seed}");
        }
    }
}

/// A stable linear system in discrete time, from the inputs `u` and `v` to the outputs `x` and `y`.
fn simulate_linear_system(stimulus: &Stimulus) -> Result<Trace, Fault> {
    let mut x = vec![0.0];
    let mut y = vec![0.0];
    for step in 0..stimulus.time.len() - 1 {
        let u = stimulus.inputs["u"][step];
        let v = stimulus.inputs["v"][step];
        x.push(0.4 * x[step] - 0.3 * y[step] + 0.9 * u + 0.2 * v);
        y.push(0.1 * x[step] + 0.45 * y[step] - 0.5 * u + 0.7 * v);
    }
    Ok(Trace::new(stimulus.time.clone(), [("x", x), ("y", y)])?)
}

#[test]
fn run_depends_on_the_seed_and_not_on_the_thread_count() {
    let task = TaskBuilder::new(12.0, 1.0)
        .with_outputs(&["x", "y"])
        .with_input("u", [-1.0, 1.0], 4)
        .with_interpolated_input("v", [-2.0, 1.0], 2, Interpolation::Linear)
        .build("always[0,8] eventually[0,3] (x * 0.5 - y < 40)");
    for name in strategy::list_builtin_names() {
        let run_with_threads = |thread_count, seed| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
            let settings = create_settings(name, seed, 30);
            pool.install(|| collect_decisions(&run_search(&task, simulate_linear_system, settings)))
        };
        let reference = run_with_threads(1, 5);
        assert_eq!(reference.len(), 30, "{name}");
        assert_eq!(run_with_threads(3, 5), reference, "{name}");
        assert_ne!(run_with_threads(1, 6), reference, "{name}");
    }
}

#[test]
fn fitness_affects_only_athena() {
    let plain_task = create_lag_task("always (y < 2)");
    let fitness_task = create_lag_builder().with_fitness("max[2,8](y) + mean(u)").build("always (y < 2)");
    let run_strategy =
        |name, task| collect_decisions(&run_search(task, simulate_lag, create_settings(name, 0, 30)));
    for name in strategy::list_builtin_names() {
        let is_affected = run_strategy(name, &fitness_task) != run_strategy(name, &plain_task);
        assert_eq!(is_affected, name == "athena", "{name}");
    }
    assert_eq!(run_strategy("athena", &plain_task), run_strategy("annealing", &plain_task));
}

#[test]
fn invalid_option_is_named_in_the_error() {
    let task = create_lag_task("always (y < 2)");
    for (variant, expected) in [
        ("autp", "`auto`"),
        ("auto efort=2", "`effort`"),
        ("auto effort=0", "option `effort` must be from 0.1 to 100, not 0"),
        ("auto effort=nan", "option `effort` must be from"),
        ("auto drift=1.5", "option `drift` must be from 0 to 1"),
        ("auto scale=yes", "option `scale`"),
        ("arx na=0", "option `na` must be from 1"),
        ("arx nb=-1", "option `nb`"),
        ("arx nk=1.5", "option `nk`"),
        ("koopman observables=fourrier", "`fourier`"),
        ("koopman features=1000000", "option `features` must be from"),
        ("koopman reset=0", "option `reset` must be from 1"),
        ("koopman solver=[1]", "option `solver`"),
        ("dtfal batch=0", "option `batch` must be from 1"),
        ("annealing step=2", "option `step` must be from"),
        ("athena walls=bounce", "`slide`"),
        ("athena wieght=1", "`weight`"),
        ("cross-entropy elite=0", "option `elite` must be from"),
        ("cmaes sigma=0", "option `sigma` must be from"),
        ("foresee generations=0", "option `generations` must be from 1"),
        ("conbo top=0", "option `top` must be from 1"),
        ("partx confidence=95", "option `confidence` must be from 0.5"),
        ("falcaun levels=1", "option `levels` must be from 2"),
        ("nnfal width=0", "option `width` must be from 1"),
        ("random sampling=sobol", "`latin`"),
    ] {
        let message =
            Search::new(task.clone(), create_settings(variant, 0, 1)).err().expect(variant).to_string();
        assert!(message.contains(expected), "{variant}: {message}");
    }
}

/// The options structs have other field names than these keys, which users write.
#[test]
fn documented_option_keys_are_accepted() {
    let task = create_lag_task("always (y < 2)");
    for variant in [
        "random sampling=latin strata=5",
        "annealing beta=1 step=0.5 period=10 restart=100 walls=stop",
        "athena weight=0.3 beta=1 step=0.5 period=10 restart=100 walls=slide",
        "cross-entropy bins=5 population=10 elite=0.5 rate=0.3 generations=2",
        "cmaes population=6 growth=3 sigma=0.1",
        "foresee exploration=1 generations=2",
        "dtfal initial=5 batch=2 leaf=1",
        "nnfal initial=5 width=4 training=1 iterations=2 step=0.1 exclusion=0.1",
        "conbo initial=5 top=2 bias=0.5",
        "partx initial=5 guided=2 continued=5 confidence=0.9 finest=0.1",
        "falcaun levels=2 learning=0.2 population=5 crossover=0.5 mutation=0.1",
    ] {
        let error = Search::new(task.clone(), create_settings(variant, 0, 1)).err();
        assert!(error.is_none(), "{variant}: {error:?}");
    }
}

#[test]
fn model_based_strategies_falsify_despite_reordering_failures_constraints_and_imports() {
    let mut builder = create_lag_builder().with_input("v", [0.0, 3.0], 4).with_levels("v", Levels::Even(4));
    // `u + v <= 3` at all times: one constraint for each pair of overlapping segments.
    for (v_index, u_indices) in [0..3, 2..5, 5..8, 7..10].into_iter().enumerate() {
        for u_index in u_indices {
            builder = builder.with_max_sum(&[("u", u_index), ("v", v_index)], 3.0);
        }
    }
    let task = builder.build_with_requirements(&["always (y < 0.93)", "eventually[5,10] (y > 0.1)"]);
    let simulate = |decisions: &[f64]| {
        let stimulus = task.space.create_stimulus(decisions);
        if stimulus.inputs["v"][..26].iter().all(|&v| v == 1.0) {
            return Err(SimulationFailure::Reported("v is 1 in its first two segments".into()));
        }
        let outputs = simulate_lag(&stimulus).unwrap();
        Ok(stimulus.join_outputs(outputs).unwrap())
    };
    for name in MODEL_BASED_STRATEGIES {
        for seed in 0..2 {
            let mut search = Search::new(task.clone(), create_settings(name, seed, 400)).unwrap();
            let rng = &mut create_round_rng(seed, 0);
            for _ in 0..5 {
                let mut decisions: Vec<f64> = (0..task.space.dimension()).map(|_| rng.random()).collect();
                task.space.project_to_feasible(&mut decisions);
                let result = simulate(&decisions);
                search.import_sample(Candidate::from_import(decisions, 0), result, false);
            }
            run_out_of_order(&mut search, simulate, rng);
            assert!(is_falsified(&search), "{name}, seed {seed}");
            let expected_volume_count = if name == "partx" { 2 } else { 0 };
            assert_eq!(
                search.compute_by_products().volumes.len(),
                expected_volume_count,
                "{name}, seed {seed}"
            );
        }
    }
}

#[test]
fn model_based_strategies_run_in_the_minimum_and_maximum_dimension() {
    for dimension in [1, 5000] {
        let task = TaskBuilder::new(10.0, 0.1).with_input("u", [0.0, 1.0], dimension).build("always (y < 2)");
        for name in MODEL_BASED_STRATEGIES {
            let search = run_search(&task, simulate_lag, create_settings(name, 0, 23));
            assert_eq!(
                search.get_stop_reason(),
                Some(StopReason::BudgetSpent),
                "{name}, dimension {dimension}"
            );
        }
    }
}
