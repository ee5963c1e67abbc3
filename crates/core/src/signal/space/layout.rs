//! The signals of a search space, and which decisions belong to each.

use std::ops;

use falsum_stl::signal::Range;
use indexmap::IndexMap;

use crate::signal::constraint::Constraint;
use crate::signal::domain::Domain;
use crate::signal::input::{Input, Interpolation};
use crate::signal::rules::Rules;

/// The maximum number of decisions of a problem.
pub const MAX_DIMENSION: usize = 5_000;

/// A horizon within this relative distance above a multiple of the step is that multiple.
const HORIZON_TOLERANCE: f64 = 1e-12;

/// The multiples of `step` from 0, ending exactly at `horizon`.
pub fn generate_timestamps(horizon: f64, step: f64) -> Vec<f64> {
    let step_count = (horizon / step * (1.0 - HORIZON_TOLERANCE)).ceil() as usize;
    // Dividing by an integer rate gives 0.3 where multiplying by the step gives 0.30000000000000004.
    let rate = 1.0 / step;
    let timestamps = (0..step_count).map(|index| match rate.fract() == 0.0 {
        true => index as f64 / rate,
        false => index as f64 * step,
    });
    timestamps.chain([horizon]).collect()
}

/// The inputs and parameters to search, as a subset of the unit cube.
///
/// The coordinates of a point are its *decisions*: one for each knot of each input, then one for each parameter.
/// A *signal index* counts the inputs and then the parameters.
#[derive(Clone, Debug, PartialEq)]
pub struct Space {
    /// The simulator's timestamps, from 0 to the horizon.
    pub time: Vec<f64>,
    /// The signals that vary over time.
    pub inputs: IndexMap<String, Input>,
    /// The values that are constant during a simulation.
    pub parameters: IndexMap<String, Range>,
    pub(super) rules: Rules,
}

impl Space {
    /// A space in which every point of the cube is feasible.
    pub fn new(time: Vec<f64>, inputs: IndexMap<String, Input>, parameters: IndexMap<String, Range>) -> Self {
        Self { time, inputs, parameters, rules: Rules::default() }
    }

    /// The number of decisions.
    pub fn dimension(&self) -> usize {
        self.inputs.values().map(|input| input.knots().len()).sum::<usize>() + self.parameters.len()
    }

    /// The duration of a simulation, in seconds.
    pub fn horizon(&self) -> f64 {
        self.time[self.time.len() - 1]
    }

    /// The indices of the decisions of each signal.
    pub fn iter_decision_blocks(&self) -> impl Iterator<Item = ops::Range<usize>> {
        let input_lengths = self.inputs.values().map(|input| input.knots().len());
        let lengths = input_lengths.chain(self.parameters.values().map(|_| 1));
        lengths.scan(0, |end, length| {
            *end += length;
            Some(*end - length..*end)
        })
    }

    /// The name and range of each signal.
    pub fn iter_ranges(&self) -> impl Iterator<Item = (&String, Range)> {
        let input_ranges = self.inputs.iter().map(|(name, input)| (name, input.range));
        input_ranges.chain(self.parameters.iter().map(|(name, range)| (name, *range)))
    }

    /// The feasible values of a signal.
    pub fn get_domain(&self, signal_index: usize) -> Domain {
        let range = match signal_index.checked_sub(self.inputs.len()) {
            None => self.inputs[signal_index].range,
            Some(parameter_index) => self.parameters[parameter_index],
        };
        Domain { range, levels: self.rules.levels.get(&signal_index).cloned() }
    }

    /// The linear constraints, without the rate limits.
    pub fn constraints(&self) -> &[Constraint] {
        &self.rules.constraints
    }

    /// Whether there is any constraint or rate limit.
    pub fn is_constrained(&self) -> bool {
        self.rules.iter_all_constraints().next().is_some()
    }

    /// Whether the whole cube is feasible, apart from ranges of one value, and every input is affine in its
    /// decisions.
    pub fn is_affine(&self) -> bool {
        self.rules.is_empty() && self.inputs.values().all(|input| input.interpolation != Interpolation::Pchip)
    }

    /// Whether an input is given, and so not searched.
    pub fn is_fixed(&self, input_index: usize) -> bool {
        self.rules.fixed_inputs.contains_key(&input_index)
    }

    /// Whether the switching times of an input are searched.
    pub fn has_free_switch_times(&self, input_index: usize) -> bool {
        self.rules.switch_parameters.contains_key(&input_index)
    }

    /// The names of the parameters that are switching times, which the simulator does not receive.
    pub fn iter_switch_names(&self) -> impl Iterator<Item = &String> {
        self.rules.switch_parameters.values().flat_map(|indices| self.parameters[indices.clone()].keys())
    }

    /// Whether an input file may omit the signal `name`: it has one value, is fixed, or is a switching time.
    pub fn is_implied(&self, name: &str) -> bool {
        let is_determined = self.iter_ranges().enumerate().any(|(signal_index, (signal_name, range))| {
            signal_name == name && (range.is_point() || self.is_fixed(signal_index))
        });
        is_determined || self.iter_switch_names().any(|switch_name| switch_name == name)
    }
}
