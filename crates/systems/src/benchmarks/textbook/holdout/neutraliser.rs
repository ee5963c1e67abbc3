//! A tank in which a PI loop doses base into a buffered acid stream, through a delay.
//!
//! The titration curve makes the loop's gain vary widely with the pH. Time is in minutes.

use crate::benchmarks::builtin::Builtin;
use crate::benchmarks::model_inputs::ModelInputs;
use crate::benchmarks::textbook::blocks::{Delay, PiController};
use crate::numerics::tanh;

pub const MODEL: Builtin = Builtin {
    name: "neutraliser",
    inputs: &["target", "acid"],
    parameters: &[],
    outputs: &["ph"],
    step: 0.05,
    compute_outputs,
};

fn compute_outputs(inputs: &ModelInputs) -> Vec<Vec<f64>> {
    let h = MODEL.step;
    let mut controller = PiController { gain: 0.22, integral_gain: 0.2, limits: (0.0, 3.0), integral: 1.0 };
    let mut pipe = Delay::default();
    let mut excess = 0.0;
    let mut probe = 7.0;
    inputs.record_outputs(|k| {
        let [target, acid] = inputs.get_sample(k);
        // Two equivalence points, with the buffer between them.
        let ph = 7.0 + 2.0 * excess + 1.1 * tanh(9.0 * (excess + 0.2)) + 1.1 * tanh(14.0 * (excess - 0.3));
        let base = pipe.push_and_read(controller.update(target - probe, h), 0.3 / h);
        probe += h * (ph - probe) / 0.15;
        excess += h * (base - acid - excess) / 1.2;
        [ph]
    })
}
