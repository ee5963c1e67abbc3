//! `reach` on violations whose margin is far below the size of the values.

use super::fixture::*;

#[test]
fn small_margin_in_a_wide_range_is_not_a_pass() {
    for (range, violated, satisfied) in [
        ("[0, 4294967295]\ntype = 'integer'", "w >= 4", "w >= 0"),
        ("[0, 4294967295]\ntype = 'integer'", "w <= 4294967294", "w <= 4294967295"),
        ("[0, 1e30]", "w <= 3 or w >= 4", "w <= 4 or w >= 4"),
        ("[0, 1]", "w <= 1 - 1e-12", "w <= 1"),
        ("[0, 1]", "w >= 1e-100", "w >= 0"),
        ("[1, 2]", "w >= 1 + 1e-15", "w >= 1"),
        ("[1e15, 1.0000000000001e15]", "w >= 1e15 + 4", "w >= 1e15"),
        ("[0.1, 0.7]", "w <= 0.69999999999", "w <= 0.7"),
    ] {
        for (condition, expected_depth) in [(violated, Some(0)), (satisfied, None)] {
            let problem_suffix = format!(
                "horizon = 1\nstep = 1\n[parameters.k]\nrange = {range}\n[requirements]\nr = 'always ({condition})'"
            );
            let directory = write_model("variables.w = 'k'", &problem_suffix);
            assert_eq!(find_violation_depth(&load_problem(&directory), 1), expected_depth, "{condition}");
        }
    }
}

#[test]
fn small_term_beside_a_large_one_is_not_a_pass() {
    let model = "variables = { large = [0, 1e12], small = [0, 1] }";
    assert_eq!(verify_model(model, "always (large + small <= 1e12)"), Some(0));
    assert_eq!(verify_model(model, "always (large + small <= 1e12 + 1)"), None);
}

#[test]
fn last_bit_of_a_discrete_value_is_not_a_pass() {
    assert_eq!(verify_model("variables.x = 1e15\nupdate.x = 'x + 1'", "always (x <= 1e15)"), Some(1));
    assert_eq!(
        verify_model("variables.x = 0\nupdate.x = 'min(x + 0.1, 0.1 + 0.2)'", "always (x <= 0.3)"),
        Some(3)
    );
}

#[test]
fn overshoot_of_a_strict_urgent_guard_is_not_a_pass() {
    let model = "variables.x = 0\nflow.x = 1\nedges = [{ guard = 'x > 5', urgent = true, reset.x = 0 }]";
    assert_eq!(verify_model(model, "always (x <= 5)"), Some(0));
    assert_eq!(verify_model(model, "always (x <= 5.000001)"), None);
}

#[test]
fn small_margin_that_needs_a_linear_program_is_not_a_pass() {
    let model = "may_halt = true\nvariables = { x = [0, 0.1], y = 0 }\nflow = { x = [0.3, 0.7], y = 0.2 }\n\
                 invariant = 'x + y <= 0.9'";
    // `y` is greatest with `x` at its slowest, from 0: 0.2 * 0.9 / 0.5.
    for margin in [1e-6, 1e-9, 1e-11, 1e-12, 1e-13] {
        assert_eq!(verify_model(model, &format!("always (y <= {})", 0.36 - margin)), Some(0), "{margin}");
        assert_eq!(verify_model(model, &format!("always (y <= {})", 0.36 + margin)), None, "{margin}");
    }
}
