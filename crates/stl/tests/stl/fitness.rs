//! The aggregates of a fitness, against sums over every tenth of a second.

use falsum_stl::stl::{Fitness, Scope};
use rand::RngExt;

use crate::random::create_rng;
use crate::support::create_trace;

fn evaluate_fitness(text: &str, time: &[f64], values: &[f64]) -> f64 {
    let fitness = Fitness::parse(text, &Scope::of_signals(["x"]), 100.0).unwrap();
    fitness.evaluate(&create_trace(&[("x", values), ("time", time)]))
}

#[test]
fn aggregates_match_reference() {
    for case in 0..500 {
        let rng = &mut create_rng(5, case);
        let ticks: Vec<usize> = (0..=40).filter(|&tick| tick % 40 == 0 || rng.random_bool(0.4)).collect();
        let values: Vec<f64> = ticks.iter().map(|_| rng.random_range(-5.0..5.0)).collect();
        let time: Vec<f64> = ticks.iter().map(|&tick| tick as f64 * 0.1).collect();
        let delay = rng.random_range(0..3) * 3;
        let get_value = |tick: usize| {
            values[ticks.iter().rposition(|&sample| sample <= tick.saturating_sub(delay)).unwrap()]
        };
        let start = rng.random_range(0..40);
        let end = start + rng.random_range(0..20);
        let last = end.min(40);
        let mean = (start..last).map(get_value).sum::<f64>() / (last - start) as f64;
        for (name, expected) in [
            ("min", (start..=last).map(get_value).fold(f64::INFINITY, f64::min)),
            ("max", (start..=last).map(get_value).fold(f64::NEG_INFINITY, f64::max)),
            ("mean", if start == last { get_value(start) } else { mean }),
        ] {
            let text = format!(
                "{name}[{},{}](x[t-{}])",
                start as f64 / 10.0,
                end as f64 / 10.0,
                delay as f64 / 10.0
            );
            assert!((evaluate_fitness(&text, &time, &values) - expected).abs() < 1e-9, "{text} on {ticks:?}");
        }
    }
}

#[test]
fn aggregates_combine_with_arithmetic() {
    let evaluate_text =
        |text| evaluate_fitness(text, &[0.0, 1.0, 2.0, 3.0, 4.0], &[1.0, 5.0, -3.0, 5.0, 9.0]);
    for (text, expected) in [
        ("x", 1.0),
        ("max(x) - min(x)", 12.0),
        ("min(max[0,1](x), 4) + max(min(x, 2))", 6.0),
        ("mean(abs(x - mean(x)))", 3.0),
        ("max(x - x[t - 1])", 8.0),
        ("centre = mean[0,2](x); centre * centre", 9.0),
        ("mean(2)", 2.0),
        ("mean[5,6](x) + min[5,6](x)", 18.0),
    ] {
        assert_eq!(evaluate_text(text), expected, "{text}");
    }
    assert!(evaluate_text("min(sqrt(x))").is_nan());
}
