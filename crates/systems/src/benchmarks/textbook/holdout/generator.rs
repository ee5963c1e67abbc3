//! A generator on an infinite bus, by the swing equation with flux decay and a voltage regulator.
//!
//! A fault opens a line. It is reclosed twice onto the fault, after the two dead times, and then for good.

use std::f64::consts::PI;

use crate::benchmarks::builtin::{Builtin, Parameter};
use crate::benchmarks::model_inputs::ModelInputs;
use crate::numerics::step_rk4;

pub const MODEL: Builtin = Builtin {
    name: "generator",
    inputs: &[],
    parameters: &[
        Parameter::optional("first_pause", 0.5),
        Parameter::optional("second_pause", 0.8),
        Parameter::optional("fault", 0.06),
        Parameter::optional("power", 0.8),
        Parameter::optional("inertia", 4.0),
    ],
    outputs: &["angle", "slip", "line"],
    step: 0.005,
    compute_outputs,
};

fn compute_outputs(inputs: &ModelInputs) -> Vec<Vec<f64>> {
    let [first_pause, second_pause, fault, power, inertia] = inputs.parameters();
    let second = 0.1 + fault + first_pause;
    let starts = [0.1, second, second + fault + second_pause];
    let restored = starts[2] + fault + 0.6;
    let mut state = [(power / 2.0).clamp(-1.0, 1.0).asin(), 0.0, 1.0];
    inputs.record_outputs(|k| {
        let now = k as f64 * MODEL.step;
        // The fraction of this step that lies in an interval, so that events need not fall on samples.
        let overlap_fraction =
            |from: f64, to: f64| (to.min(now + MODEL.step) - from.max(now)).max(0.0) / MODEL.step;
        let faulted: f64 = starts.iter().map(|&start| overlap_fraction(start, start + fault)).sum();
        let open = overlap_fraction(starts[0], restored);
        let coupling = 2.0 - 0.35 * open - 1.2 * faulted;
        let outputs = [state[0], state[1], (open < 0.5).into()];
        state = step_rk4(state, MODEL.step, |[angle, slip, flux]| {
            let (sin, cos) = angle.sin_cos();
            let field = (1.0 + 6.0 * (1.0 - flux * (0.72 + 0.3 * cos) + 0.4 * faulted)).clamp(0.0, 3.0);
            [slip, (power - coupling * flux * sin - 0.012 * slip) * 50.0 * PI / inertia, (field - flux) / 6.0]
        });
        outputs
    })
}
