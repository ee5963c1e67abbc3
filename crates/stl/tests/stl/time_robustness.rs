//! Time robustness against closed forms and the reference implementation.

use falsum_stl::stl::{TimeDirection, Verdict};

use crate::random::{Grammar, RandomTrace, TICK_SECONDS, create_rng};
use crate::reference::{Grid, Semantics};
use crate::support::{create_trace, parse_formula};

#[test]
fn time_robustness_matches_reference() {
    const UNITS_PER_TICK: i64 = 16;
    for case in 0..1500 {
        let rng = &mut create_rng(16, case);
        let tree = Grammar::FULL.generate_tree(3, rng);
        let samples = RandomTrace::new(8, rng);
        let formula = tree.to_formula();
        let trace = samples.to_trace();
        let direction = [TimeDirection::Left, TimeDirection::Right, TimeDirection::Both][case as usize % 3];
        let actual = formula.evaluate_time_robustness(&trace, direction, 0..samples.ticks.len()).unwrap();
        let expected =
            Grid::new(&tree, &samples, UNITS_PER_TICK).evaluate_samples(&tree, Semantics::Time(direction));
        // The reference misses a supremum by up to one unit for each of the three operators.
        let error_units = if tree.is_aligned_with(&samples.ticks) { 0.0 } else { 3.0 };
        let tolerance = 1e-6 + error_units * TICK_SECONDS / UNITS_PER_TICK as f64;
        let is_close = |first: f64, second: f64| first == second || (first - second).abs() <= tolerance;
        for ((actual, expected), exact) in
            actual.iter().zip(expected).zip(formula.evaluate_signal(&trace).unwrap())
        {
            let is_equal = is_close(actual.lower, expected.lower) && is_close(actual.upper, expected.upper);
            assert!(is_equal, "{case}: {tree} {direction:?} on {samples:?}: {actual:?}, {expected:?}");
            assert_eq!(actual.verdict, exact.verdict, "{case}: {tree}");
        }
    }
}

#[test]
fn event_can_shift_by_its_time_robustness_and_no_more() {
    let create_pulse = |start: usize| {
        let values: Vec<f64> = (0..40).map(|time| f64::from((start..start + 4).contains(&time))).collect();
        create_trace(&[("on", &values)])
    };
    let formula = parse_formula("always[0,10] (on == 0)", &create_pulse(17));
    assert_eq!(
        formula.evaluate_time_robustness(&create_pulse(17), TimeDirection::Both, 0..1).unwrap()[0]
            .robustness(),
        7.0
    );
    let verdicts = [11, 10].map(|start| formula.judge(&create_pulse(start)).unwrap().verdict);
    assert_eq!(verdicts, [Verdict::Satisfied, Verdict::Violated]);
}

#[test]
fn sparse_event_log_gives_the_exact_margin() {
    let trace = create_trace(&[("time", &[0.0, 17.0, 21.0, 30.0]), ("on", &[0.0, 1.0, 0.0, 0.0])]);
    for (text, expected) in [("always[0,10] (on == 0)", 7.0), ("eventually[0,30] (on == 1)", 2.0)] {
        let evaluations =
            parse_formula(text, &trace).evaluate_time_robustness(&trace, TimeDirection::Both, 0..1).unwrap();
        assert_eq!(evaluations[0].robustness(), expected, "{text}");
    }
}
