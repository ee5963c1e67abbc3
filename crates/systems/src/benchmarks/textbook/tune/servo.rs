//! A position servo whose motor sticks, and drives its load through a shaft with backlash.
//!
//! Only the load's angle is an output. The controller measures the motor's.

use crate::benchmarks::builtin::Builtin;
use crate::benchmarks::model_inputs::ModelInputs;
use crate::benchmarks::textbook::blocks::{PiController, apply_dead_zone};
use crate::numerics::sign;

pub const MODEL: Builtin = Builtin {
    name: "servo",
    inputs: &["target", "load"],
    parameters: &[],
    outputs: &["angle"],
    step: 0.005,
    compute_outputs,
};

const BREAKAWAY: f64 = 0.9;
const SLIDING: f64 = 0.4;

fn compute_outputs(inputs: &ModelInputs) -> Vec<Vec<f64>> {
    let h = MODEL.step;
    let mut controller = PiController { gain: 8.0, integral_gain: 4.0, limits: (-6.0, 6.0), integral: 0.0 };
    let [mut motor, mut motor_speed, mut angle, mut speed] = [0.0; 4];
    inputs.record_outputs(|k| {
        let [target, load] = inputs.get_sample(k);
        let outputs = [angle];
        let shaft = 60.0 * apply_dead_zone(motor - angle, 0.01);
        let torque = controller.update(target - motor, h) - 1.1 * motor_speed - shaft;
        if motor_speed != 0.0 || torque.abs() > BREAKAWAY {
            let direction = sign(if motor_speed == 0.0 { torque } else { motor_speed });
            let next = motor_speed + h * (torque - SLIDING * direction) / 0.03;
            // Friction stops the motor; it cannot reverse it.
            motor_speed = if next * direction > 0.0 { next } else { 0.0 };
        }
        speed += h * (shaft - load - 0.15 * speed) / 0.03;
        motor += h * motor_speed;
        angle += h * speed;
        outputs
    })
}
