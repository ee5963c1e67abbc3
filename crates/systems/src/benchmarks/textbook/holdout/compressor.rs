//! Greitzer's model of a compressor and its plenum, with a slow recycle valve that guards against surge.
//!
//! All quantities are dimensionless.

use crate::benchmarks::builtin::{Builtin, Parameter};
use crate::benchmarks::model_inputs::ModelInputs;
use crate::benchmarks::textbook::blocks::PiController;
use crate::numerics::step_rk4;

pub const MODEL: Builtin = Builtin {
    name: "compressor",
    inputs: &["throttle", "speed"],
    parameters: &[Parameter::optional("plenum", 0.8)],
    outputs: &["flow", "pressure", "recycle"],
    step: 0.1,
    compute_outputs,
};

fn compute_outputs(inputs: &ModelInputs) -> Vec<Vec<f64>> {
    let [plenum] = inputs.parameters();
    let mut surge_controller =
        PiController { gain: 1.5, integral_gain: 0.1, limits: (0.0, 0.4), integral: 0.0 };
    let mut state = [0.6, 0.6, 0.0];
    inputs.record_outputs(|k| {
        let [throttle, speed] = inputs.get_sample(k);
        let outputs = state;
        let opening = surge_controller.update(0.56 - state[0], MODEL.step);
        state = step_rk4(state, MODEL.step, |[flow, pressure, recycle]| {
            let x = flow / (0.25 * speed) - 1.0;
            let rise = speed * speed * (0.3 + 0.18 * (1.0 + 1.5 * x - 0.5 * x * x * x));
            let outflow = (throttle + recycle) * pressure.max(0.0).sqrt();
            [
                plenum * (rise - pressure),
                (flow - outflow) / plenum,
                ((opening - recycle) / 2.0).clamp(-0.02, 0.05),
            ]
        });
        outputs
    })
}
