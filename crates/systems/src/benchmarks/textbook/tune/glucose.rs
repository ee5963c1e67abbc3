//! Bergman's minimal model of blood glucose, with an insulin pump that acts on a delayed sensor and suspends
//! itself when the reading is low. Time is in minutes and glucose in mg/dl.

use crate::benchmarks::builtin::{Builtin, Parameter};
use crate::benchmarks::model_inputs::ModelInputs;
use crate::benchmarks::textbook::blocks::{Delay, PiController, update_relay};
use crate::numerics::step_rk4;

pub const MODEL: Builtin = Builtin {
    name: "glucose",
    inputs: &["meal", "exercise"],
    parameters: &[Parameter::optional("sensitivity", 1.0), Parameter::optional("sensor_delay", 15.0)],
    outputs: &["glucose", "insulin", "suspended"],
    step: 2.0,
    compute_outputs,
};

fn compute_outputs(inputs: &ModelInputs) -> Vec<Vec<f64>> {
    let [sensitivity, sensor_delay] = inputs.parameters();
    // The pump's rate is relative to the basal one.
    let mut pump = PiController { gain: 0.03, integral_gain: 1e-4, limits: (0.0, 5.0), integral: 1.0 };
    let mut sensor = Delay::default();
    let mut suspended = false;
    let mut state = [110.0, 0.0, 1.0, 1.0, 0.0];
    inputs.record_outputs(|k| {
        let [meal, exercise] = inputs.get_sample(k);
        let [glucose, _, _, insulin, _] = state;
        let reading = sensor.push_and_read(glucose, sensor_delay / MODEL.step);
        suspended = update_relay(suspended, reading, 80.0, 95.0);
        let dose = if suspended { 0.0 } else { pump.update(reading - 110.0, MODEL.step) };
        state = step_rk4(state, MODEL.step, |[glucose, action, depot, insulin, gut]| {
            [
                0.008 * (110.0 - glucose) - (action + 0.004 * exercise) * glucose + gut,
                0.03 * (0.005 * sensitivity * (insulin - 1.0) - action),
                (dose - depot) / 35.0,
                (depot - insulin) / 20.0,
                (meal - gut) / 25.0,
            ]
        });
        [glucose, insulin, suspended.into()]
    })
}
