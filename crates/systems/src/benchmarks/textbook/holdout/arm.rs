//! A two-link arm whose tool follows a straight line, by damped inverse kinematics and joints of limited speed.

use crate::benchmarks::builtin::{Builtin, Parameter};
use crate::benchmarks::model_inputs::ModelInputs;
use crate::numerics::step_rk4;

pub const MODEL: Builtin = Builtin {
    name: "arm",
    inputs: &[],
    parameters: &[
        Parameter::optional("shoulder", 0.0),
        Parameter::optional("elbow", 1.5),
        Parameter::optional("goal_x", 0.5),
        Parameter::optional("goal_y", 0.5),
        Parameter::optional("duration", 3.0),
        Parameter::optional("lag", 0.1),
    ],
    outputs: &["error", "to_goal", "x", "y"],
    step: 0.01,
    compute_outputs,
};

const LINKS: [f64; 2] = [1.0, 0.8];

fn compute_outputs(inputs: &ModelInputs) -> Vec<Vec<f64>> {
    let [shoulder, elbow, goal_x, goal_y, duration, lag] = inputs.parameters();
    let mut state = [shoulder, elbow, 0.0, 0.0];
    let mut start = None;
    inputs.record_outputs(|k| {
        let upper = state[0].sin_cos();
        let fore = (state[0] + state[1]).sin_cos();
        let fore_x = LINKS[1] * fore.1;
        let fore_y = LINKS[1] * fore.0;
        let x = LINKS[0] * upper.1 + fore_x;
        let y = LINKS[0] * upper.0 + fore_y;
        let (start_x, start_y) = *start.get_or_insert((x, y));
        let s = (k as f64 * MODEL.step / duration).min(1.0);
        let progress = s * s * (3.0 - 2.0 * s);
        let progress_rate = 6.0 * s * (1.0 - s) / duration;
        let path_x = goal_x - start_x;
        let path_y = goal_y - start_y;
        let error_x = start_x + progress * path_x - x;
        let error_y = start_y + progress * path_y - y;
        let vx = progress_rate * path_x + 3.0 * error_x;
        let vy = progress_rate * path_y + 3.0 * error_y;
        // The joint speeds J' (J J' + 0.01 I)^-1 v, where J = [-y, -fore_y; x, fore_x].
        let a = y * y + fore_y * fore_y + 0.01;
        let b = -x * y - fore_x * fore_y;
        let c = x * x + fore_x * fore_x + 0.01;
        let u = (c * vx - b * vy) / (a * c - b * b);
        let w = (a * vy - b * vx) / (a * c - b * b);
        let commanded_speeds = [x * w - y * u, fore_x * w - fore_y * u].map(|speed| speed.clamp(-1.5, 1.5));
        state = step_rk4(state, MODEL.step, |[_, _, p, q]| {
            [p, q, (commanded_speeds[0] - p) / lag, (commanded_speeds[1] - q) / lag]
        });
        [error_x.hypot(error_y), (goal_x - x).hypot(goal_y - y), x, y]
    })
}
