//! Steps an instance through one simulation.
//!
//! Both standards forbid reading a variable after writing one with no step in between. So at each timestamp the
//! outputs are read first, and then the inputs are set for the next step. If that changes an input, the outputs with
//! direct feedthrough are stale. They are read again after a probe step: a negligible part of the next step, or all
//! of it if the FMU cannot vary the step size.

use falsum_core::signal::Stimulus;
use falsum_stl::signal::{Termination, Trace};
use indexmap::IndexMap;

use super::description::ModelDescription;
use super::error::FmuError;
use super::feedthrough::Feedthrough;
use super::instance::{Accessor, FmuInstance};
use super::variable::{ScalarType, VariableRole};

/// The rounding error that a sum of steps may have, as a fraction of one step.
const STEP_TOLERANCE: f64 = 1e-6;

/// The size of a probe step, as a fraction of one step, if the FMU can vary the step size.
const PROBE_FRACTION: f64 = 1e-6;

/// Returns the outputs called `output_names`. If the FMU terminates or a step fails, they are the prefix so far.
pub(super) fn simulate_instance(
    instance: &FmuInstance,
    description: &ModelDescription,
    stimulus: &Stimulus,
    output_names: &[String],
) -> Result<Trace, FmuError> {
    let time = &stimulus.time;
    if time.len() < 2 || stimulus.inputs.values().any(|values| values.len() != time.len()) {
        return Err(FmuError::InvalidRequest);
    }
    let step_size = time[1] - time[0];
    let mut stepper = Stepper {
        instance,
        stimulus,
        fixed_step_size: (!description.supports_variable_step).then_some(step_size),
        probe_size: if description.supports_variable_step { PROBE_FRACTION * step_size } else { step_size },
        time_tolerance: STEP_TOLERANCE * step_size,
        inputs: VariableSet::new(instance, description, stimulus.inputs.keys(), VariableRole::Input)?,
        outputs: VariableSet::new(instance, description, output_names, VariableRole::Output)?,
        feedthrough_indices: list_feedthrough_indices(description, output_names),
        output_time: Vec::with_capacity(time.len()),
        output_columns: output_names.iter().map(|_| Vec::with_capacity(time.len())).collect(),
    };
    let mut parameters =
        VariableSet::new(instance, description, stimulus.parameters.keys(), VariableRole::Parameter)?;
    parameters.write_values(|index| stimulus.parameters[index])?;
    stepper.initialize()?;
    let termination = match stepper.step_to_horizon() {
        Ok(None) => None,
        Ok(Some(end_time)) => {
            Some(Termination::normal(end_time, format!("the FMU ended the simulation at t = {end_time}")))
        }
        Err(error) => {
            Some(Termination::failure(stepper.output_time[stepper.output_time.len() - 1], error.to_string()))
        }
    };
    let trace = Trace::from_outputs(stepper.output_time, output_names.iter().zip(stepper.output_columns))?;
    // A non-finite output has already ended the trace, at an earlier time.
    Ok(match termination.filter(|_| trace.termination().is_none()) {
        Some(termination) => trace.with_termination(termination),
        None => trace,
    })
}

/// The indices of those `output_names` that are read again after a probe step. A whole step also advances the state,
/// so it is only for outputs that are known to have feedthrough.
fn list_feedthrough_indices(description: &ModelDescription, output_names: &[String]) -> Vec<usize> {
    let is_probed = |name: &String| match description.variables.get(name).map(|variable| variable.feedthrough)
    {
        Some(Feedthrough::Declared) => true,
        Some(Feedthrough::Possible) => description.supports_variable_step,
        Some(Feedthrough::Absent) | None => false,
    };
    (0..output_names.len()).filter(|&index| is_probed(&output_names[index])).collect()
}

struct Stepper<'a> {
    instance: &'a FmuInstance<'a>,
    stimulus: &'a Stimulus,
    /// The size of every step, if the FMU cannot vary it.
    fixed_step_size: Option<f64>,
    probe_size: f64,
    time_tolerance: f64,
    inputs: VariableSet<'a>,
    outputs: VariableSet<'a>,
    feedthrough_indices: Vec<usize>,
    output_time: Vec<f64>,
    output_columns: Vec<Vec<f64>>,
}

