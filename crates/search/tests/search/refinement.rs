//! The refinement loop: combinations of its options, and systems whose simulations fail.

use falsum_core::signal::{Stimulus, Trace};
use falsum_core::system::Fault;
use falsum_search::engine::StopReason;
use falsum_search::strategy::create_round_rng;
use rand::RngExt;

use crate::support::*;
use crate::task_builder::TaskBuilder;

/// The alternatives for each component of the loop.
const COMPONENT_OPTIONS: [&[&str]; 5] = [
    &[
        "surrogate=arx",
        "surrogate=narx",
        "surrogate=mixed",
        "surrogate=none",
        "surrogate=koopman observables=none",
        "surrogate=koopman observables=fourier",
        "surrogate=koopman observables=polynomial",
        "surrogate=koopman observables=delay",
    ],
    &["training=episode", "training=guided", "training=nearest"],
    &["correction=none", "correction=offset", "correction=residual"],
    &["solver=milp", "solver=population"],
    &["restart=count", "restart=stall"],
];
const BOOLEAN_KEYS: [&str; 5] = ["scale", "pooling", "uncertainty", "trust_region", "probes"];
/// Each key, with a low and a high value.
const INTEGER_OPTIONS: [(&str, u32, u32); 6] =
    [("na", 1, 6), ("nb", 1, 6), ("nk", 0, 6), ("features", 0, 5), ("rank", 0, 1), ("reset", 1, 9)];
const FRACTION_KEYS: [&str; 3] = ["drift", "variations", "breadth"];

#[test]
fn every_combination_of_components_completes_the_budget() {
    let task = TaskBuilder::new(4.0, 1.0)
        .with_input("u", [0.0, 1.0], 2)
        .build("always[0,2] eventually[0,1] (y < 2)");
    let mut variants = vec!["auto effort=0.1".to_string()];
    for alternatives in COMPONENT_OPTIONS {
        variants = (variants.iter())
            .flat_map(|variant| alternatives.iter().map(move |option| format!("{variant} {option}")))
            .collect();
    }
    // The other options are random, so each pair of their values occurs many times.
    let rng = &mut create_round_rng(0, 0);
    for mut variant in variants {
        for key in BOOLEAN_KEYS {
            variant += &format!(" {key}={}", rng.random::<bool>());
        }
        for (key, low, high) in INTEGER_OPTIONS {
            variant += &format!(" {key}={}", if rng.random() { low } else { high });
        }
        for key in FRACTION_KEYS {
            variant += &format!(" {key}={}", [0.0, 0.3, 1.0][rng.random_range(0..3)]);
        }
        // Identifies the variant if the search panics.
        println!("{variant}");
        assert_eq!(run_search(&task, simulate_lag, create_settings(&variant, 0, 16)).simulation_count(), 16);
    }
}

/// Fails on the inputs with the lowest robustness, and on two thirds of all uniform inputs.
fn simulate_lag_with_failures(stimulus: &Stimulus) -> Result<Trace, Fault> {
    if stimulus.inputs["u"].iter().any(|&u| u > 0.9) {
        return Err(Fault::Failed("u is above 0.9".into()));
    }
    simulate_lag(stimulus)
}

#[test]
fn refinement_avoids_inputs_that_fail() {
    let task = create_lag_task("always (y < 0.95)");
    for name in REFINEMENT_STRATEGIES {
        for seed in 0..2 {
            let search = run_search(&task, simulate_lag_with_failures, create_settings(name, seed, 80));
            assert_eq!(search.get_stop_reason(), Some(StopReason::BudgetSpent), "{name}, seed {seed}");
            let failure_count = search.failure_count();
            assert!(failure_count < 36, "{name}, seed {seed}: {failure_count} failures");
        }
    }
}

#[test]
fn refinement_finds_counterexamples_next_to_inputs_that_fail() {
    let task = create_lag_task("always (y < 0.85)");
    for name in REFINEMENT_STRATEGIES {
        for seed in 0..6 {
            let search = run_search(&task, simulate_lag_with_failures, create_settings(name, seed, 80));
            assert!(is_falsified(&search), "{name}, seed {seed}");
        }
    }
}

/// The requirement is undefined just beyond the best input, so many simulations fail.
#[test]
fn refinement_stays_below_the_consecutive_failure_limit() {
    let task = create_lag_task("always (sqrt(0.8 - y) > -1)");
    for name in REFINEMENT_STRATEGIES {
        for seed in 0..3 {
            let search = run_search(&task, simulate_lag, create_settings(name, seed, 100));
            assert_eq!(search.get_stop_reason(), Some(StopReason::BudgetSpent), "{name}, seed {seed}");
        }
    }
}
