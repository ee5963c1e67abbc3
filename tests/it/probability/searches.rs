//! Searched choices and rare events.

use std::collections::HashSet;

use falsum::problem::Problem;
use falsum::report::estimate::ChosenValue;

use super::fixture::{
    compute_relative_error, create_normal_problem, create_problem, estimate_first_requirement,
    interval_contains, run_estimate,
};

/// The probability that a standard normal variate exceeds 4.75.
const WALK_PROBABILITY: f64 = 1.017_083e-6;

/// `y` is the sum of 100 standard normal variates.
fn create_walk_problem(requirement: &str) -> Problem {
    create_problem(&format!("requirements.r = '{requirement}'"), |_, noise| {
        Ok((0..100).map(|_| noise.normal()).sum())
    })
}

#[test]
fn choice_search_finds_the_highest_and_lowest_probability() {
    let tables = "parameters = { a.range = [-3, 3], b.values = [0, 1, 2] }\nrequirements.r = 'y < 0'";
    let problem = create_problem(tables, |stimulus, noise| {
        let [a, b] = ["a", "b"].map(|name| stimulus.parameters[name]);
        Ok(noise.normal() + 1.0 - (a - 1.0).abs() / 2.0 - (b - 1.0).abs() / 4.0)
    });
    let result = run_estimate(&problem, "choices = 'max'; half_width = 0.02; confidence = 0.99", 0);
    let highest = &result.requirements[0];
    assert!(interval_contains(highest, 0.841_345), "{highest:?}");
    assert_eq!(highest.choices.as_ref().unwrap()["b"], ChosenValue::Parameter(1.0));
    assert_eq!(highest.simulations + highest.search_simulations, result.simulations);
    assert!(interval_contains(
        &estimate_first_requirement(&problem, "choices = 'min'; half_width = 0.02; confidence = 0.99", 0),
        0.105_650
    ));
}

#[test]
fn simulation_count_never_exceeds_the_budget() {
    let problem = create_problem(
        "parameters.a.range = [0, 1]\nrequirements = { r = 'y < 3', s = 'y < a' }",
        |_, noise| Ok(noise.normal()),
    );
    for mode in
        ["choices = 'max'", "rare = true", "rare = true; choices = 'min'", "threshold = 0.3", "jobs = 2"]
    {
        for budget in [1, 2, 3, 10, 50, 400, 3000] {
            let result = run_estimate(&problem, &format!("{mode}; budget = {budget}; confidence = 0.999"), 0);
            assert!(
                result.simulations <= budget && interval_contains(&result.requirements[0], 0.00135),
                "{mode}: {result:?}"
            );
        }
    }
}

#[test]
fn rare_event_of_a_random_walk_is_estimated_in_few_simulations() {
    let mut estimate_bits = HashSet::new();
    for seed in 0..4 {
        let result = run_estimate(&create_walk_problem("y <= 47.5"), "rare = true", seed);
        let estimate = &result.requirements[0];
        assert!(result.simulations < 100_000 && estimate.precise && !estimate.exact, "{result:?}");
        assert!(compute_relative_error(estimate, WALK_PROBABILITY) < 0.2, "{result:?}");
        assert_eq!(estimate.first_violation, None, "shifted noise cannot be reproduced");
        assert!(estimate_bits.insert(estimate.estimate.unwrap().to_bits()));
    }
}

#[test]
fn rare_event_estimate_includes_both_failure_modes() {
    for seed in 0..2 {
        let estimate =
            estimate_first_requirement(&create_walk_problem("abs(y) <= 47.5"), "rare = true", seed);
        assert!(compute_relative_error(&estimate, 2.0 * WALK_PROBABILITY) < 0.2, "{estimate:?}");
    }
}

#[test]
fn rare_event_in_the_inputs_is_estimated() {
    // Five uniform numbers add up to less than 0.2 with a probability of 0.2^5 / 5!.
    let tables = "parameters = { a.range = [0, 1], b.range = [0, 1], c.range = [0, 1], d.range = [0, 1], \
                  e.range = [0, 1] }\nrequirements.r = 'y > 0.2'";
    let estimate = estimate_first_requirement(
        &create_problem(tables, |stimulus, _| Ok(stimulus.parameters.values().sum())),
        "rare = true",
        0,
    );
    assert!(compute_relative_error(&estimate, 0.2f64.powi(5) / 120.0) < 0.2, "{estimate:?}");
}

#[test]
fn frequent_or_impossible_event_gets_an_exact_interval() {
    let frequent =
        estimate_first_requirement(&create_normal_problem("y <= 0"), "rare = true; confidence = 0.999", 0);
    assert!(frequent.exact && frequent.precise && interval_contains(&frequent, 0.5), "{frequent:?}");
    for requirement in ["abs(y) >= -1", "min(y, 1) < 2", "0 * y < 1"] {
        let result = run_estimate(&create_normal_problem(requirement), "rare = true", 0);
        let estimate = &result.requirements[0];
        assert!(
            estimate.exact
                && !estimate.precise
                && interval_contains(estimate, 0.0)
                && !interval_contains(estimate, 0.01),
            "{estimate:?}"
        );
        assert!(result.simulations < 50_000, "{result:?}");
    }
}
