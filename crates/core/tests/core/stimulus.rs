//! Fitting a simulator's outputs to the horizon, and adding input rows to a trace.

use falsum_core::signal::{Stimulus, TerminationPolicy, Trace, find_held_sample, generate_timestamps};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn create_stimulus(input: Vec<f64>) -> Stimulus {
    let time = generate_timestamps((input.len() - 1) as f64, 1.0);
    Stimulus { time, inputs: [("u".into(), input)].into(), parameters: [].into() }
}

fn create_outputs(time: &[f64], values: &[f64]) -> Trace {
    Trace::from_outputs(time.to_vec(), [("y", values.to_vec())]).unwrap()
}

#[test]
fn outputs_end_before_the_earliest_non_finite_value() {
    let columns = [("x", vec![1.0, 2.0, 3.0, f64::NAN]), ("y", vec![4.0, 5.0, f64::INFINITY, 7.0])];
    let trace = Trace::from_outputs(vec![0.0, 1.0, 2.0, 3.0], columns).unwrap();
    assert_eq!(trace.columns()["x"], [1.0, 2.0]);
    assert_eq!(trace.termination().unwrap().reason, "`y` is inf at t = 2");
    assert!(trace.is_truncated() && !trace.is_stopped_early());
    assert!(Trace::from_outputs(vec![0.0], [("y", vec![f64::NAN])]).is_err());
}

#[test]
fn held_trace_reverts_to_its_prefix_under_another_policy() {
    let stimulus = create_stimulus(vec![0.0; 4]);
    let prefix = create_outputs(&[0.0, 1.5], &[1.0, 2.0]);
    let held = stimulus.fit_to_horizon(prefix.clone(), TerminationPolicy::Hold);
    assert_eq!(held.time(), [0.0, 1.5, 2.0, 3.0]);
    assert_eq!(held.columns()["y"], [1.0, 2.0, 2.0, 2.0]);
    assert!(!held.is_truncated());
    assert_eq!(
        stimulus.fit_to_horizon(held, TerminationPolicy::Undecided),
        stimulus.fit_to_horizon(prefix, TerminationPolicy::Undecided)
    );
}

#[test]
fn trace_that_falsum_stopped_is_not_subject_to_the_policy() {
    let stopped = create_outputs(&[0.0, 1.0], &[1.0, 2.0]).with_truncation(true);
    for policy in [TerminationPolicy::Hold, TerminationPolicy::Violation] {
        assert_eq!(create_stimulus(vec![0.0; 4]).fit_to_horizon(stopped.clone(), policy), stopped);
    }
}

#[test]
fn added_rows_reproduce_the_input_and_keep_the_outputs() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    for _ in 0..200 {
        let stimulus = create_stimulus((0..=10).map(|_| f64::from(rng.random_range(0..3))).collect());
        let quarters = (0..=40).filter(|quarter| quarter % 40 == 0 || rng.random_bool(0.15));
        let time: Vec<f64> = quarters.map(|quarter| f64::from(quarter) / 4.0).collect();
        let trace = stimulus.clone().join_outputs(create_outputs(&time, &time)).unwrap();
        let merged = stimulus.add_input_rows(&trace);
        let get_held_value =
            |name: &str, time: f64| merged.columns()[name][find_held_sample(merged.time(), time)];
        for (&time, &expected) in stimulus.time.iter().zip(&stimulus.inputs["u"]) {
            assert_eq!(get_held_value("u", time), expected);
        }
        for &time in trace.time() {
            assert_eq!(get_held_value("y", time), time);
        }
    }
}
