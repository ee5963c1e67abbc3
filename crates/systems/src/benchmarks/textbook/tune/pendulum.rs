//! A pendulum on a cart: energy control swings it up, and state feedback catches it near the top.
//!
//! The angle is measured from upright. The controller assumes a length of 0.5 m.

use crate::benchmarks::builtin::{Builtin, Parameter};
use crate::benchmarks::model_inputs::ModelInputs;
use crate::benchmarks::textbook::blocks::update_relay;
use crate::numerics::{step_rk4, wrap_angle};

pub const MODEL: Builtin = Builtin {
    name: "pendulum",
    inputs: &[],
    parameters: &[
        Parameter::optional("angle", 2.0),
        Parameter::optional("spin", 0.0),
        Parameter::optional("length", 0.5),
        Parameter::optional("friction", 0.05),
        Parameter::optional("start", 0.0),
    ],
    outputs: &["height", "cart", "balancing"],
    step: 0.01,
    compute_outputs,
};

const GRAVITY: f64 = 9.81;

fn compute_outputs(inputs: &ModelInputs) -> Vec<Vec<f64>> {
    let [angle, spin, length, friction, start] = inputs.parameters();
    let mut state = [angle, spin, start, 0.0];
    let mut balancing = false;
    inputs.record_outputs(|_| {
        let [angle, spin, cart, speed] = state;
        let tilt = wrap_angle(angle);
        let height = angle.cos();
        balancing = update_relay(balancing, tilt.abs(), 0.3, 0.7);
        let push = if balancing {
            (32.0 * tilt + 7.2 * spin + 1.8 * cart + 3.4 * speed).clamp(-8.0, 8.0)
        } else {
            let energy_error = 0.25 * spin * spin / GRAVITY + height - 1.05;
            (2.0 * energy_error * spin * height).clamp(-4.0, 4.0) - 1.0 * cart - 1.2 * speed
        };
        state = step_rk4(state, MODEL.step, |[angle, spin, _, speed]| {
            let (sin, cos) = angle.sin_cos();
            [spin, (GRAVITY * sin - push * cos) / length - friction * spin, speed, push]
        });
        [height, cart, balancing.into()]
    })
}
