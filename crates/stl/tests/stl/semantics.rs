//! The semantics of each operator, on small examples and against results of RTAMT.

use std::collections::BTreeMap;

use falsum_stl::signal::Trace;
use falsum_stl::stl::Verdict::{self, *};

use crate::support::{Columns, create_trace, evaluate_text, parse_formula};

#[track_caller]
fn assert_result(text: &str, columns: Columns, verdict: Verdict, robustness: f64) {
    let evaluation = evaluate_text(text, &create_trace(columns));
    assert_eq!((evaluation.verdict, evaluation.robustness()), (verdict, robustness), "{text}");
}

#[test]
fn robustness_matches_rtamt() {
    #[derive(serde::Deserialize)]
    struct Case {
        formula: String,
        time: Vec<f64>,
        signals: BTreeMap<String, Vec<f64>>,
        robustness: f64,
    }
    let cases = include_str!("../data/rtamt-cases.jsonl");
    assert_eq!(cases.lines().count(), 100);
    for line in cases.lines() {
        let case: Case = serde_json::from_str(line).unwrap();
        let actual = evaluate_text(&case.formula, &Trace::new(case.time, case.signals).unwrap()).robustness();
        assert!((actual - case.robustness).abs() < 1e-12, "{}: {actual}", case.formula);
    }
}

#[test]
fn equality_guard_does_not_mask_the_margin() {
    assert_result("(g == 1) -> (x < 5)", &[("g", &[1.0]), ("x", &[9.0])], Violated, -0.5);
    assert_result("(g == 1) -> (x < 5)", &[("g", &[1.0]), ("x", &[3.0])], Satisfied, 2.0);
    assert_result("g != 1", &[("g", &[3.0])], Satisfied, 2.0);
}

#[test]
fn verdict_at_zero_robustness_is_exact() {
    assert_result("always (x < 5)", &[("x", &[5.0, 5.0])], Violated, 0.0);
    assert_result("always (x <= 5)", &[("x", &[5.0, 5.0])], Satisfied, 0.0);
    assert_result("not always (x < 5)", &[("x", &[5.0, 5.0])], Satisfied, 0.0);
}

#[test]
fn short_trace_is_inconclusive_unless_its_samples_decide() {
    let columns: Columns = &[("x", &[1.0, 2.0, 3.0])];
    assert_result("eventually[0,10] (x > 5)", columns, Inconclusive, f64::INFINITY);
    assert_result("eventually[0,10] (x > 2)", columns, Satisfied, 1.0);
    assert_result("always[0,10] (x < 2)", columns, Violated, -1.0);
    assert_result("eventually (x > 5)", columns, Violated, -2.0);
    assert_eq!(parse_formula("eventually[0,10] (x > 5)", &create_trace(columns)).compute_horizon(), 10.0);
}

#[test]
fn formula_is_unfalsifiable_only_if_no_trace_can_violate_it() {
    let trace = create_trace(&[("x", &[1.0, 2.0, 3.0])]);
    assert!(parse_formula("eventually[0,10] (x > 5)", &trace).is_unfalsifiable_on(trace.time()));
    assert!(parse_formula("always[3,4] (x > 5)", &trace).is_unfalsifiable_on(trace.time()));
    assert!(!parse_formula("always[0,10] (x > 5)", &trace).is_unfalsifiable_on(trace.time()));
    assert!(!parse_formula("always eventually[0,2] (x > 5)", &trace).is_unfalsifiable_on(trace.time()));
}

#[test]
fn until_does_not_need_its_left_operand_when_the_right_holds() {
    assert_result("(x < 1) until[0,2] (x > 1)", &[("x", &[0.0, 3.0, 3.0])], Satisfied, 1.0);
}

#[test]
fn bounds_do_not_depend_on_the_step() {
    for step in [0.001, 0.015, 0.025] {
        let multiplied: Vec<f64> = (0..1000).map(|index| f64::from(index) * step).collect();
        let summed: Vec<f64> =
            (0..1000).scan(-step, |time, _| Some(*time + step).inspect(|next| *time = *next)).collect();
        let divided: Vec<f64> = (0..1000).map(|index| f64::from(index) / (1.0 / step)).collect();
        for time in [multiplied, summed, divided] {
            let evaluation =
                evaluate_text("always[0,0.6] (x < 1)", &create_trace(&[("time", &time), ("x", &time)]));
            assert!((evaluation.robustness() - 0.4).abs() < 1e-12, "step {step}");
        }
    }
}

