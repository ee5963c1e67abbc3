//! From the inputs in a recorded trace to decisions.

use falsum_stl::signal::{Trace, find_held_sample};

use super::layout::Space;
use crate::signal::domain::Rounding;
use crate::signal::input::Interpolation;

/// A recorded value matches a decoded one within this fraction of its range's largest magnitude.
const MATCH_TOLERANCE: f64 = 8.0 * f64::EPSILON;

impl Space {
    /// Feasible decisions whose stimulus is near the inputs and parameters that `trace` has.
    pub fn fit_decisions(&self, trace: &Trace) -> Vec<f64> {
        let mut decisions = vec![0.5; self.dimension()];
        let names = self.iter_ranges().map(|(name, _)| name);
        let signals: Vec<_> = names.zip(self.iter_decision_blocks()).enumerate().collect();
        // The parameters come first, as they may be the switching times of inputs.
        for (signal_index, (name, block)) in signals.into_iter().rev() {
            let Some(values) = trace.signal(name) else { continue };
            let domain = self.get_domain(signal_index);
            let times = self.list_representative_times(signal_index, &decisions);
            for (decision, time) in decisions[block].iter_mut().zip(times) {
                *decision =
                    domain.encode_value(values[find_held_sample(trace.time(), time)], Rounding::Nearest);
            }
        }
        self.project_to_feasible(&mut decisions);
        decisions
    }

    /// For each decision of a signal, a time at which the signal has that decision's value.
    fn list_representative_times(&self, signal_index: usize, decisions: &[f64]) -> Vec<f64> {
        let Some((_, input)) = self.inputs.get_index(signal_index) else { return vec![0.0] };
        let mut boundaries = input.boundaries.clone();
        if input.interpolation != Interpolation::Constant {
            return boundaries;
        }
        let switch_times = self.decode_switch_times(signal_index, decisions).into_iter().flatten();
        for (boundary, switch_time) in boundaries[1..].iter_mut().zip(switch_times) {
            *boundary = switch_time;
        }
        boundaries.array_windows().map(|&[start, end]| start.midpoint(end)).collect()
    }

    /// Whether the inputs and parameters in `trace` are those of the `decisions`, within rounding.
    pub fn matches_inputs(&self, decisions: &[f64], trace: &Trace) -> bool {
        let Ok(expected_trace) = self.create_stimulus(decisions).resample(trace.time()).into_trace() else {
            return false;
        };
        self.iter_ranges().all(|(name, range)| {
            let Some(actual_values) = trace.signal(name) else { return false };
            let tolerance = MATCH_TOLERANCE * range.low.abs().max(range.high.abs());
            actual_values.iter().zip(&expected_trace.columns()[name]).all(|(actual, expected)| {
                (actual - expected).abs() <= tolerance && (range.low..=range.high).contains(actual)
            })
        })
    }
}
