//! The stochastic models that come with falsum.

use std::fs;

use falsum::problem::Problem;

use super::fixture::{compute_relative_error, estimate_first_requirement, interval_contains, run_estimate};
use crate::models::sampling::get_project_path;

/// The example `name`, with its horizon replaced.
fn load_example(name: &str, horizon: u32) -> Problem {
    let directory = get_project_path("models/stochastic");
    let text = fs::read_to_string(directory.join(format!("{name}.toml"))).unwrap();
    let mut tables: toml::Table = text.parse().unwrap();
    tables["system"]["horizon"] = horizon.into();
    Problem::from_tables(name, &tables, &directory).unwrap()
}

#[test]
fn intervals_of_minimal_examples_contain_exact_probabilities() {
    // The maximum probability of each variant. A uniform choice halves it, and the minimum is 0.
    let cases = [
        ("a", 10, [0.287980584, 0.448275744]),
        ("b", 10, [0.250256774, 0.308586858]),
        ("b", 12, [0.287980584, 0.448275744]),
        ("c", 10, [0.176917131, 0.228778145]),
        ("c", 12, [0.204472036, 0.317935786]),
        ("d", 10, [0.185445221, 0.130265799]),
    ];
    for (case, horizon, max_probabilities) in cases {
        for (variant, max_probability) in (1..).zip(max_probabilities) {
            let problem = load_example(&format!("{case}{variant}"), horizon);
            let modes = match case {
                "b" | "c" => {
                    &[("uniform", max_probability / 2.0), ("max", max_probability), ("min", 0.0)][..]
                }
                _ => &[("uniform", max_probability)],
            };
            for (choices, expected) in modes {
                let search = if *choices == "uniform" { "" } else { "search_budget = 4000" };
                let options =
                    format!("half_width = 0.01; confidence = 0.999; choices = '{choices}'; {search}");
                let estimate = estimate_first_requirement(&problem, &options, 0);
                assert!(
                    estimate.precise && interval_contains(&estimate, *expected),
                    "{case}{variant}, {horizon} s, {choices}: {estimate:?}"
                );
            }
        }
    }
}

#[test]
fn random_walk_example_has_probability_of_one_in_a_million() {
    let result = run_estimate(&load_example("walk", 100), "rare = true", 0);
    let error = compute_relative_error(&result.requirements[0], 1.017_083e-6);
    assert!(error < 0.2 && result.simulations < 100_000, "{result:?}");
}

#[test]
fn short_search_lowers_violation_probability_of_package_delivery() {
    let problem = load_example("package-delivery", 60);
    let uniform = estimate_first_requirement(&problem, "", 0);
    assert!(uniform.violation_probability[0] > 0.9, "{uniform:?}");
    let searched = estimate_first_requirement(&problem, "choices = 'min'; search_budget = 20000", 0);
    assert!(searched.violation_probability[1] < 0.2, "{searched:?}");
}

#[test]
fn documented_policy_has_violation_probability_below_one_percent() {
    let manual = fs::read_to_string(get_project_path("docs/probability.md")).unwrap();
    let chosen = manual.lines().filter_map(|line| line.strip_prefix("  chosen: ")?.split_once(" = "));
    let (names, values): (Vec<_>, Vec<_>) = chosen.unzip();
    let input = tempfile::NamedTempFile::new().unwrap();
    fs::write(&input, format!("time,{}\n0,{}\n", names.join(","), values.join(","))).unwrap();
    let options = format!("half_width = 0.002; input = '{}'", input.path().display());
    let estimate = estimate_first_requirement(&load_example("package-delivery", 60), &options, 7);
    assert!(estimate.violation_probability[1] < 0.01, "{estimate:?}");
}
