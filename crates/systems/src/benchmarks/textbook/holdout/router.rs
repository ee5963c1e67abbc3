//! The fluid model of TCP flows through a router with random early detection. Losses reach the senders one
//! round trip later. The queue is in packets, and `cross` is the fraction of the link that other traffic takes.

use crate::benchmarks::builtin::{Builtin, Parameter};
use crate::benchmarks::model_inputs::ModelInputs;
use crate::benchmarks::textbook::blocks::Delay;

pub const MODEL: Builtin = Builtin {
    name: "router",
    inputs: &["flows", "cross"],
    parameters: &[Parameter::optional("latency", 0.1), Parameter::optional("averaging", 0.5)],
    outputs: &["queue", "window", "dropping"],
    step: 0.02,
    compute_outputs,
};

/// Packets a second.
const CAPACITY: f64 = 2000.0;
const BUFFER: f64 = 600.0;

fn compute_outputs(inputs: &ModelInputs) -> Vec<Vec<f64>> {
    let [latency, averaging] = inputs.parameters();
    let h = MODEL.step;
    let [mut window, mut queue, mut average] = [6.0, 100.0, 100.0f64];
    let mut loss_delay = Delay::default();
    inputs.record_outputs(|k| {
        let [flows, cross] = inputs.get_sample(k);
        let loss = 0.12 * ((average - 60.0) / 300.0).clamp(0.0, 1.0) + 0.2 * f64::from(queue >= BUFFER);
        let outputs = [queue, window, (loss > 0.0).into()];
        let round_trip = latency + queue / CAPACITY;
        let rate = window / round_trip;
        let losses = loss_delay.push_and_read(rate * loss, round_trip / h);
        window = (window + h * (1.0 / round_trip - 0.5 * window * losses)).max(1.0);
        average += h * (queue - average) / averaging;
        queue = (queue + h * (flows * rate - CAPACITY * (1.0 - cross))).clamp(0.0, BUFFER);
        outputs
    })
}
