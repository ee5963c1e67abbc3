//! Adding restrictions to a search space.

use falsum_stl::signal::Range;

use super::layout::Space;
use crate::signal::constraint::{Comparison, Constraint, Term};
use crate::signal::domain::Levels;
use crate::signal::input::Interpolation;

/// A duration within this many steps of an integer number of steps is that number.
const STEP_TOLERANCE: f64 = 1e-9;

/// The segments of an input do not fit into its span if each lasts the dwell time.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("{segment_count} segments of at least {dwell} s, rounded up to the step, do not fit into {span} s")]
pub struct DwellTooLong {
    /// The number of segments.
    pub segment_count: usize,
    /// The minimum duration of a segment, in seconds.
    pub dwell: f64,
    /// The time that the segments cover, in seconds.
    pub span: f64,
}

/// Add all inputs, then all parameters, then rate limits and constraints. End with `find_feasible_point`.
impl Space {
    /// Restricts a signal to a finite set of values.
    pub fn set_levels(&mut self, signal_index: usize, levels: Levels) {
        self.rules.levels.insert(signal_index, levels);
    }

    /// Gives an input these `values`, one for each of the simulator's timestamps.
    pub fn fix_input(&mut self, input_index: usize, values: Vec<f64>) {
        self.rules.fixed_inputs.insert(input_index, values.into());
    }

    /// Makes the inner boundaries of an input's segments parameters called `NAME.switch1` and so on. They lie on
    /// the simulator's timestamps, and every segment lasts at least `dwell` seconds.
    pub fn add_switch_parameters(&mut self, input_index: usize, dwell: f64) -> Result<(), DwellTooLong> {
        let input_name = self.inputs.keys()[input_index].clone();
        let boundaries = &self.inputs[input_index].boundaries;
        let segment_count = boundaries.len() - 1;
        let span = boundaries[segment_count].min(self.horizon());
        let step = self.time[1];
        let dwell_steps = (dwell / step - STEP_TOLERANCE).ceil().max(1.0) as usize;
        let span_steps = (span / step + STEP_TOLERANCE) as usize;
        let slack_steps = span_steps
            .checked_sub(dwell_steps.saturating_mul(segment_count))
            .ok_or(DwellTooLong { segment_count, dwell, span })?;
        // Every switching time has the same slack, so the dwell time is met exactly if the decisions increase.
        let first_parameter_index = self.parameters.len();
        for switch_number in 1..segment_count {
            let earliest_step = switch_number * dwell_steps;
            let range = Range { low: self.time[earliest_step], high: self.time[earliest_step + slack_steps] };
            self.set_levels(self.inputs.len() + self.parameters.len(), Levels::Even(slack_steps + 1));
            self.parameters.insert(format!("{input_name}.switch{switch_number}"), range);
        }
        self.rules.switch_parameters.insert(input_index, first_parameter_index..self.parameters.len());
        Ok(())
    }

    /// Limits the change of an input to `max_rate` a second. A jump is divided by the segment before it.
    pub fn limit_rate(&mut self, input_index: usize, max_rate: f64) {
        let input = &self.inputs[input_index];
        let domain = self.get_domain(input_index);
        let durations: Vec<f64> = input.knots().array_windows().map(|&[start, end]| end - start).collect();
        // A monotone cubic is steeper than its steepest secant: by half inside, and by more at its ends.
        let overshoot_factor = match (input.interpolation, &durations[..]) {
            (Interpolation::Pchip, [first, second, ..]) => 1.0 + 2.0 * (first / (first + second)).max(0.5),
            _ => 1.0,
        };
        let first_decision_index =
            self.iter_decision_blocks().nth(input_index).map_or(0, |block| block.start);
        for (decision_index, duration) in (first_decision_index..).zip(durations) {
            let max_change = max_rate * duration / overshoot_factor;
            for sign in [1.0, -1.0] {
                let terms = vec![
                    Term { decision_index, weight: -sign, domain: domain.clone() },
                    Term { decision_index: decision_index + 1, weight: sign, domain: domain.clone() },
                ];
                self.rules.rate_limits.push(Constraint::new(terms, Comparison::AtMost, max_change));
            }
        }
    }

    /// Adds a linear constraint.
    pub fn add_constraint(&mut self, constraint: Constraint) {
        self.rules.constraints.push(constraint);
    }
}
