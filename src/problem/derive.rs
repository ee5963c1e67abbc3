//! Derives a problem from another by changing its definition.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use super::definition::{InputKind, Number, ParameterDefinition, ProblemDefinition};
use super::source::ProblemSource;
use super::space::validate_signal_name;
use super::validated::Problem;
use crate::error::{Error, Result};
use crate::signal::Space;
use crate::stl::FormulaTemplate;
use crate::system::{Function, Simulator};

impl Problem {
    /// The same problem, simulated by `function` in place of the simulator that its `[system]` names.
    pub fn with_function(&self, function: &Function) -> Result<Self> {
        let mut definition = self.define_model_decisions();
        if let Simulator::Model(model) = &self.simulator {
            // The formulas may use the model's constants.
            for (name, &value) in &model.constants {
                if value.is_finite() && !definition.constants.contains_key(name) {
                    set_constant(&mut definition, name, value);
                }
            }
        }
        definition.system.value.set_function(&function.name);
        if self.has_declared_outputs() {
            set_outputs(&mut definition, &self.outputs);
        }
        let mut problem = Self::build(definition, None, &self.directory, &[])?;
        problem.attach_function(function);
        Ok(problem)
    }

    /// The same problem with its outputs listed, including each of `discovered_names` that has no other meaning.
    pub(crate) fn with_outputs<'a>(
        &self,
        discovered_names: impl Iterator<Item = &'a String>,
    ) -> Result<Self> {
        let mut outputs: IndexSet<String> = discovered_names
            .filter(|name| self.outputs.contains(name) || self.is_unused_name(name))
            .cloned()
            .collect();
        outputs.extend(self.outputs.iter().cloned());
        let mut definition = ProblemDefinition::clone(&self.definition);
        set_outputs(&mut definition, &Vec::from_iter(outputs));
        Self::build(definition, None, &self.directory, &[])
    }

    fn is_unused_name(&self, name: &str) -> bool {
        validate_signal_name(name, &self.space).is_ok()
            && !self.definition.constants.contains_key(name)
            && !self.definition.definitions.contains_key(name)
            && !self.definition.requirements.contains_key(name)
    }

    /// The definition with a parameter for each decision that its model adds, so that another system can take them.
    fn define_model_decisions(&self) -> ProblemDefinition {
        let mut definition = ProblemDefinition::clone(&self.definition);
        if let Simulator::Model(model) = &self.simulator {
            for name in model.parameters.keys() {
                let parameter = ParameterDefinition::from_range(self.space.parameters[name]);
                let parameter = definition.location.locate_derived(&format!("parameters.{name}"), parameter);
                definition.parameters.entry(name.clone()).or_insert(parameter);
            }
        }
        definition
    }
}

impl ProblemSource {
    /// The space, and a template over `unknowns` for each of the requirements `requested_names`; for all, if it is
    /// empty.
    pub(crate) fn create_templates(
        &self,
        requested_names: &[String],
        unknowns: &[String],
    ) -> Result<(Space, IndexMap<String, FormulaTemplate>)> {
        let problem = self.clone().into_problem(unknowns)?;
        for name in unknowns {
            validate_unknown(name, &problem)?;
        }
        let templates = problem
            .select_requirements(requested_names)?
            .into_iter()
            .map(|(name, requirement)| {
                (name.clone(), FormulaTemplate::new(requirement.formula.clone(), unknowns))
            })
            .collect();
        Ok((problem.space, templates))
    }

    /// The same source with these `constants` added or changed.
    pub(crate) fn with_constants(&self, constants: &IndexMap<String, f64>) -> Result<Self> {
        let mut definition = self.definition.clone();
        for (name, &value) in constants {
            if !value.is_finite() {
                return Err(Error::file(&self.origin, format!("`{name}` must be finite, got {value}")));
            }
            set_constant(&mut definition, name, value);
        }
        Ok(Self::new(definition, &self.directory))
    }

    /// The same source with the inputs and parameters of `other` that it does not define itself.
    ///
    /// If it is a complete problem as it is, it does not take the parameters that `other` fixes to one value.
    pub(crate) fn with_inputs_of(&self, other: &Problem) -> Self {
        let is_complete =
            self.build().is_ok_and(|problem| problem.space.iter_ranges().any(|(_, range)| !range.is_point()));
        let other_definition = other.define_model_decisions();
        let mut definition = self.definition.clone();
        for (name, mut input) in other_definition.inputs {
            if let InputKind::File(file) = &mut input.value.kind {
                file.path = rebase_path(&other.directory.join(&file.path), &self.directory);
            }
            definition.inputs.entry(name).or_insert(input);
        }
        for (name, parameter) in other_definition.parameters {
            if !(is_complete && other.space.parameters[&name].is_point()) {
                definition.parameters.entry(name).or_insert(parameter);
            }
        }
        Self::new(definition, &self.directory)
    }

    /// The inputs of `problem`, for the function `function_name` with these `outputs` and one requirement.
    pub(crate) fn from_inputs_of(
        problem: &Problem,
        function_name: &str,
        outputs: Vec<String>,
        is_noisy: bool,
        (requirement_name, formula): (&str, &str),
    ) -> Self {
        let mut definition = problem.define_model_decisions();
        let system = &mut definition.system.value;
        system.set_function(function_name);
        system.noisy = Some(is_noisy);
        system.files = None;
        system.early_termination = None;
        set_outputs(&mut definition, &outputs);
        definition.clear_requirements();
        let formula =
            definition.location.locate_derived(&format!("requirements.{requirement_name}"), formula.into());
        definition.requirements.insert(requirement_name.into(), formula);
        Self::new(definition, &problem.directory)
    }
}

/// Fails if the unknown `name` is a signal or a definition of `problem`.
fn validate_unknown(name: &String, problem: &Problem) -> Result<()> {
    let meaning = if problem.space.iter_ranges().any(|(signal_name, _)| signal_name == name) {
        "an input or parameter"
    } else if problem.has_declared_outputs() && problem.outputs.contains(name) {
        "an output"
    } else if problem.definition.definitions.contains_key(name) {
        "a definition"
    } else {
        return Ok(());
    };
    let message = format!("`{name}` is {meaning}; an unknown is a constant, or a name with no meaning");
    Err(Error::file(&problem.origin, message))
}

fn set_constant(definition: &mut ProblemDefinition, name: &str, value: f64) {
    let number = Number::Float(value);
    let derived = definition.location.locate_derived(&format!("constants.{name}"), number);
    definition.constants.entry(name.into()).or_insert(derived).value = number;
}

fn set_outputs(definition: &mut ProblemDefinition, names: &[String]) {
    const KEY_PATH: &str = "system.outputs";
    let names = names.iter().map(|name| definition.location.locate_derived(KEY_PATH, name.clone())).collect();
    definition.system.value.outputs = Some(definition.location.locate_derived(KEY_PATH, names));
}

/// `path` relative to `directory` where that resolves, so that it stays valid when the project moves.
fn rebase_path(path: &Path, directory: &Path) -> String {
    let relative_path = pathdiff::diff_paths(path, directory).filter(|path| directory.join(path).is_file());
    relative_path.as_deref().unwrap_or(path).display().to_string()
}
