//! Searches on a simulator that reports only its events.

use crate::support::TestDirectory;

/// `y` is 1 from 0.4 to 1.8 s, so `historically[0,0.6] (y > 0.5)` holds only between two samples.
const SPARSE_REPLY: &str = r#"reply.update(time=[0, 0.4, 1.8, 4], outputs={"y": [0, 1, 0, 0]})"#;

fn create_directory(formula: &str) -> TestDirectory {
    let problem = format!("[parameters.k]\nrange = [0, 1]\n[requirements]\nheld = '{formula}'");
    TestDirectory::with_simulator(&problem, SPARSE_REPLY)
}

#[test]
fn run_saves_no_counterexample_that_held_values_refute() {
    let directory = create_directory("eventually (historically[0,0.6] (y > 0.5))");
    directory.run_random_search("--budget 3").assert_exit_code(0);
    assert!(!directory.path("r/counterexamples/held.csv").exists());
}

#[test]
fn run_finds_a_violation_between_samples() {
    let directory = create_directory("always ((historically[0,0.6] (y > 0.5)) -> (y < 0.5))");
    directory.run_random_search("--budget 3").assert_exit_code(1);
    assert!(directory.path("r/counterexamples/held.csv").exists());
}
