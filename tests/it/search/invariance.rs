//! The default strategy does not depend on the names, order, direction or units of signals.

use super::transformation::{IDENTITY, RENAMING, TRANSFORMATIONS, Transformation};

fn collect_decisions(transformation: Transformation, requirement: &str, seed: u64) -> Vec<Vec<f64>> {
    let search = transformation.run_search(requirement, seed);
    search.history().samples.iter().map(|sample| sample.decisions.clone()).collect()
}

#[test]
fn renaming_signals_gives_the_same_run() {
    for (requirement, seed) in [("AT1", 0), ("AT6a", 1), ("AT6b", 2), ("AT6c", 3)] {
        let expected = collect_decisions(IDENTITY, requirement, seed);
        assert_eq!(collect_decisions(RENAMING, requirement, seed), expected, "{requirement}");
    }
}

/// `cargo bench -- invariance` makes the same comparison with more runs.
#[test]
fn order_direction_and_units_do_not_change_the_cost() {
    let expected = IDENTITY.estimate_log_cost(&["AT1", "AT6a"], 10);
    for (description, transformation) in TRANSFORMATIONS {
        let actual = transformation.estimate_log_cost(&["AT1", "AT6a"], 10);
        let z_score = (actual.mean - expected.mean) / (2.0 * expected.variance_of_mean).sqrt();
        assert!(
            z_score.abs() < 3.5,
            "{description}: {:.2} simulations, expected {:.2}",
            actual.mean.exp(),
            expected.mean.exp()
        );
    }
}
