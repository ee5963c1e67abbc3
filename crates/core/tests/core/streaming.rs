//! Traces that a system delivers in chunks.

use std::cell::Cell;

use falsum_core::signal::{Stimulus, Trace};
use falsum_core::system::Parts;

#[test]
fn early_stop_checks_cost_a_constant_factor_per_sample() {
    let time: Vec<f64> = (0..50_000).map(f64::from).collect();
    let stimulus = Stimulus { time, inputs: Default::default(), parameters: Default::default() };
    let checked_count = Cell::new(0);
    let should_stop = |trace: &Trace| {
        checked_count.set(checked_count.get() + trace.time().len());
        trace.time().len() >= 40_000
    };
    let mut chunks = Parts::new(&stimulus, &should_stop);
    while !chunks.should_stop() {
        let timestamps = chunks.get_next_timestamps(1).unwrap();
        chunks.add_part(Trace::new(timestamps.into(), [("y", vec![0.0])]).unwrap()).unwrap();
    }
    let sample_count = chunks.finish().unwrap().time().len();
    assert!((40_000..40_700).contains(&sample_count), "{sample_count} samples");
    assert!(checked_count.get() < 66 * sample_count, "{} samples were checked", checked_count.get());
}
