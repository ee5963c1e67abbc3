//! A water works of seven tanks: three basins joined by pipes, and float-switched pumps that fill four towers.
//!
//! Levels are in metres and time is in minutes. Flow through a pipe follows Torricelli's law.

use crate::benchmarks::builtin::Builtin;
use crate::benchmarks::model_inputs::ModelInputs;
use crate::benchmarks::textbook::blocks::update_relay;

pub const MODEL: Builtin = Builtin {
    name: "tanks",
    inputs: &["supply", "demand"],
    parameters: &[],
    outputs: &["tank1", "tank2", "tank3", "tank4", "tank5", "tank6", "tank7", "pump1", "pump2", "pump3"],
    step: 0.2,
    compute_outputs,
};

const AREAS: [f64; 7] = [5.0, 3.0, 3.0, 1.5, 2.0, 1.5, 2.5];
/// From, to and conductance.
const PIPES: [(usize, usize, f64); 4] = [(0, 1, 0.8), (1, 2, 0.6), (3, 6, 0.06), (5, 6, 0.1)];
/// From, to and flow.
const PUMPS: [(usize, usize, f64); 3] = [(1, 3, 0.35), (2, 4, 0.3), (2, 5, 0.4)];
/// The taps' conductance at full demand.
const TAPS: [f64; 7] = [0.0, 0.0, 0.0, 0.12, 0.16, 0.08, 0.14];

fn compute_outputs(inputs: &ModelInputs) -> Vec<Vec<f64>> {
    let mut levels = [2.2f64, 2.0, 1.8, 2.0, 1.7, 2.3, 1.6];
    let mut running = [false; 3];
    let root = |head: f64| head / (head.abs() + 0.01).sqrt();
    inputs.record_outputs(|k| {
        let [supply, demand] = inputs.get_sample(k);
        let outputs: [f64; 10] =
            std::array::from_fn(|i| if i < 7 { levels[i] } else { running[i - 7].into() });
        let mut net_inflows: [f64; 7] = std::array::from_fn(|i| -demand * TAPS[i] * root(levels[i]));
        // The first basin spills over a weir.
        net_inflows[0] += supply - 0.8 * (levels[0] - 2.5).max(0.0);
        let mut transfer = |from: usize, to: usize, flow: f64| {
            net_inflows[from] -= flow;
            net_inflows[to] += flow;
        };
        for (from, to, conductance) in PIPES {
            transfer(from, to, conductance * root(levels[from] - levels[to]));
        }
        for (on, (from, to, flow)) in running.iter_mut().zip(PUMPS) {
            // A pump trips when it runs dry, and waits for the next call.
            *on = update_relay(*on, levels[to], 1.5, 2.5) && levels[from] > if *on { 0.4 } else { 0.9 };
            transfer(from, to, flow * f64::from(*on));
        }
        levels = std::array::from_fn(|i| levels[i] + MODEL.step * net_inflows[i] / AREAS[i]);
        outputs
    })
}
