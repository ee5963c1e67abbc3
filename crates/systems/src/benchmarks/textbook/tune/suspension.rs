//! A quarter of a car: a damper that is harder in rebound, bump stops, and a tyre that can leave the road.
//!
//! The road is the input plus a corrugation of `ripple` metres at `frequency` hertz.

use std::f64::consts::TAU;

use crate::benchmarks::builtin::{Builtin, Parameter};
use crate::benchmarks::model_inputs::ModelInputs;
use crate::benchmarks::textbook::blocks::apply_dead_zone;
use crate::numerics::step_rk4;

pub const MODEL: Builtin = Builtin {
    name: "suspension",
    inputs: &["road"],
    parameters: &[
        Parameter::optional("payload", 50.0),
        Parameter::optional("ripple", 0.0),
        Parameter::optional("frequency", 1.0),
    ],
    outputs: &["travel", "acceleration", "grip"],
    step: 0.005,
    compute_outputs,
};

const WHEEL_MASS: f64 = 40.0;

fn compute_outputs(inputs: &ModelInputs) -> Vec<Vec<f64>> {
    let [payload, ripple, frequency] = inputs.parameters();
    let body_mass = 250.0 + payload;
    let weight = 9.81 * (body_mass + WHEEL_MASS);
    let mut state = [0.0; 4];
    inputs.record_outputs(|k| {
        let [profile] = inputs.get_sample(k);
        let road = profile + ripple * (TAU * frequency * k as f64 * MODEL.step).sin();
        // The forces in the strut and the tyre, beyond those at rest.
        let forces = |[body, body_speed, wheel, wheel_speed]: [f64; 4]| {
            let travel = wheel - body;
            let rate = wheel_speed - body_speed;
            let damping = if rate > 0.0 { 600.0 } else { 1200.0 };
            let strut = 18e3 * travel + 120e3 * apply_dead_zone(travel, 0.05) + damping * rate;
            (strut, (180e3 * (road - wheel)).max(-weight))
        };
        let (strut, tyre) = forces(state);
        let outputs = [state[2] - state[0], strut / body_mass, 1.0 + tyre / weight];
        state = step_rk4(state, MODEL.step, |x| {
            let (strut, tyre) = forces(x);
            [x[1], strut / body_mass, x[3], (tyre - strut) / WHEEL_MASS]
        });
        outputs
    })
}
