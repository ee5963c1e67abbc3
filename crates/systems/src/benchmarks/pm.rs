//! A pacemaker that paces the atrium at a requested rate, without sensing.
//!
//! Ayesh et al., "Two Simulink models with requirements for a simple controller of a pacemaker device",
//! ARCH 2022.

use crate::benchmarks::builtin::Builtin;
use crate::benchmarks::model_inputs::ModelInputs;

pub const MODEL: Builtin = Builtin {
    name: "pm",
    inputs: &["lrl"],
    parameters: &[],
    outputs: &["period", "LRL", "paceCount"],
    step: 0.01,
    compute_outputs,
};

const PULSE_MS: f64 = 2.0;

fn compute_outputs(inputs: &ModelInputs) -> Vec<Vec<f64>> {
    // The controller ticks every millisecond, and spends the first on choosing its mode.
    let mut charging_since = 1.0;
    let mut pulse_count = 0.0;
    inputs.record_outputs(|k| {
        let [requested] = inputs.get_sample(k);
        let rate = requested.floor();
        let charge_ms = (60000.0 / rate - PULSE_MS).round();
        let mut tick = |millisecond: usize| {
            if millisecond as f64 - charging_since >= charge_ms {
                charging_since = millisecond as f64 + PULSE_MS;
                pulse_count += 1.0;
            }
            pulse_count
        };
        let count = tick(10 * k);
        for millisecond in 10 * k + 1..10 * (k + 1) {
            tick(millisecond);
        }
        [(60000.0 / rate).floor(), rate, count]
    })
}
