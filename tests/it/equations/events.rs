//! Comparisons that change and change back within one step of the ODE solver.

use std::f64::consts::PI;

use super::fixture::*;

/// The time at which an urgent edge with `guard` is taken, or -1.
fn get_firing_time(equations: &str, guard: &str, step: f64) -> f64 {
    let model = format!(
        "{equations}\nvariables.fired_at = -1\nlocations = {{ armed = {{}}, fired = {{}} }}\n\
         edges = [{{ from = 'armed', to = 'fired', guard = '{guard}', urgent = true, reset.fired_at = 'time' }}]"
    );
    get_final_value(
        &simulate_uniform(&load_model(&model, &format!("horizon = 5\nstep = {step}")), 0.5),
        "fired_at",
    )
}

#[test]
fn guard_that_holds_only_within_a_step_fires_at_its_first_instant() {
    for (guard, expected_position) in [
        ("x >= 49.5 and x <= 50.5", 49.5),
        ("abs(x - 50) <= 0.5", 49.5),
        ("abs(x - 50) < 1e-5", 50.0 - 1e-5),
        ("abs(x - 50) <= 0", 50.0),
        ("min(x - 49.5, 50.5 - x) >= 0", 49.5),
        ("max(49.5 - x, x - 50.5) <= 0", 49.5),
        ("(x - 50)^2 <= 0.25", 49.5),
        ("x * x - 100 * x + 2500 <= 0.25", 49.5),
        ("1 / (x - 50) >= 2", 50.0),
        ("sqrt(abs(x - 50)) <= 0.5", 49.75),
        ("exp(-abs(x - 50)) >= 0.9", 50.0 + 0.9f64.ln()),
        ("x >= 10 and sin(x) >= 0.9999", 4.0 * PI + 0.9999f64.asin()),
        ("x >= 10 and cos(x) <= -0.9999", 5.0 * PI - 0.9999f64.acos()),
        ("abs(30 * time - 50) <= 0.5", 49.5),
        ("abs(x - 50) <= -0.001", -30.0),
    ] {
        for step in [0.1, 5.0] {
            let position = 30.0 * get_firing_time("variables.x = 0\nflow.x = 30", guard, step);
            assert!((position - expected_position).abs() < 1e-6, "{guard}, step {step}: {position}");
        }
    }
}

#[test]
fn linear_guard_fires_at_a_peak_within_a_step() {
    let parabola = "variables.h = 0\nvariables.v = 10\nflow = { h = 'v', v = -10 }";
    assert!((get_firing_time(parabola, "h >= 4.9995", 5.0) - 0.99).abs() < 1e-6);
    assert_eq!(get_firing_time(parabola, "h >= 5.0001", 5.0), -1.0);

    let stiff = "variables.x = 0\nflow.x = '-1e6 * (x - sin(time)) + cos(time)'";
    assert!((get_firing_time(stiff, "x >= 0.99999", 5.0) - 0.99999f64.asin()).abs() < 1e-4);
}

#[test]
fn invariant_that_fails_only_within_a_step_forces_an_edge() {
    let model = "variables.x = 0\nlocations.moving = { flow.x = 30, invariant = 'abs(x - 50) >= 0.5' }\n\
                 locations.stopped = {}\nedges = [{ from = 'moving', to = 'stopped' }]";
    let trace = simulate_uniform(&load_model(model, "horizon = 5\nstep = 0.1"), 1.0);
    assert!((get_final_value(&trace, "x") - 49.5).abs() < 1e-6);
}

#[test]
fn violation_within_a_step_has_a_sample() {
    // h = 10 t - 5 t^2 has its maximum of 5 at t = 1, and v = 10 - 10 t.
    let parabola = "variables.h = 0\nvariables.v = 10\nflow = { h = 'v', v = -10 }";
    // x = sin t.
    let stiff = "variables.x = 0\nflow.x = '-1e6 * (x - sin(time)) + cos(time)'";
    for (model, requirement, expected) in [
        (parabola, "always (h < 4.9995)", true),
        (parabola, "always (h < 5.0005)", false),
        (parabola, "always (abs(v + 7) > 0.001)", true),
        (parabola, "always (v > -7 or v < -7.001)", true),
        (parabola, "always (v > -7.001 or v < -7)", false),
        (parabola, "always ((v + 7)^2 > 0.0001)", true),
        (parabola, "always (h * h * h < 124.99 or h < 0)", true),
        (parabola, "eventually (h > 4.9995)", false),
        (stiff, "always (x < 0.9999)", true),
        (stiff, "always (x < 1.0001)", false),
    ] {
        let problem =
            load_model(model, &format!("horizon = 6\nstep = 3\n[requirements]\nr = '{requirement}'"));
        assert_eq!(is_violated(&problem, &simulate_uniform(&problem, 0.5)), expected, "{requirement}");
    }
}

#[test]
fn regions_that_have_a_timestamp_add_no_sample() {
    let oscillator = "variables = { x = 0, v = 1 }\nflow = { x = 'v', v = '-x' }";
    let requirement = "always (abs(x) < 0.5 or x >= 0 or x * x + v * v < 1.001)";
    let problem =
        load_model(oscillator, &format!("horizon = 20\nstep = 0.1\n[requirements]\nr = '{requirement}'"));
    assert_eq!(simulate_uniform(&problem, 0.5).time(), problem.space.time);
}

#[test]
fn force_within_a_step_has_its_full_impulse() {
    for (force, expected_impulse) in [
        ("max(0, 1 - 200 * abs(time - 7.37))", 0.005),
        ("max(0, 1 - 1e4 * (time - 7.37)^2)", 0.04 / 3.0),
        ("max(0, 1 - 200 * abs(position - 7.37))", 0.005),
        ("min(1, max(0, 1e4 * (time - 7.37))) - min(1, max(0, 1e4 * (time - 7.38)))", 0.01),
    ] {
        for step in [1, 10] {
            let model =
                format!("variables = {{ x = 0, position = 0 }}\nflow = {{ x = '{force}', position = 1 }}");
            let problem = load_model(&model, &format!("horizon = 10\nstep = {step}"));
            let trace = simulate_uniform(&problem, 0.5);
            let impulse = get_final_value(&trace, "x");
            assert!((impulse - expected_impulse).abs() < 1e-6, "{force}, step {step}: {impulse}");
            assert_eq!(trace.time(), problem.space.time);
        }
    }
}
