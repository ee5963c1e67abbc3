//! A wheeled robot that follows a potential field to a goal, past two posts and a walker who crosses its path.

use crate::benchmarks::builtin::{Builtin, Parameter};
use crate::benchmarks::model_inputs::ModelInputs;
use crate::numerics::{step_rk4, wrap_angle};

pub const MODEL: Builtin = Builtin {
    name: "rover",
    inputs: &[],
    parameters: &[
        Parameter::optional("offset", 0.0),
        Parameter::optional("heading", 0.0),
        Parameter::optional("post", 0.5),
        Parameter::optional("crossing", 6.0),
        Parameter::optional("walker_speed", 0.6),
        Parameter::optional("walker_start", -3.0),
    ],
    outputs: &["to_goal", "clearance", "x", "y"],
    step: 0.04,
    compute_outputs,
};

const GOAL: [f64; 2] = [12.0, 0.0];

fn compute_outputs(inputs: &ModelInputs) -> Vec<Vec<f64>> {
    let [offset, heading, post, crossing, walker_speed, walker_start] = inputs.parameters();
    let mut state = [0.0, offset, heading, 0.0];
    inputs.record_outputs(|k| {
        let [x, y, heading, _] = state;
        let towards = |[px, py]: [f64; 2]| {
            let distance = ((px - x).powi(2) + (py - y).powi(2)).sqrt().max(1e-6);
            (distance, [(px - x) / distance, (py - y) / distance])
        };
        let (to_goal, mut field) = towards(GOAL);
        let walker = [crossing, walker_start + walker_speed * k as f64 * MODEL.step];
        let mut clearance = f64::INFINITY;
        for (distance, direction) in [[4.0, post], [8.5, -0.9], walker].map(towards) {
            let repulsion = 2.0 * (1.0 / distance - 1.0 / 2.0).max(0.0);
            field = [field[0] - repulsion * direction[0], field[1] - repulsion * direction[1]];
            clearance = clearance.min(distance);
        }
        let error = wrap_angle(field[1].atan2(field[0]) - heading);
        let turn = (2.5 * error).clamp(-1.2, 1.2);
        let commanded_speed = to_goal.min(1.0) * error.cos().max(0.1);
        state = step_rk4(state, MODEL.step, |[_, _, heading, speed]| {
            [speed * heading.cos(), speed * heading.sin(), turn, 2.0 * (commanded_speed - speed)]
        });
        [to_goal, clearance, x, y]
    })
}
