//! The parts of `modelDescription.xml` that co-simulation needs.

use std::collections::HashMap;

use indexmap::IndexMap;
use roxmltree::{Document, Node};

use super::error::{DescriptionError, VariableError};
use super::feedthrough::{Feedthrough, iter_output_dependencies};
use super::variable::{FmuVariable, ScalarType, VariableRole};
use super::xml::{find_child, parse_number_attribute, require_attribute};

/// The major version of the standard.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FmiVersion {
    /// FMI 2.0.
    Two,
    /// FMI 3.0.
    Three,
}

/// What an FMU declares about itself.
#[derive(Clone, Debug)]
pub struct ModelDescription {
    /// The version of the standard that it implements.
    pub version: FmiVersion,
    /// Ties the binary to this description. FMI 2 calls it the GUID.
    pub instantiation_token: String,
    /// The file name of the binary, without its extension.
    pub model_identifier: String,
    /// Whether the communication steps may differ in size.
    pub supports_variable_step: bool,
    /// Whether it can be instantiated only once per process, because its state is in global variables.
    pub is_single_instance: bool,
    /// The stop time of the default experiment.
    pub default_stop_time: Option<f64>,
    /// The step size of the default experiment.
    pub default_step_size: Option<f64>,
    /// The variables by name. Each alias has its own entry.
    pub variables: IndexMap<String, FmuVariable>,
}

/// What identifies a numeric variable in calls to the FMU.
#[derive(Clone, Copy, Debug)]
pub struct TypedReference {
    /// The variable's number.
    pub value_reference: u32,
    /// The variable's type.
    pub scalar_type: ScalarType,
}

impl ModelDescription {
    pub(super) fn parse(xml: &str) -> Result<Self, DescriptionError> {
        let document = Document::parse(xml)?;
        let root = document.root_element();
        let version = match require_attribute(root, "fmiVersion")? {
            version if version.starts_with("2.") => FmiVersion::Two,
            version if version.starts_with("3.") => FmiVersion::Three,
            version => return Err(DescriptionError::UnsupportedVersion { version: version.into() }),
        };
        let is_fmi2 = version == FmiVersion::Two;
        let co_simulation = find_child(root, "CoSimulation").ok_or(DescriptionError::NotCoSimulation)?;
        let model_identifier = require_attribute(co_simulation, "modelIdentifier")?;
        if model_identifier.contains(['/', '\\', ':']) {
            return Err(DescriptionError::InvalidIdentifier { identifier: model_identifier.into() });
        }
        let has_capability = |name: &str| matches!(co_simulation.attribute(name), Some("true" | "1"));
        let experiment = find_child(root, "DefaultExperiment");
        Ok(Self {
            version,
            variables: parse_variables(root, is_fmi2)?,
            instantiation_token: require_attribute(
                root,
                if is_fmi2 { "guid" } else { "instantiationToken" },
            )?
            .into(),
            model_identifier: model_identifier.into(),
            supports_variable_step: has_capability("canHandleVariableCommunicationStepSize"),
            is_single_instance: has_capability("canBeInstantiatedOnlyOncePerProcess"),
            default_stop_time: experiment.and_then(|node| parse_number_attribute(node, "stopTime")),
            default_step_size: experiment.and_then(|node| parse_number_attribute(node, "stepSize")),
        })
    }

    /// The names of the numeric variables that are declared as outputs. A problem may read other variables too.
    pub fn iter_output_names(&self) -> impl Iterator<Item = &String> {
        self.iter_usable_names(VariableRole::Output).filter(|name| self.variables[*name].is_output)
    }

    fn iter_usable_names(&self, role: VariableRole) -> impl Iterator<Item = &String> {
        let is_usable =
            move |variable: &FmuVariable| variable.scalar_type.is_some() && variable.allows_role(role);
        self.variables.iter().filter(move |(_, variable)| is_usable(variable)).map(|(name, _)| name)
    }

    /// Looks up the variable `name`, and checks that it can have the `role`.
    pub fn resolve_variable(&self, name: &str, role: VariableRole) -> Result<TypedReference, VariableError> {
        let Some(variable) = self.variables.get(name) else {
            let usable_names = self.iter_usable_names(role).cloned().collect();
            return Err(VariableError::Unknown { name: name.into(), usable_names });
        };
        let scalar_type = variable.scalar_type.ok_or_else(|| VariableError::NotNumeric(name.into()))?;
        if variable.allows_role(role) {
            Ok(TypedReference { value_reference: variable.value_reference, scalar_type })
        } else if role == VariableRole::Input && variable.has_settable_start {
            Err(VariableError::NotTunable(name.into()))
        } else {
            Err(VariableError::ReadOnly(name.into()))
        }
    }
}

fn parse_variables(root: Node, is_fmi2: bool) -> Result<IndexMap<String, FmuVariable>, DescriptionError> {
    let mut variables = IndexMap::new();
    let mut structure_keys = HashMap::new();
    let nodes = find_child(root, "ModelVariables").into_iter().flat_map(|node| node.children());
    for (node, index) in nodes.filter(Node::is_element).zip(1..) {
        let variable = FmuVariable::parse(node, is_fmi2)?;
        let aliases = node.children().filter(|child| child.has_tag_name("Alias"));
        for named_node in [node].into_iter().chain(aliases) {
            let name = require_attribute(named_node, "name")?;
            structure_keys.insert(name, if is_fmi2 { index } else { variable.value_reference });
            variables.insert(name.to_owned(), variable.clone());
        }
    }
    let inputs = variables.iter().filter(|(_, variable)| variable.is_input);
    let input_keys = inputs.map(|(name, _)| structure_keys[name.as_str()]).collect();
    let dependencies: HashMap<u32, &str> = iter_output_dependencies(root).collect();
    for (name, variable) in &mut variables {
        let listed = dependencies.get(&structure_keys[name.as_str()]).copied();
        variable.feedthrough = Feedthrough::from_dependencies(listed, &input_keys);
    }
    Ok(variables)
}
