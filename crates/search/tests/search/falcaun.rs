//! The strategy `falcaun`, on systems that are small Mealy machines.

use falsum_core::signal::{Interpolation, Stimulus, Trace};
use falsum_core::system::Fault;
use falsum_search::engine::{Search, StopReason};

use crate::support::*;
use crate::task_builder::TaskBuilder;

fn get_machine_dot(search: &Search) -> String {
    let (_, contents) = search.compute_by_products().files.remove(0);
    contents
}

/// `y` is 1 while `u` follows the periodic pattern high, high, low, and 0 wherever it deviates.
fn simulate_pattern_matcher(stimulus: &Stimulus) -> Result<Trace, Fault> {
    let inputs = stimulus.inputs["u"].iter().enumerate();
    build_trace(stimulus, inputs.map(|(step, &u)| f64::from((u > 0.5) == (step % 3 < 2))).collect())
}

#[test]
fn model_checking_finds_a_violation_where_robustness_is_constant() {
    // One word of 30 letters violates the requirement, and all others have the same robustness.
    let task =
        TaskBuilder::new(30.0, 1.0).with_input("u", [0.0, 1.0], 30).build("eventually[0,29] (y < 0.5)");
    for seed in 0..4 {
        let search =
            run_search(&task, simulate_pattern_matcher, create_settings("falcaun levels=2", seed, 60));
        assert!(is_falsified(&search), "seed {seed}:\n{}", get_machine_dot(&search));
        let without_learning = create_settings("falcaun levels=2 learning=0", seed, 60);
        assert!(!is_falsified(&run_search(&task, simulate_pattern_matcher, without_learning)), "seed {seed}");
    }
}

/// A counter, saturating at 6, increments while `u` is high at even counts and low at odd counts. Any other
/// input resets it. `y` is 1 while the count is 6.
fn simulate_sequence_detector(stimulus: &Stimulus) -> Result<Trace, Fault> {
    let mut count = 0_u32;
    let mut y = Vec::new();
    for &u in &stimulus.inputs["u"][..stimulus.time.len() - 1] {
        count = if (u > 0.5) == count.is_multiple_of(2) { (count + 1).min(6) } else { 0 };
        y.push(f64::from(count == 6));
    }
    // No segment starts at the horizon.
    y.push(y[y.len() - 1]);
    build_trace(stimulus, y)
}

#[test]
fn one_machine_falsifies_all_requirements() {
    // Each requirement is violated by a count of 6 at a different time.
    let requirements: Vec<String> = (8..40).map(|time| format!("always[{time},{time}] (y < 0.5)")).collect();
    let task =
        TaskBuilder::new(40.0, 1.0).with_input("u", [0.0, 1.0], 40).build_with_requirements(&requirements);
    for seed in 0..4 {
        let search =
            run_search(&task, simulate_sequence_detector, create_settings("falcaun levels=2", seed, 120));
        let dot = get_machine_dot(&search);
        assert!(is_falsified(&search), "seed {seed}:\n{dot}");
        // One state for each count from 0 to 6.
        assert!(dot.contains("  6 -> ") && !dot.contains("  7 -> "), "seed {seed}:\n{dot}");
    }
}

#[test]
fn falcaun_halves_the_level_spacing_when_all_words_are_simulated() {
    let task = TaskBuilder::new(10.0, 0.1)
        .with_input("u", [0.0, 1.0], 1)
        .with_parameter("p", [0.0, 1.0])
        .build("abs(u - 0.375) + abs(p - 0.75) > 0.001");
    let search = run_search(&task, simulate_lag, create_settings("falcaun", 0, 81));
    assert!(is_falsified(&search));
    let decisions = collect_decisions(&search);
    for (sample_count, spacing) in [(9, 0.5), (25, 0.25)] {
        let mut values = decisions[..sample_count].iter().flatten();
        assert!(values.all(|value| value % spacing == 0.0), "{decisions:?}");
    }
}

#[test]
fn falcaun_orders_decisions_by_onset_for_every_interpolation() {
    let task = TaskBuilder::new(6.0, 0.5)
        .with_input("u", [0.0, 1.0], 2)
        .with_interpolated_input("v", [0.0, 1.0], 3, Interpolation::Linear)
        .with_interpolated_input("w", [0.0, 1.0], 3, Interpolation::Pchip)
        .with_input("single_valued", [1.0, 1.0], 4)
        .with_parameter("p", [0.0, 1.0])
        .build("always (y < 2)");
    let search = run_search(&task, simulate_lag, create_settings("falcaun levels=9", 0, 60));
    assert_eq!(search.get_stop_reason(), Some(StopReason::BudgetSpent));
    let dot = get_machine_dot(&search);
    for (slot_description, expected_count) in [
        ("sets p from 0 s", 1),
        ("sets u from 0 s", 1),
        ("sets u from 3 s", 1),
        ("sets v from 0 s", 2),
        ("sets v from 2 s", 1),
        ("sets v from 4 s", 1),
        ("sets w from 0 s", 3),
        ("sets w from 2 s", 1),
        (" sets ", 11),
    ] {
        assert_eq!(dot.matches(slot_description).count(), expected_count, "{slot_description}:\n{dot}");
    }
}
