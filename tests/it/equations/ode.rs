//! The solver against closed forms.

use super::fixture::*;

const BOUNCING_BALL: &str = "invariant = 'h >= 0'\n[variables]\nh = 10\nv = 0\n[flow]\nh = 'v'\nv = -9.81\n\
                    [[edges]]\nguard = 'h <= 0 and v < 0'\nreset.v = '-0.8 * v'\n";

#[test]
fn damped_oscillator_follows_its_closed_form() {
    let model = "[variables]\nx = 1\nv = 0\n[flow]\nx = 'v'\nv = '-0.4 * v - 25.04 * x'";
    let trace = simulate_uniform(&load_model(model, "horizon = 20\nstep = 0.1"), 0.5);
    assert_eq!(trace.time().len(), 201);
    for (t, x) in iter_samples(&trace, "x") {
        let expected = (-0.2 * t).exp() * ((5.0 * t).cos() + 0.04 * (5.0 * t).sin());
        assert!((x - expected).abs() < 1e-6, "{x} at {t}, not {expected}");
    }
}

#[test]
fn first_order_lag_and_definition_read_the_held_input() {
    let model = "[variables]\nx = 0\n[flow]\nx = '(u - x) / tau'\n[definitions]\ncopy = 'u'";
    let problem_suffix =
        "horizon = 4\nstep = 0.5\n[inputs.u]\nrange = [0, 1]\nsegments = 2\n[parameters.tau]\nrange = [2, 2]";
    let problem = load_model(model, problem_suffix);
    let trace = simulate_decisions(&problem, &[1.0, 0.0, 0.5]);
    assert_eq!(trace.time(), problem.space.time);
    assert_eq!(trace.signal("copy"), trace.signal("u"));
    for (t, x) in iter_samples(&trace, "x") {
        let expected = (1.0 - (-t.min(2.0) / 2.0).exp()) * (-(t - 2.0).max(0.0) / 2.0).exp();
        assert!((x - expected).abs() < 1e-7, "{x} at {t}, not {expected}");
    }
}

#[test]
fn stiff_systems_are_solved() {
    // An explicit method would need a billion steps.
    let model = "[variables]\nx = 0\n[flow]\nx = '-1e8 * (x - cos(time)) - sin(time)'";
    let trace = simulate_uniform(&load_model(model, "horizon = 30\nstep = 0.1"), 0.5);
    assert!(iter_samples(&trace, "x").skip(1).all(|(t, x)| (x - t.cos()).abs() < 1e-6));

    // Robertson's reactions, with the values at t = 40 that are widely published.
    let model = "[variables]\na = 1\nb = 0\nc = 0\n[flow]\na = '-0.04 * a + 1e4 * b * c'\n\
                 b = '0.04 * a - 1e4 * b * c - 3e7 * b^2'\nc = '3e7 * b^2'";
    let trace = simulate_uniform(&load_model(model, "horizon = 40\nstep = 1"), 0.5);
    assert!(
        (get_final_value(&trace, "a") - 0.715827).abs() < 1e-5
            && (get_final_value(&trace, "b") - 9.1855e-6).abs() < 1e-8
    );
}

#[test]
fn ball_bounces_at_the_exact_times_and_stays_above_the_floor() {
    for (edge, step) in [("", 0.01), ("urgent = true", 0.01), ("", 10.0), ("urgent = true", 10.0)] {
        let problem = load_model(&format!("{BOUNCING_BALL}{edge}"), &format!("horizon = 10\nstep = {step}"));
        assert_eq!(problem.space.dimension(), 0);
        let trace = simulate_uniform(&problem, 0.5);
        assert!(iter_samples(&trace, "h").all(|(_, h)| h >= 0.0));
        let bounce_times = list_jump_times(&trace);
        assert_eq!(bounce_times.len(), 7, "{edge} {step}");
        let fall_time = (2.0 * 10.0 / 9.81f64).sqrt();
        for (index, time) in (0..).zip(bounce_times) {
            assert!(
                (time - fall_time * (9.0 - 8.0 * 0.8f64.powi(index))).abs() < 1e-7,
                "bounce {index} at {time}"
            );
        }
    }
}

#[test]
fn ball_that_comes_to_rest_is_zeno() {
    for edge in ["", "urgent = true"] {
        let problem_suffix = "horizon = 20\nstep = 0.1\n[requirements]\nabove = 'always (h >= 0)'";
        let reason = get_failure_reason(&load_model(&format!("{BOUNCING_BALL}{edge}"), problem_suffix));
        assert!(reason.contains("Zeno") && reason.contains("t = 12.85"), "{reason}");
    }
}

#[test]
fn optional_edge_is_taken_anywhere_in_its_window() {
    // The guard holds from ln 2, and the target's invariant until ln 8.
    let model = "[variables]\nx = 8\n[locations]\non.flow.x = '-x'\noff.invariant = 'x >= 1'\n\
                 [[edges]]\nfrom = 'on'\nto = 'off'\nguard = 'x <= 4'";
    let problem = load_model(model, "horizon = 5\nstep = 0.25\nchoices = 1");
    for (edge, wait, expected) in
        [(0.0, 0.0, 4.0), (0.4, 0.5, 2.0), (0.0, 1.0, 1.0), (0.6, 0.5, 8.0 * (-5.0f64).exp())]
    {
        let trace = simulate_decisions(&problem, &[edge, wait]);
        assert!(
            (get_final_value(&trace, "x") - expected).abs() < 1e-6,
            "{edge} {wait}: {}",
            get_final_value(&trace, "x")
        );
        assert!(problem.space.time.iter().all(|timestamp| trace.time().contains(timestamp)));
    }
}

