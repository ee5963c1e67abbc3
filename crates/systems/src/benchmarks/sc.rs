//! A steam condenser whose cooling water is set by a recurrent neural controller.
//!
//! Yaghoubi and Fainekos, "Gray-box adversarial testing for control systems with machine learning
//! components", HSCC 2019.

use std::array;

use crate::benchmarks::builtin::Builtin;
use crate::benchmarks::model_inputs::ModelInputs;
use crate::numerics::{Axis, dot, step_rk4, tanh};

pub const MODEL: Builtin = Builtin {
    name: "sc",
    inputs: &["Fs"],
    parameters: &[],
    outputs: &["T", "Fcw", "Q", "pressure"],
    step: 0.01,
    compute_outputs,
};

const NOMINAL_FLOW: f64 = 107.8880952381;
const INLET_TEMPERATURE: f64 = 60.0;

fn compute_outputs(inputs: &ModelInputs) -> Vec<Vec<f64>> {
    let mut pressures = Axis::new(&PRESSURES);
    let mut state = [90.0, 80.0, NOMINAL_FLOW, 90.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];
    inputs.record_outputs(|k| {
        let [steam] = inputs.get_sample(k);
        let set_point = if k < 200 { 90.0 } else { 87.0 };
        let mut outputs = None;
        state = step_rk4(state, MODEL.step, |[pressure, outlet, flow, measured, memory @ ..]| {
            let point = pressures.locate(pressure);
            let condensation = point.interpolate(&CONDENSATION);
            let latent_heat = point.interpolate(&LATENT_HEAT);
            let warming = outlet - INLET_TEMPERATURE;
            let mean_gap = warming / ((condensation - INLET_TEMPERATURE) / (condensation - outlet)).ln();
            let heat = mean_gap / (0.0872924756541668 * flow.powf(-0.8) + 0.00073786772008033);
            // The first stage lies at the sample.
            outputs.get_or_insert([outlet, flow, heat, measured]);
            let (command, neurons) = compute_control(measured - set_point, memory);
            let lag = |j: usize, source: f64| source - 10.0 * memory[j];
            [
                0.461526 / 3.0 * condensation * (steam - heat / latent_heat),
                (heat / 4.2 - flow * warming) / 500.0,
                command - flow,
                2.0 * (pressure - measured),
                lag(0, neurons[0]),
                lag(1, neurons[1]),
                lag(2, neurons[2]),
                lag(3, memory[0]),
                lag(4, memory[1]),
                lag(5, memory[2]),
            ]
        });
        outputs.expect("a step has stages")
    })
}

/// The water flow that the network commands, and its hidden neurons.
fn compute_control(error: f64, memory: [f64; 6]) -> (f64, [f64; 3]) {
    const ERRORS: (f64, f64) = (-3.7742393716738434, 5.7997431225043385);
    const TRIMS: (f64, f64) = (-30.855068745036114, 66.87926496596293);
    let scaled = (error - ERRORS.0) * (2.0 / (ERRORS.1 - ERRORS.0)) - 1.0;
    let neurons =
        array::from_fn(|j| tanh(ERROR_WEIGHTS[j] * scaled + dot(MEMORY_WEIGHTS[j], memory) + BIASES[j]));
    let output = dot(OUTPUT_WEIGHTS, neurons) - 0.3322786668413711;
    ((NOMINAL_FLOW + (output + 1.0) * ((TRIMS.1 - TRIMS.0) / 2.0) + TRIMS.0).clamp(0.0, 200.0), neurons)
}

const ERROR_WEIGHTS: [f64; 3] = [-0.36932254958803395, 0.37111199431650393, -0.5273628058411883];
const BIASES: [f64; 3] = [0.401290502963486, -0.12475735064274925, -1.3584541012442735];
const OUTPUT_WEIGHTS: [f64; 3] = [-0.22749313555095124, 2.0804967759906643, -0.5664480988620816];
#[rustfmt::skip]
const MEMORY_WEIGHTS: [[f64; 6]; 3] = [
    [0.44769854454577174, 1.1961840315574388, 1.1412233787458486,
     0.7200162301978621, -0.37547125154051064, -0.6154676090487433],
    [-0.1666873035945436, -0.016432941671533533, -0.22132796342367161,
     -0.03720622409555299, 0.059874671921603305, 0.08020259272911583],
    [0.24187644262601646, -0.6696328523822819, -1.0984401489322673,
     0.029109804692608397, 1.3722216833345802, 0.6616690666952404],
];

// Saturated steam, by pressure.
const PRESSURES: [f64; 7] = [50.0, 60.0, 70.0, 80.0, 90.0, 100.0, 110.0];
const CONDENSATION: [f64; 7] = [81.3167, 85.9258, 89.9315, 93.4854, 96.687, 99.6059, 102.2923];
const LATENT_HEAT: [f64; 7] = [2305.42, 2293.64, 2283.3, 2274.05, 2265.65, 2257.92, 2250.76];
