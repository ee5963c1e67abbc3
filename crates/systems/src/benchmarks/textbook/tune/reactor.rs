//! An exothermic stirred tank, held at its unstable steady state by a PI loop on the cooling jacket.
//!
//! Time is in minutes and temperature in kelvin.

use crate::benchmarks::builtin::{Builtin, Parameter};
use crate::benchmarks::model_inputs::ModelInputs;
use crate::benchmarks::textbook::blocks::PiController;

pub const MODEL: Builtin = Builtin {
    name: "reactor",
    inputs: &["feed_concentration", "feed_temperature"],
    parameters: &[Parameter::optional("heat_transfer", 1.0)],
    outputs: &["temperature", "concentration", "coolant"],
    step: 0.01,
    compute_outputs,
};

fn compute_outputs(inputs: &ModelInputs) -> Vec<Vec<f64>> {
    let [heat_transfer] = inputs.parameters();
    let h = MODEL.step;
    let mut controller =
        PiController { gain: 6.0, integral_gain: 6.0, limits: (278.0, 330.0), integral: 300.0 };
    let [mut concentration, mut temperature, mut coolant, mut measured] = [0.5, 350.0f64, 300.0, 350.0];
    inputs.record_outputs(|k| {
        let [feed_concentration, feed_temperature] = inputs.get_sample(k);
        let outputs = [temperature, concentration, coolant];
        // The reaction takes an exact step, which stays stable in a runaway.
        let burnt = concentration * (1.0 - (-7.2e10 * (-8750.0 / temperature).exp() * h).exp());
        let cooling = 2.09 * heat_transfer * (temperature - coolant);
        coolant += h * (controller.update(350.0 - measured, h) - coolant) / 0.06;
        measured += h * (temperature - measured) / 0.03;
        temperature += h * (feed_temperature - temperature - cooling) + 209.0 * burnt;
        concentration += h * (feed_concentration - concentration) - burnt;
        outputs
    })
}
