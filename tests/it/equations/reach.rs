//! `reach` on the example models, on urgent edges, and as a command.

use falsum::problem::Problem;

use super::fixture::*;

#[track_caller]
fn assert_example_depth(name: &str, max_depth: usize, expected_depth: Option<usize>) {
    assert_eq!(
        find_violation_depth(&load_example(&format!("hybrid/{name}")), max_depth),
        expected_depth,
        "{name}"
    );
}

/// An example problem whose file has `replacement` in place of `pattern`.
fn load_variant(name: &str, pattern: &str, replacement: &str) -> Problem {
    let problem = load_example(&format!("hybrid/{name}"));
    assert!(problem.text.contains(pattern));
    Problem::parse(name, &problem.text.replace(pattern, replacement), &problem.directory).unwrap()
}

/// A model with these `equations`, and an urgent edge with `guard` into the location `alarm`.
fn format_alarm_model(equations: &str, guard: &str) -> String {
    format!(
        "{equations}\nlocations = {{ ok = {{}}, alarm = {{}} }}\n\
         edges = [{{ from = 'ok', to = 'alarm', guard = '{guard}', urgent = true }}]"
    )
}

#[test]
fn examples_have_their_published_verdicts() {
    for (family, sizes, expected_depth) in [
        ("acc-safe", &[5, 6, 7, 8][..], None),
        ("acc-unsafe", &[5, 6, 7, 8], Some(1)),
        ("fischer-safe", &[4, 5, 6], None),
        ("fischer-unsafe", &[4, 5, 6], Some(6)),
        ("disc", &[2, 3, 4, 5], None),
        ("tte", &[5, 7, 9], None),
    ] {
        for size in sizes {
            assert_example_depth(&format!("{family}-{size}"), 8, expected_depth);
        }
    }
    for (number, expected_depth) in (1..).zip([Some(7), Some(2), None, Some(3)]) {
        assert_example_depth(&format!("drnw02-bdr0{number}"), 100, expected_depth);
    }
    for (number, expected_depth) in (1..).zip([None, Some(1), Some(2), None]) {
        assert_example_depth(&format!("drnw03-bd0{number}"), 30, expected_depth);
    }
    assert_example_depth("fischer-unsafe-4", 5, None);
}

#[test]
fn examples_at_their_thresholds_are_decided_exactly() {
    for (name, pattern, replacement, max_depth, expected_depth) in [
        ("fischer-safe-4", "b = 2.1", "b = 2", 6, Some(6)),
        ("fischer-safe-4", "b = 2.1", "b = 2.00001", 6, None),
        ("tte-5", "2 * drift", "1.99999 * drift", 8, Some(1)),
        ("acc-safe-5", "g[i] > 0", "g[i] >= 1", 8, None),
        ("acc-safe-5", "g[i] > 0", "g[i] > 1", 8, Some(0)),
        ("acc-unsafe-5", "60.0", "11.9", 8, None),
        ("acc-unsafe-5", "always", "always[0,11.5]", 8, None),
        ("drnw03-bd04", "<= 60", "<= 58", 30, None),
        ("disc-3", "< n", "< 1", 8, Some(5)),
    ] {
        let depth = find_violation_depth(&load_variant(name, pattern, replacement), max_depth);
        assert_eq!(depth, expected_depth, "{name} with {replacement}");
    }
    assert!(find_violation_depth(&load_variant("drnw03-bd04", "<= 60", "<= 57.9"), 30).is_some());
    assert_example_depth("tte-5", 600, None);
}

#[test]
fn urgent_edges_delays_and_ticks_bound_the_reachable_values() {
    for (transition, maximum) in [
        ("[[edges]]\nguard = 'x >= 2'\nurgent = true\nreset.x = 0", 2.0),
        ("[[edges]]\nguard = 'x == 2'\nurgent = true\nreset.x = 0", 2.0),
        ("[[edges]]\nafter = 1.5\nreset.x = 0", 3.0),
        ("[update]\nx = 0", 2.0),
    ] {
        let model = format!("flow.x = [1, 2]\n[variables]\nx = 0\n{transition}");
        assert_eq!(verify_model(&model, &format!("always (x <= {maximum})")), None, "{transition}");
        assert_eq!(
            verify_model(&model, &format!("always (x <= {})", maximum - 0.01)),
            Some(0),
            "{transition}"
        );
    }
}

