use std::path::Path;
use std::sync::Arc;

use falsum::error::Result;
use falsum::problem::{Problem, Task};

use crate::support::TestDirectory;

const VALID_PROBLEM: &str = r#"[system]
command = ["sim"]
horizon = 10
step = 0.1
outputs = ["speed"]

[inputs.u]
range = [0, 1]
segments = 2

[constants]
limit = 5

[definitions]
slow = "speed < limit"

[requirements]
a = "always slow"
b = "a and (u < 2)"
"#;

fn load_task(text: &str) -> Result<Arc<Task>> {
    Problem::parse("p.toml", text, Path::new("."))?.create_task(&[])
}

/// Replaces the first `old` in the valid problem with `new`, and checks the error's message.
#[track_caller]
fn assert_rejected(old: &str, new: &str, expected_substrings: &[&str]) {
    assert!(VALID_PROBLEM.contains(old));
    let message = load_task(&VALID_PROBLEM.replacen(old, new, 1)).expect_err(new).to_string();
    for expected in expected_substrings {
        assert!(message.contains(expected), "expected {expected:?} in\n{message}");
    }
}

#[test]
fn error_points_at_its_line_and_column() {
    assert_rejected("horizon", "horizn", &["p.toml:3:1", "did you mean `horizon`"]);
    assert_rejected("[inputs.u]", "[input.u]", &["p.toml:7:2", "`inputs`"]);
    assert_rejected("step = 0.1", "step = 0,1", &["p.toml:4:"]);
    assert_rejected("step = 0.1", "step = '0.1'", &["p.toml:4:8", "expected a number"]);
    assert_rejected("step = 0.1", "step = nan", &["p.toml:4:8", "finite"]);
    assert_rejected("step = 0.1", "", &["p.toml:1:", "needs the key `step`"]);
    assert_rejected("[\"sim\"]", "\"python3 sim.py\"", &["p.toml:2:11", "list"]);
    assert_rejected("command = [\"sim\"]", "builtin = 'ta'", &["p.toml:2:11", "did you mean `at`"]);
    assert_rejected("[0, 1]", "[1, 0]", &["p.toml:8:9", "larger"]);
    assert_rejected("segments = 2", "segments = 0", &["p.toml:9:12", "whole number"]);
    assert_rejected("segments = 2", "segments = 2\nevery = 1", &["p.toml:10:1", "not both"]);
    assert_rejected("segments = 2", "segments = 2\ninterpolation = 'pchp'", &["did you mean `pchip`"]);
    assert_rejected("segments = 2", "segments = 2\ndwell = 6", &["p.toml:10:9", "do not fit"]);
    assert_rejected("[\"speed\"]", "[\"speed\", \"u\"]", &["p.toml:5:21", "already"]);
    assert_rejected("speed < limit", "speed < limt", &["p.toml:15:17", "did you mean `limit`"]);
    assert_rejected("(u < 2)", "(u < )", &["p.toml:19:17"]);
    assert_rejected("\"always slow\"", "'''\nalways\n  slw'''", &["p.toml:20:3", "`slow`"]);
    assert_rejected("always slow", "always b", &["in terms of itself"]);
    assert_rejected("always slow", "eventually[0,20] slow", &["p.toml:18:5", "20 s needed, 10 s given"]);
    assert_rejected("[constants]", "[constraints]\nc = 'u * u < 1'\n[constants]", &["p.toml:12:5", "sums"]);
    assert_rejected(
        "[constants]",
        "[constraints]\nc = 'u.1 + u.2 > 3'\n[constants]",
        &["p.toml:12:5", "no input"],
    );
}

#[test]
fn size_over_a_limit_is_rejected() {
    assert_rejected("step = 0.1", "step = 1e-12", &["20000000 samples"]);
    assert_rejected("segments = 2", "segments = 1000000000000", &["5000"]);
    assert_rejected("segments = 2", "every = 1e-300", &["5000"]);
    assert_rejected("always slow", &format!("{}slow", "(".repeat(100_000)), &["nested"]);
    assert_rejected("[0, 1]", &"[".repeat(100_000), &["p.toml:8:"]);
}

#[test]
fn byte_order_mark_and_crlf_do_not_change_the_task() {
    let expected = load_task(VALID_PROBLEM).unwrap();
    let actual = load_task(&format!("\u{feff}{}", VALID_PROBLEM.replace('\n', "\r\n"))).unwrap();
    assert_eq!(actual.space, expected.space);
    assert_eq!(actual.requirements, expected.requirements);
}

#[test]
fn benchmark_runs_without_a_checkout() {
    let directory = TestDirectory::new();
    directory.run_falsum("benchmarks").assert_exit_code(0).assert_output_contains(&["at-2", "cc-2"]);
    directory.write("copy.toml", directory.run_falsum("benchmarks at-2").assert_exit_code(0).stdout);
    let run_problem = |name| {
        directory
            .run_falsum(&format!("run {name} --requirement AT2 --expect violated --json"))
            .assert_exit_code(0)
            .parse_json()
    };
    assert_eq!(run_problem("at-2"), run_problem("copy.toml"));
    directory.run_falsum("replay falsum-runs/at-2-001").assert_exit_code(1).assert_output_contains(&["AT2"]);
    directory.run_falsum("run at2").assert_exit_code(2).assert_output_contains(&["did you mean `at-2`"]);
}