#[test]
fn arithmetic_groups_as_in_mathematics() {
    let values: Columns = &[("x", &[8.0]), ("y", &[4.0]), ("z", &[2.0])];
    for (text, robustness) in [
        ("x - y + z > 0", 6.0),
        ("(((x) - (y)) > (-z))", 6.0),
        ("x / y * z > 0", 4.0),
        ("x/2 > -z^2", 8.0),
        ("z^3^2 > 2^-1 * x", 508.0),
        ("min(x, y, z) + max(x, y) + abs(-z) + sqrt(y) + pow(z, 3) > 0", 22.0),
        ("exp(0*x) + log(x, z) + ln(1) + sin(0) + cos(0*y) > 0", 5.0),
    ] {
        assert_result(text, values, Satisfied, robustness);
    }
}

#[test]
fn named_subformula_equals_its_inline_form() {
    for text in [
        "ok = x < 5; always ok",
        "ok := x[t] < 5\nresult := alw ok",
        "limit = 5; headroom = limit - x; G headroom > 0",
    ] {
        assert_result(text, &[("x", &[1.0, 9.0])], Violated, -4.0);
    }
}

#[test]
fn uneven_and_repeated_timestamps_all_count() {
    let irregular: Columns = &[("time", &[0.0, 1.0, 1.1, 1.2, 2.0]), ("x", &[1.0, 1.0, 1.0, 9.0, 1.0])];
    assert_result("always[0,2] (x < 5)", irregular, Violated, -4.0);
    assert_result("always[1.5,1.6] (x < 5)", irregular, Violated, -4.0);
    assert_result(
        "always (x > 0)",
        &[("time", &[0.0, 1.0, 1.0, 2.0]), ("x", &[2.0, 3.0, -1.0, 2.0])],
        Violated,
        -1.0,
    );
    let gap: Columns = &[("time", &[0.0, 0.001, 0.002, 1e6]), ("x", &[1.0, 1.0, 9.0, 9.0])];
    assert_result("always[0,0.001] (x < 5)", gap, Satisfied, 4.0);
}

#[test]
fn nan_is_never_a_pass() {
    let error = Trace::new(vec![0.0, 1.0, 2.0], [("x", vec![1.0, f64::NAN, 1.0])]).unwrap_err();
    assert_eq!(error.to_string(), "`x` is NaN at t = 1");
    let trace = create_trace(&[("x", &[1.0, -1.0, 1.0])]);
    let error = parse_formula("always (sqrt(x) < 5)", &trace).judge(&trace).unwrap_err();
    assert_eq!(error.to_string(), "`sqrt(x) < 5` is undefined (NaN) at t = 1");
    assert!(parse_formula("always (max(sqrt(x), 0) < 5)", &trace).judge(&trace).is_err());
    assert_eq!(evaluate_text("always ((x > 0) -> (sqrt(x) < 5))", &trace).verdict, Satisfied);
    assert_eq!(evaluate_text("always (sqrt(x) < 0.5)", &trace).verdict, Violated);
}

#[test]
fn huge_values_are_evaluated() {
    assert_result("always (x < 5)", &[("x", &[1.0, 1e300])], Violated, -1e300);
    assert_result("always (x * x > 5)", &[("x", &[1e300])], Satisfied, f64::INFINITY);
}

#[test]
fn trigger_counts_only_within_its_window() {
    let trace = create_trace(&[("u", &[0.0, 5.0, 20.0]), ("y", &[0.0; 3])]);
    let formula = parse_formula("always[0,1] ((u > 10) -> (y < 1)) and always ((u > 11) -> (y < 1))", &trace);
    assert_eq!(formula.triggers().collect::<Vec<_>>(), ["u > 10", "u > 11"]);
    assert_eq!([0, 1].map(|trigger| formula.has_trigger_held(trigger, &trace).unwrap()), [false, true]);
}

#[test]
fn time_shifts_edges_and_open_ends_have_their_documented_values() {
    let columns: Columns = &[("x", &[1.0, 2.0, 6.0, 7.0])];
    assert_result("alw_[0,2] (x[t+1] - x[t] < 3)", columns, Violated, -1.0);
    assert_result("alw (x[t] - x[t-1] < 5)", columns, Satisfied, 1.0);
    assert_result("alw (x[t+1] - x[t] < 5)", columns, Inconclusive, 1.0);
    assert_result("F[2,2] rise(x > 5)", columns, Satisfied, 1.0);
    assert_result("F[3,3] rise(x > 5)", columns, Violated, -1.0);
    assert_result("fall(x > 5)", columns, Satisfied, 4.0);
    assert_result("prev (x > 5) and not s_prev (x < 5)", columns, Satisfied, f64::INFINITY);
    assert_result("[]_[0,2) (x < 5)", columns, Satisfied, 3.0);
    assert_result("G(0,2) (x < 5)", columns, Violated, -1.0);
    assert_result("(x < 9) unless[0,3] (x > 100)", columns, Satisfied, 2.0);
}
