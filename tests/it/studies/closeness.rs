//! The nearest samples between two traces, against a scan of all pairs.

use falsum::analysis::find_nearest_samples;
use falsum::signal::Trace;
use falsum::strategy::{Rng, create_round_rng};
use indexmap::IndexMap;
use rand::RngExt;
use rand::seq::IndexedRandom;

#[derive(Clone, Copy)]
enum SignalKind {
    Noise,
    RandomWalk,
    Discrete,
}

fn generate_signal(sample_count: usize, rng: &mut Rng) -> Vec<f64> {
    let kind = *[SignalKind::Noise, SignalKind::RandomWalk, SignalKind::Discrete].choose(rng).unwrap();
    let values = (0..sample_count).scan(0.0, |value: &mut f64, _| {
        *value = match kind {
            SignalKind::Noise => rng.random(),
            SignalKind::RandomWalk => *value + rng.random_range(-0.1..0.1),
            SignalKind::Discrete => f64::from(rng.random_range(0..3)),
        };
        Some(*value)
    });
    values.collect()
}

/// A trace of the signals that `scales` names. Its timestamps are multiples of 1/8, some of them repeated.
fn generate_trace(scales: &IndexMap<String, f64>, rng: &mut Rng) -> Trace {
    let sample_count = rng.random_range(1..300);
    let max_stride = rng.random_range(1..6);
    let mut time = vec![0.0];
    for index in 1..sample_count {
        time.push(time[index - 1] + f64::from(rng.random_range(0..=max_stride)) / 8.0);
    }
    Trace::new(time, scales.keys().map(|name| (name.clone(), generate_signal(sample_count, rng)))).unwrap()
}

#[test]
fn nearest_sample_has_the_minimum_distance_in_its_window() {
    for seed in 0..300 {
        let rng = &mut create_round_rng(seed, 0);
        let scales: IndexMap<String, f64> = (0..rng.random_range(1..4))
            .map(|index| (format!("y{index}"), rng.random_range(0.1..3.0)))
            .collect();
        let source = generate_trace(&scales, rng);
        let target = generate_trace(&scales, rng);
        let tau = *[0.0, 0.2, 1.0, 7.5, 1e9].choose(rng).unwrap();
        for (source_index, neighbour) in
            find_nearest_samples(&source, &target, &scales, tau).into_iter().enumerate()
        {
            let compute_distance = |target_index: usize| {
                let distances = scales.iter().map(|(name, scale)| {
                    (source.columns()[name][source_index] - target.columns()[name][target_index]).abs()
                        / scale
                });
                distances.fold(0.0, f64::max)
            };
            let time = source.time()[source_index];
            let window = (0..target.time().len()).filter(|&index| (time - target.time()[index]).abs() <= tau);
            let held_index = target.time().iter().rposition(|&timestamp| timestamp <= time).unwrap();
            let expected = window.map(compute_distance).fold(compute_distance(held_index), f64::min);
            assert_eq!(neighbour.distance, expected, "seed {seed}, sample {source_index}");
            assert_eq!(
                compute_distance(neighbour.sample_index),
                expected,
                "seed {seed}, sample {source_index}"
            );
        }
    }
}

#[test]
fn delay_of_tau_has_distance_zero_despite_rounding() {
    let time: Vec<f64> = (0..100).map(|index| f64::from(index) * 0.1).collect();
    let create_pulse = |pulse_index| {
        Trace::new(time.clone(), [("y", (0..100).map(|index| f64::from(index == pulse_index)).collect())])
            .unwrap()
    };
    let scales = IndexMap::from([("y".into(), 1.0)]);
    for pulse_index in 5..90 {
        let compute_max_distance = |tau| {
            let neighbours = find_nearest_samples(
                &create_pulse(pulse_index),
                &create_pulse(pulse_index + 3),
                &scales,
                tau,
            );
            neighbours.iter().map(|neighbour| neighbour.distance).fold(0.0, f64::max)
        };
        assert_eq!(compute_max_distance(0.3), 0.0);
        assert_eq!(compute_max_distance(0.29), 1.0);
    }
}