impl Stepper<'_> {
    fn initialize(&mut self) -> Result<(), FmuError> {
        let start_time = self.stimulus.time[0];
        let mut stop_time = self.stimulus.horizon() + self.time_tolerance;
        if self.needs_probe(self.stimulus.time.len() - 1) {
            stop_time += self.probe_size;
        }
        self.instance.enter_initialization(start_time, stop_time)?;
        self.inputs.write_values(|index| self.stimulus.inputs[index][0])?;
        self.instance.exit_initialization()?;
        self.record_outputs(start_time)
    }

    /// Returns the time at which the FMU ended the simulation, if that is before the horizon.
    fn step_to_horizon(&mut self) -> Result<Option<f64>, FmuError> {
        for sample_index in 0..self.stimulus.time.len() {
            let time = self.stimulus.time[sample_index];
            let end_time = self
                .do_step(sample_index)
                .map_err(|error| FmuError::InStep { time, source: error.into() })?;
            if let Some(end_time) = end_time {
                // An FMU that has ended itself may reject this call.
                _ = self.instance.terminate();
                return Ok((end_time < self.stimulus.horizon()).then_some(end_time));
            }
        }
        self.instance.terminate().map(|()| None)
    }

    /// Applies the inputs of a sample, and advances to the next sample if there is one. Returns the time that the FMU
    /// reached, if it requests termination.
    fn do_step(&mut self, sample_index: usize) -> Result<Option<f64>, FmuError> {
        let time = self.stimulus.time[sample_index];
        let needs_probe = self.needs_probe(sample_index);
        let mut end_time = None;
        if needs_probe {
            end_time = self.probe_outputs(sample_index).inspect_err(|_| self.remove_last_sample())?;
        }
        let Some(&next_time) = self.stimulus.time.get(sample_index + 1) else { return Ok(end_time) };
        if !needs_probe {
            self.inputs.write_values(|index| self.stimulus.inputs[index][sample_index])?;
            end_time = self.instance.do_step(time, self.fixed_step_size.unwrap_or(next_time - time))?;
        } else if end_time.is_none() && self.fixed_step_size.is_none() {
            let probe_end_time = time + self.probe_size;
            end_time = self.instance.do_step(probe_end_time, next_time - probe_end_time)?;
        }
        let end_time =
            end_time.map(|end| if end < next_time - self.time_tolerance { end.max(time) } else { next_time });
        self.record_outputs(end_time.unwrap_or(next_time))?;
        Ok(end_time)
    }

    /// Whether the inputs of a sample may change the outputs that were read for it.
    fn needs_probe(&self, sample_index: usize) -> bool {
        sample_index > 0
            && !self.feedthrough_indices.is_empty()
            && self.stimulus.inputs.values().any(|values| values[sample_index] != values[sample_index - 1])
    }

    /// Applies the inputs of the last recorded sample, does a probe step, and replaces that sample's outputs with
    /// feedthrough. Returns the time that the FMU reached, if it requests termination.
    fn probe_outputs(&mut self, sample_index: usize) -> Result<Option<f64>, FmuError> {
        self.inputs.write_values(|index| self.stimulus.inputs[index][sample_index])?;
        let end_time = self.instance.do_step(self.stimulus.time[sample_index], self.probe_size)?;
        for (index, value) in self.outputs.read_values()? {
            if self.feedthrough_indices.binary_search(&index).is_ok() {
                self.output_columns[index][sample_index] = value;
            }
        }
        Ok(end_time)
    }

    fn remove_last_sample(&mut self) {
        self.output_time.pop();
        self.output_columns.iter_mut().for_each(|column| _ = column.pop());
    }

    /// Appends one sample, or nothing if any output cannot be read.
    fn record_outputs(&mut self, time: f64) -> Result<(), FmuError> {
        self.outputs.read_values()?.for_each(|(index, value)| self.output_columns[index].push(value));
        self.output_time.push(time);
        Ok(())
    }
}

/// A list of variables, grouped by type so that each group takes one call.
struct VariableSet<'a> {
    instance: &'a FmuInstance<'a>,
    groups: Vec<VariableGroup>,
}

struct VariableGroup {
    accessor: Accessor,
    /// The index of each variable in the list.
    indices: Vec<usize>,
    values: Vec<f64>,
}

impl<'a> VariableSet<'a> {
    fn new<'n>(
        instance: &'a FmuInstance,
        description: &ModelDescription,
        names: impl IntoIterator<Item = &'n String>,
        role: VariableRole,
    ) -> Result<Self, FmuError> {
        let mut value_references = Vec::new();
        let mut indices_by_type = IndexMap::<ScalarType, Vec<usize>>::new();
        for (index, name) in names.into_iter().enumerate() {
            let variable = description.resolve_variable(name, role)?;
            value_references.push(variable.value_reference);
            indices_by_type.entry(variable.scalar_type).or_default().push(index);
        }
        let mut groups = Vec::new();
        for (scalar_type, indices) in indices_by_type {
            let group_references = indices.iter().map(|&index| value_references[index]).collect();
            let accessor =
                instance.create_accessor(scalar_type, group_references, role != VariableRole::Output)?;
            groups.push(VariableGroup { accessor, values: vec![0.0; indices.len()], indices });
        }
        Ok(Self { instance, groups })
    }

    /// Sets each variable to `get_value` of its index.
    fn write_values(&mut self, get_value: impl Fn(usize) -> f64) -> Result<(), FmuError> {
        for group in &mut self.groups {
            for (value, &index) in group.values.iter_mut().zip(&group.indices) {
                *value = get_value(index);
            }
            self.instance.transfer_values(&group.accessor, &mut group.values)?;
        }
        Ok(())
    }

    /// Reads all variables, and then returns the index and value of each.
    fn read_values(&mut self) -> Result<impl Iterator<Item = (usize, f64)>, FmuError> {
        for group in &mut self.groups {
            self.instance.transfer_values(&group.accessor, &mut group.values)?;
        }
        let indexed_values = self.groups.iter().flat_map(|group| group.indices.iter().zip(&group.values));
        Ok(indexed_values.map(|(&index, &value)| (index, value)))
    }
}