#[test]
fn urgent_edge_with_a_strict_guard_is_taken_if_the_flow_crosses_it() {
    for (initial_value, rate, expected_depth) in
        [(0, "1", Some(1)), (5, "1", Some(1)), (0, "[0.5, 1]", Some(1)), (5, "-1", None)]
    {
        let model = format_alarm_model(&format!("variables.x = {initial_value}\nflow.x = {rate}"), "x > 5");
        assert_eq!(verify_model(&model, "always (alarm == 0)"), expected_depth, "{model}");
    }
}

#[test]
fn guards_allow_for_rounding_and_requirements_do_not() {
    let model = format_alarm_model("variables = { a = 0.3, b = 0 }\nupdate.b = 'b + 0.1'", "a - b == 0");
    assert_eq!(verify_model(&model, "always (alarm == 0)"), Some(4));
    assert_eq!(verify_model("variables.x = 1e9\nupdate.x = 'x + 0.001'", "always (x <= 1e9)"), Some(1));
}

#[test]
fn requirement_window_may_end_between_samples() {
    let clock = "variables.x = 0\nflow.x = 1";
    assert_eq!(verify_model(clock, "always[2.25,2.75] (x <= 2.5)"), Some(0));
    let problem = load_model(clock, &format_problem_suffix("always[2.5,5] (x >= 2.3)"));
    assert!(!is_violated(&problem, &simulate_uniform(&problem, 0.5)));
}

#[test]
fn reach_command_gives_each_exit_status_and_a_witness_that_replays() {
    let model = read_project_file("models/hybrid/fischer.model.toml");
    let problem_suffix = "horizon = 10\nstep = 0.5\nconstants.b = 1.9\n\
                          [requirements]\nr = 'always (sum(i = 1:n, process.cs[i]) < 2)'";
    let directory = write_model(&model, problem_suffix);
    for (arguments, exit_code, fragment) in [
        ("reach p.toml --depth 5", 0, "r: no violation within 5 jumps and 10 s"),
        ("reach p.toml --depth 8 --limit 3", 3, "there is no violation up to depth 5"),
        ("reach p.toml --depth 1001", 2, "at most 1000"),
        ("reach p.toml --depth 8 --out w", 1, "r: violated at depth 6"),
        ("reach p.toml --depth 8 --json", 1, "\"depth\": 6"),
        ("replay w", 1, "violated"),
        ("simulate p.toml --input w/counterexamples/r.csv", 0, "process.cs_1"),
    ] {
        directory.run_falsum(arguments).assert_exit(exit_code, fragment);
    }
    let directory = write_model(&model, &format!("choices = 1\n{problem_suffix}"));
    directory.run_falsum("reach p.toml --depth 6").assert_exit(3, "choices = 7");
}

#[test]
fn reach_command_names_what_it_cannot_decide() {
    for (equations, requirement, cause) in [
        ("flow.x = '-x'", "always (x < 1)", "the rate of `x` depends on `x`"),
        ("update.x = 'normal(0, 1)'", "always (x < 1)", "random"),
        ("update.x = 'x * x'", "always (x < 1)", "`x` is not linear"),
        ("", "always (x * x < 1)", "`x * x < 1` is not linear"),
        ("", "eventually (x < 1)", "the form `always (...)`"),
        ("", "always (next x < 1)", "other times"),
    ] {
        let directory =
            write_model(&format!("{equations}\nvariables.x = [0, 1]"), &format_problem_suffix(requirement));
        directory.run_falsum("reach p.toml --depth 2").assert_exit(2, cause);
    }
}
