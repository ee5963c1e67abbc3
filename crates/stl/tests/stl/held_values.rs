//! Uneven and sparse traces, on which each value holds until the next sample.

use falsum_stl::signal::Trace;
use falsum_stl::stl::Verdict::{Satisfied, Violated};
use falsum_stl::stl::{Evaluation, MonitorError, TimeDirection, Verdict};
use rand::RngExt;

use crate::random::{Grammar, RandomTrace, create_rng};
use crate::support::{Columns, create_trace, parse_formula, push_samples};

const SPARSE_LOG: Columns =
    &[("time", &[0.0, 2.0, 9.0, 20.0]), ("hot", &[0.0, 1.0, 0.0, 0.0]), ("fan", &[0.0; 4])];
const FAN_REQUIREMENT: &str = "always ((historically[0,3] (hot > 0.5)) -> (fan > 0.5))";

/// Asserts the result of both the offline and the online monitor.
#[track_caller]
fn assert_result(text: &str, columns: Columns, verdict: Verdict, robustness: f64) {
    let trace = create_trace(columns);
    let formula = parse_formula(text, &trace);
    let evaluation = formula.judge(&trace).unwrap();
    assert_eq!((evaluation.verdict, evaluation.robustness()), (verdict, robustness));
    assert_eq!(push_samples(&formula, &trace).monitor.finish().unwrap().judgement, Ok(evaluation));
}

/// A copy of `trace` with rows inserted at random times, each with the values in force.
fn repeat_held_rows(trace: &Trace, rng: &mut impl RngExt) -> Trace {
    let mut time = Vec::new();
    let mut sample_indices = Vec::new();
    for (sample_index, &start) in trace.time().iter().enumerate() {
        let duration = trace.time().get(sample_index + 1).map_or(0.0, |end| end - start);
        let fractions = [0.0, 0.137, 0.5, 0.75].into_iter();
        for fraction in
            fractions.filter(|&fraction| fraction == 0.0 || duration > 0.0 && rng.random_bool(0.6))
        {
            time.push(start + fraction * duration);
            sample_indices.push(sample_index);
        }
    }
    let resample = |values: &[f64]| sample_indices.iter().map(|&index| values[index]).collect();
    Trace::new(time, trace.columns().iter().map(|(name, values)| (name, resample(values)))).unwrap()
}

#[test]
fn violation_between_samples_is_found() {
    assert_result(FAN_REQUIREMENT, SPARSE_LOG, Violated, -0.5);
}

#[test]
fn satisfaction_between_samples_is_found() {
    assert_result("eventually (historically[0,3] (hot > 0.5))", SPARSE_LOG, Satisfied, 0.5);
}

#[test]
fn violation_on_an_open_interval_is_found() {
    // The obligation holds up to t = 4 and the request ends at t = 9, so it fails only strictly between them.
    let columns: Columns = &[("time", &[0.0, 9.0, 40.0]), ("done", &[0.0, 1.0, 1.0])];
    assert_result(
        "always[0,10] ((done < 0.5) -> ((done < 0.5) until[5,20] (done > 0.5)))",
        columns,
        Violated,
        -0.5,
    );
}

#[test]
fn time_shift_is_evaluated_between_samples() {
    let columns: Columns = &[("time", &[0.0, 5.0, 7.0, 20.0]), ("x", &[0.0, 9.0, 0.0, 0.0])];
    assert_result("always[0,10] (x[t-3] < 5)", columns, Violated, -4.0);
}

#[test]
fn rising_edge_triggers_only_at_its_sample() {
    let columns: Columns =
        &[("time", &[0.0, 2.0, 3.0, 30.0]), ("on", &[0.0, 1.0, 1.0, 1.0]), ("ack", &[0.0, 1.0, 0.0, 0.0])];
    assert_result("always[0,20] (rise(on > 0.5) -> always[0,0.5] (ack > 0.5))", columns, Satisfied, 0.5);
}