#[test]
fn sampled_controller_holds_its_output() {
    let model = "period = 1\n[variables]\nx = 8\nu = 0\n[flow]\nx = 'u'\n[update]\nu = '-x / 2'";
    let trace = simulate_uniform(&load_model(model, "horizon = 4\nstep = 0.25"), 0.5);
    assert_eq!((get_final_value(&trace, "x"), get_final_value(&trace, "u")), (1.0, -0.5));
}

#[test]
fn diverging_solution_fails_and_keeps_its_prefix() {
    let problem = load_model("[variables]\nx = 1\n[flow]\nx = 'x^2'", "horizon = 2\nstep = 0.1");
    assert!(get_failure_reason(&problem).starts_with("at t = 1, "));
    assert!(get_final_value(&simulate_prefix(&problem), "x") > 5.0);
}

#[test]
fn pulse_moves_a_system_at_rest() {
    let model = "[variables]\nx = 0\n[flow]\nx = 'max(0, 1 - 2 * abs(time - 7))'";
    let trace = simulate_uniform(&load_model(model, "horizon = 20\nstep = 0.01"), 0.5);
    assert!((get_final_value(&trace, "x") - 0.5).abs() < 1e-6);
}

#[test]
fn accuracy_does_not_depend_on_units() {
    for unit in [1e9, 1e-9, 1e-12, 1e-20] {
        let model =
            format!("[variables]\nx = {unit:e}\nv = 0\ny = 1\n[flow]\nx = 'v'\nv = '-100 * x'\ny = '-y'");
        let trace = simulate_uniform(&load_model(&model, "horizon = 20\nstep = 0.5"), 0.5);
        assert!(iter_samples(&trace, "x").all(|(t, x)| (x / unit - (10.0 * t).cos()).abs() < 1e-4), "{unit}");

        let model = format!(
            "[variables]\nq = 0\nwhen = 0\n[flow]\nq = '2 * {unit:e} - q'\n[locations]\nlow = {{}}\nfull = {{}}\n\
             [[edges]]\nfrom = 'low'\nto = 'full'\nguard = 'q >= {unit:e}'\nurgent = true\nreset.when = 'time'"
        );
        let trace = simulate_uniform(&load_model(&model, "horizon = 10\nstep = 0.1"), 0.5);
        assert!((get_final_value(&trace, "when") - 2f64.ln()).abs() < 1e-6, "{unit}");
    }
}

#[test]
fn variable_of_rounding_errors_does_not_stall_the_solver() {
    let model =
        "[variables]\nx = 1\nv = 0\ne = 0\n[flow]\nx = 'v'\nv = '-x'\ne = '0.1 * x + 0.2 * x - 0.3 * x'";
    let trace = simulate_uniform(&load_model(model, "horizon = 20\nstep = 0.1"), 0.5);
    assert!(
        get_final_value(&trace, "e").abs() < 1e-12
            && (get_final_value(&trace, "x") - 20f64.cos()).abs() < 1e-6
    );
}

#[test]
fn short_delay_is_accurate_late_in_a_run() {
    let model = "variables.q = 0\nlocations = { wait = {}, pulse = { flow.q = '1e6 - q' }, done = {} }\n\
                 edges = [{ from = 'wait', to = 'pulse', after = 1000 }, { from = 'pulse', to = 'done', after = 1e-6 }]";
    let trace = simulate_uniform(&load_model(model, "horizon = 2000\nstep = 10"), 0.5);
    assert!((get_final_value(&trace, "q") - 1.0).abs() < 1e-3);
}

#[test]
fn failure_names_the_rate_that_becomes_undefined() {
    let tank = load_model("variables.h = 1\nflow.h = '-sqrt(h)'", "horizon = 10\nstep = 0.1");
    let reason = get_failure_reason(&tank);
    assert!(reason.contains("the rate of `h`"), "{reason}");
}

#[test]
fn small_variable_that_the_solver_cannot_resolve_is_a_failure() {
    // q = 1e-20 sin(1e7 t) has 16 million periods, and is far below the absolute tolerance at the scale of 1.
    let model = "variables.q = 0\nflow.q = '1e-13 * cos(1e7 * time)'";
    let reason = get_failure_reason(&load_model(model, "horizon = 10\nstep = 1"));
    assert!(reason.contains("the solver"), "{reason}");
}

#[test]
fn small_variable_keeps_its_scale_beside_rounding_errors() {
    let model = "variables = { x = 1, v = 0, e = 0, sum = 0, q = 0 }\n[flow]\nx = 'v'\nv = '-x'\n\
                 e = '0.1 * x + 0.2 * x - 0.3 * x'\nsum = 'e'\nq = '1e-14 * cos(100 * time)'";
    let trace = simulate_uniform(&load_model(model, "horizon = 2\nstep = 0.5"), 0.5);
    assert!(iter_samples(&trace, "q").all(|(t, q)| (1e16 * q - (100.0 * t).sin()).abs() < 1e-4));
}
