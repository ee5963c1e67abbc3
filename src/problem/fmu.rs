//! Checks a problem against the FMU that it names.

use super::definition::{ProblemDefinition, SystemDefinition};
use super::location::SourceLocation;
use crate::error::Result;
use crate::signal::{Domain, Space};
use crate::system::fmu::{ModelDescription, ScalarType, VariableRole};

/// The relative difference up to which the last step equals the others.
const STEP_TOLERANCE: f64 = 1e-6;

/// Checks that the FMU has every input, parameter and output, and takes every value and step of `space`.
pub fn validate_fmu(
    description: &ModelDescription,
    system: &SystemDefinition,
    problem: &ProblemDefinition,
    space: &Space,
) -> Result<()> {
    for (signal_index, (name, input)) in problem.inputs.iter().enumerate() {
        let signal = FmuSignal {
            name,
            role: VariableRole::Input,
            domain: space.get_domain(signal_index),
            is_from_file: input.value.get_file_path().is_some(),
        };
        signal.validate(description, &input.location)?;
    }
    for (signal_index, (name, parameter)) in (problem.inputs.len()..).zip(&problem.parameters) {
        let signal = FmuSignal {
            name,
            role: VariableRole::Parameter,
            domain: space.get_domain(signal_index),
            is_from_file: false,
        };
        signal.validate(description, &parameter.location)?;
    }
    for name in system.outputs.iter().flat_map(|list| &list.value) {
        description
            .resolve_variable(&name.value, VariableRole::Output)
            .map_err(|error| name.create_error(error))?;
    }
    let step = space.time[1];
    let last_step = space.horizon() - space.time[space.time.len() - 2];
    if !description.supports_variable_step && (step - last_step).abs() > STEP_TOLERANCE * step {
        return Err(system
            .step
            .create_error("the FMU takes equal steps only, so `step` must divide `horizon`"));
    }
    Ok(())
}

/// An input or parameter that the problem sets in the FMU.
struct FmuSignal<'a> {
    name: &'a str,
    role: VariableRole,
    domain: Domain,
    is_from_file: bool,
}

impl FmuSignal<'_> {
    fn validate(&self, description: &ModelDescription, location: &SourceLocation) -> Result<()> {
        let scalar_type = description
            .resolve_variable(self.name, self.role)
            .map_err(|error| location.create_key_error(error))?
            .scalar_type;
        let Some((min, max)) = scalar_type.get_integer_range() else { return Ok(()) };
        let range = self.domain.range;
        // The worker checks each value that comes from a file.
        let is_integer =
            self.domain.is_integer() || self.is_from_file || range.is_point() && range.low.fract() == 0.0;
        if is_integer && range.low >= min && range.high <= max {
            return Ok(());
        }
        let expected = match scalar_type {
            ScalarType::Boolean => "Boolean; give it `type = \"boolean\"`".into(),
            _ => format!(
                "an integer from {min} to {max}; give it `type = \"integer\"` and a range within that"
            ),
        };
        Err(location.create_key_error(format!("the FMU's `{}` is {expected}", self.name)))
    }
}
