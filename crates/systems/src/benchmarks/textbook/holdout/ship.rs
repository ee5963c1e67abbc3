//! A ship that rolls in gusts, with fins of limited rate and angle.
//!
//! Head seas vary its righting moment by the fraction `swell`, at `encounter` radians a second.

use crate::benchmarks::builtin::{Builtin, Parameter};
use crate::benchmarks::model_inputs::ModelInputs;
use crate::numerics::step_rk4;

pub const MODEL: Builtin = Builtin {
    name: "ship",
    inputs: &["wind"],
    parameters: &[
        Parameter::optional("stiffness", 0.36),
        Parameter::optional("swell", 0.0),
        Parameter::optional("encounter", 1.0),
    ],
    outputs: &["roll", "rate", "fin"],
    step: 0.2,
    compute_outputs,
};

fn compute_outputs(inputs: &ModelInputs) -> Vec<Vec<f64>> {
    let [stiffness, swell, encounter] = inputs.parameters();
    let mut state = [0.0; 3];
    inputs.record_outputs(|k| {
        let [wind] = inputs.get_sample(k);
        let outputs = state;
        let righting = stiffness * (1.0 + swell * (encounter * k as f64 * MODEL.step).cos());
        state = step_rk4(state, MODEL.step, |[roll, rate, fin]| {
            let damping = (0.02 + 0.25 * rate.abs()) * rate;
            let commanded_fin = (-4.0 * rate).clamp(-0.35, 0.35);
            [
                rate,
                wind + 0.02 * fin - damping - righting * (2.0 * roll).sin() / 2.0,
                (2.0 * (commanded_fin - fin)).clamp(-0.15, 0.15),
            ]
        });
        outputs
    })
}