#[test]
fn conjunct_with_an_edge_does_not_hide_a_violation_between_samples() {
    let text = "always (((historically[0,3] (hot > 0.5)) -> (fan > 0.5)) and (rise(hot > 0.5) -> (fan < 5)))";
    assert_result(text, SPARSE_LOG, Violated, -0.5);
}

#[test]
fn explanation_and_trigger_use_times_between_samples() {
    let trace = create_trace(SPARSE_LOG);
    let formula = parse_formula(FAN_REQUIREMENT, &trace);
    let explanation = formula.explain(&trace).unwrap();
    let fact = explanation.find_main_fact().unwrap();
    assert_eq!(
        (formula.predicates()[fact.predicate].text.as_str(), fact.time, fact.sample_index),
        ("fan > 0.5", 5.0, 1)
    );
    assert_eq!(formula.has_trigger_held(0, &trace), Ok(true));
}

#[test]
fn repeated_held_rows_change_no_result() {
    let is_close = |first: f64, second: f64| first == second || (first - second).abs() < 1e-6;
    let has_same_bounds = |first: Evaluation, second: Evaluation| {
        is_close(first.lower, second.lower) && is_close(first.upper, second.upper)
    };
    for case in 0..3000 {
        let rng = &mut create_rng(20, case);
        let tree = Grammar { has_sample_operators: false, ..Grammar::FULL }.generate_tree(4, rng);
        let samples = RandomTrace::new(15, rng);
        let original = samples.to_trace();
        let repeated = repeat_held_rows(&original, rng);
        let is_truncated = rng.random_bool(0.3);
        let is_aligned = tree.is_aligned_with(&samples.ticks);
        let may_be_aligned = repeated.time().len() == 2 * samples.ticks.len() - 1;
        // An aligned trace is evaluated in discrete time, which differs for open ends and at the trace's end.
        if (is_aligned || may_be_aligned) && !(is_truncated && tree.is_right_continuous()) {
            continue;
        }
        let formula = tree.to_formula();
        let traces = [original, repeated].map(|trace| trace.with_truncation(is_truncated));
        let [expected, actual] = traces.each_ref().map(|trace| formula.judge(trace).unwrap());
        assert_eq!(actual, expected, "{case}: {tree} on {samples:?}");
        if !is_aligned && !may_be_aligned {
            let direction =
                [TimeDirection::Left, TimeDirection::Right, TimeDirection::Both][case as usize % 3];
            let [expected, actual] = traces
                .each_ref()
                .map(|trace| formula.evaluate_time_robustness(trace, direction, 0..1).unwrap()[0]);
            assert!(
                has_same_bounds(actual, expected),
                "{case}: {tree} on {samples:?}: {actual:?}, {expected:?}"
            );
        }
    }
}

#[test]
fn unix_timestamps_give_the_same_result() {
    for case in 0..1000 {
        let rng = &mut create_rng(21, case);
        let tree = Grammar::FULL.generate_tree(4, rng);
        let mut samples = RandomTrace::new(20, rng);
        let formula = tree.to_formula();
        let expected = formula.evaluate_signal(&samples.to_trace());
        samples.ticks.iter_mut().for_each(|tick| *tick += 17_000_000_000);
        assert_eq!(formula.evaluate_signal(&samples.to_trace()), expected, "{case}: {tree}");
    }
}

#[test]
fn exponentially_many_breakpoints_are_refused() {
    let time: Vec<f64> = (0..2000).map(|index| f64::from(index).powf(1.1)).collect();
    let trace = create_trace(&[("time", &time), ("x", &time)]);
    let windows: String = (2..40).map(|index| format!("always[0,{}] ", f64::from(index).sqrt())).collect();
    let error = parse_formula(&format!("{windows} (x > 0)"), &trace).judge(&trace).unwrap_err();
    assert_eq!(error, MonitorError::TooManyInstants { limit: 60_000_000 });
}
