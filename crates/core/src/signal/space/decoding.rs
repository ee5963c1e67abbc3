//! From decisions to the stimulus that they stand for.

use std::hash::{DefaultHasher, Hasher};

use falsum_stl::signal::find_held_sample;

use super::layout::Space;
use crate::signal::input::{Interpolation, sample_piecewise_constant};
use crate::signal::stimulus::Stimulus;

impl Space {
    /// The stimulus of the `decisions`, on the simulator's timestamps.
    pub fn create_stimulus(&self, decisions: &[f64]) -> Stimulus {
        self.create_stimulus_at(decisions, &self.time)
    }

    /// The stimulus of the `decisions`, on any increasing `timestamps`.
    pub fn create_stimulus_at(&self, decisions: &[f64], timestamps: &[f64]) -> Stimulus {
        let inputs = self.inputs.keys().cloned().zip(self.decode_inputs(decisions, timestamps)).collect();
        let parameters = self.parameters.keys().cloned().zip(self.decode_parameters(decisions)).collect();
        Stimulus { time: timestamps.to_vec(), inputs, parameters }
    }

    /// The values of each input at the increasing `timestamps`.
    pub fn decode_inputs(&self, decisions: &[f64], timestamps: &[f64]) -> impl Iterator<Item = Vec<f64>> {
        let input_blocks = self.iter_decision_blocks().enumerate().take(self.inputs.len());
        input_blocks.map(|(input_index, block)| {
            self.decode_input(input_index, &decisions[block], decisions, timestamps)
        })
    }

    /// The value of each parameter.
    pub fn decode_parameters(&self, decisions: &[f64]) -> impl Iterator<Item = f64> {
        let parameter_blocks = self.iter_decision_blocks().enumerate().skip(self.inputs.len());
        parameter_blocks.map(|(signal_index, block)| {
            self.get_domain(signal_index).decode_decision(decisions[block.start])
        })
    }

    /// A hash that is equal for two feasible points if the simulator receives the same stimulus from both.
    pub fn hash_stimulus(&self, decisions: &[f64]) -> u64 {
        let mut hasher = DefaultHasher::new();
        // Adding zero turns -0 into 0.
        let mut hash_value = |value: f64| hasher.write_u64((value + 0.0).to_bits());
        let switch_offset = decisions.len() - self.iter_switch_names().count();
        for (signal_index, block) in
            self.iter_decision_blocks().enumerate().take_while(|(_, block)| block.start < switch_offset)
        {
            let values = &decisions[block];
            let Some(switch_times) = self.decode_switch_times(signal_index, decisions) else {
                values.iter().copied().for_each(&mut hash_value);
                continue;
            };
            hash_value(values[0]);
            for (time, &[previous, next]) in switch_times.zip(values.array_windows()) {
                // The time of a switch between equal values has no effect.
                if previous != next {
                    hash_value(time);
                    hash_value(next);
                }
            }
            hash_value(f64::INFINITY);
        }
        hasher.finish()
    }

    /// The start times of an input's segments after the first, if they are searched.
    pub(super) fn decode_switch_times(
        &self,
        input_index: usize,
        decisions: &[f64],
    ) -> Option<impl Iterator<Item = f64>> {
        let parameter_indices = self.rules.switch_parameters.get(&input_index)?.clone();
        let parameter_offset = decisions.len() - self.parameters.len();
        Some(parameter_indices.map(move |parameter_index| {
            self.get_domain(self.inputs.len() + parameter_index)
                .decode_decision(decisions[parameter_offset + parameter_index])
        }))
    }

    /// The values of an input at the `timestamps`. Its `knot_decisions` are a block of `all_decisions`.
    fn decode_input(
        &self,
        input_index: usize,
        knot_decisions: &[f64],
        all_decisions: &[f64],
        timestamps: &[f64],
    ) -> Vec<f64> {
        if let Some(values) = self.rules.fixed_inputs.get(&input_index) {
            return timestamps.iter().map(|&time| values[find_held_sample(&self.time, time)]).collect();
        }
        let input = &self.inputs[input_index];
        if input.interpolation != Interpolation::Constant {
            return input.sample_values(knot_decisions, timestamps);
        }
        let domain = self.get_domain(input_index);
        let values = knot_decisions.iter().map(|&decision| domain.decode_decision(decision));
        match self.decode_switch_times(input_index, all_decisions) {
            Some(switch_times) => sample_piecewise_constant(values, switch_times, timestamps),
            None => sample_piecewise_constant(values, input.knots()[1..].iter().copied(), timestamps),
        }
    }
}
