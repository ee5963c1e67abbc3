//! Builds the simulator that a system's definition describes.

use std::path::Path;

use indexmap::IndexSet;

use super::definition::{OutputList, ProblemDefinition, ProcessOptions, SystemDefinition, SystemKind};
use super::fmu::validate_fmu;
use super::location::Located;
use super::space::validate_signal_name;
use crate::error::{Result, describe_unknown_name};
use crate::signal::Space;
use crate::system::benchmarks::{self, Builtin};
use crate::system::{Command, Function, Lstm, Model, Simulator, fmu};

/// The simulator of `system` for the inputs and parameters of `problem`, and its outputs.
///
/// `model` is the loaded model, if the system is one. The outputs are empty if it is a function that lists none.
pub fn build_simulator(
    system: &Located<SystemDefinition>,
    problem: &ProblemDefinition,
    space: &Space,
    model: Option<Model>,
    directory: &Path,
) -> Result<(Simulator, Vec<String>)> {
    let builder = SimulatorBuilder { system, problem, space, directory };
    match &system.value.kind {
        SystemKind::Command { command_line, process } => {
            let outputs = builder.require_outputs()?;
            Ok((Simulator::Command(builder.build_command(command_line.clone(), process, &outputs)), outputs))
        }
        SystemKind::Builtin { name } => {
            let builtin = builder.find_builtin(name)?;
            Ok((Simulator::Builtin(builtin), builder.select_outputs(builtin.outputs)?))
        }
        SystemKind::Fmu { path, process } => builder.build_fmu(&directory.join(path), process),
        SystemKind::Lstm { path } => {
            let outputs = builder.require_outputs()?;
            Ok((Simulator::Lstm(Lstm::load(directory.join(path), space.inputs.keys(), &outputs)?), outputs))
        }
        SystemKind::Model(reference) => {
            builder.build_model(model.expect("the model is loaded with the space"), &reference.path)
        }
        SystemKind::Function { name } => {
            let outputs =
                system.value.outputs.as_ref().map(|list| validate_outputs(list, space)).transpose()?;
            let simulator = Simulator::Function(Function::from_name(name), space.clone().into(), Vec::new());
            Ok((simulator, outputs.unwrap_or_default()))
        }
        SystemKind::TestRig => Ok((Simulator::Rig, builder.require_outputs()?)),
    }
}

struct SimulatorBuilder<'a> {
    system: &'a Located<SystemDefinition>,
    problem: &'a ProblemDefinition,
    space: &'a Space,
    directory: &'a Path,
}

impl SimulatorBuilder<'_> {
    /// The outputs of a simulator that does not declare its own.
    fn require_outputs(&self) -> Result<Vec<String>> {
        match &self.system.value.outputs {
            Some(list) => validate_outputs(list, self.space),
            None => Err(self.system.create_key_error("`system` needs the key `outputs`")),
        }
    }

    /// Those of a simulator's `declared_names` that the definition lists; all, if it has no list.
    fn select_outputs(&self, declared_names: &[&str]) -> Result<Vec<String>> {
        let Some(list) = &self.system.value.outputs else {
            return Ok(declared_names.iter().map(ToString::to_string).collect());
        };
        match list.value.iter().find(|name| !declared_names.contains(&name.value.as_str())) {
            Some(name) => {
                Err(name.create_error(describe_unknown_name("output", &name.value, declared_names)))
            }
            None => validate_outputs(list, self.space),
        }
    }

    fn build_command(
        &self,
        command_line: Vec<String>,
        process: &ProcessOptions,
        outputs: &[String],
    ) -> Command {
        let integer_signals = self
            .space
            .iter_ranges()
            .enumerate()
            .filter(|(signal_index, _)| self.space.get_domain(*signal_index).is_integer())
            .map(|(_, (name, _))| name.clone())
            .collect();
        Command {
            command_line,
            launchers: process.launchers.clone(),
            working_directory: self.directory.into(),
            timeout: self.system.value.timeout.map(|timeout| timeout.to_f64()),
            keep_alive: process.keep_alive.unwrap_or(false),
            parts: process.parts.unwrap_or(false),
            outputs: outputs.to_vec(),
            integer_signals,
            omitted_parameters: self.space.iter_switch_names().cloned().collect(),
            ..Command::default()
        }
    }

    fn build_fmu(&self, path: &Path, process: &ProcessOptions) -> Result<(Simulator, Vec<String>)> {
        let description = fmu::read_description(path)?;
        validate_fmu(&description, &self.system.value, self.problem, self.space)?;
        let mut outputs: Vec<String> = description.iter_output_names().cloned().collect();
        if outputs.is_empty() || self.system.value.outputs.is_some() {
            outputs = self.require_outputs()?;
        }
        let command = self.build_command(fmu::build_worker_command_line(path, &outputs), process, &outputs);
        Ok((Simulator::Fmu(Command { is_single_use: description.is_single_instance, ..command }), outputs))
    }

    fn build_model(&self, mut model: Model, path: &Located<String>) -> Result<(Simulator, Vec<String>)> {
        let outputs = self.select_outputs(&Vec::from_iter(model.outputs.keys().map(String::as_str)))?;
        if outputs.is_empty() {
            return Err(path.create_error("the model has no variables"));
        }
        model.outputs = outputs.iter().map(|name| (name.clone(), model.outputs[name].clone())).collect();
        Ok((Simulator::Model(model.into()), outputs))
    }

    /// The built-in model `name`, if it takes the problem's inputs and parameters.
    fn find_builtin(&self, name: &Located<String>) -> Result<&'static Builtin> {
        let Some(builtin) = benchmarks::find_model(&name.value) else {
            let known_names = benchmarks::ALL.iter().map(|builtin| builtin.name);
            return Err(name.create_error(describe_unknown_name("model", &name.value, known_names)));
        };
        let parameter_names: Vec<&str> = builtin.parameters.iter().map(|parameter| parameter.name).collect();
        for (input_name, input) in &self.problem.inputs {
            validate_builtin_signal(builtin, "input", input_name, input, builtin.inputs)?;
        }
        for (parameter_name, parameter) in &self.problem.parameters {
            validate_builtin_signal(builtin, "parameter", parameter_name, parameter, &parameter_names)?;
        }
        builtin.validate_space(self.space).map_err(|error| name.create_error(error))?;
        Ok(builtin)
    }
}

fn validate_builtin_signal<T>(
    builtin: &Builtin,
    kind: &str,
    name: &str,
    definition: &Located<T>,
    known_names: &[&str],
) -> Result<()> {
    if known_names.contains(&name) {
        return Ok(());
    }
    Err(definition.create_key_error(format!(
        "model `{}`: {}",
        builtin.name,
        describe_unknown_name(kind, name, known_names)
    )))
}

/// The names in `list`, if there is at least one and each is available.
fn validate_outputs(list: &OutputList, space: &Space) -> Result<Vec<String>> {
    let mut names = IndexSet::new();
    for name in &list.value {
        validate_signal_name(&name.value, space).map_err(|error| name.create_error(error))?;
        if !names.insert(name.value.clone()) {
            return Err(name.create_error(format!("`{}` is listed twice", name.value)));
        }
    }
    if names.is_empty() {
        return Err(list.create_error("list at least one output"));
    }
    Ok(names.into_iter().collect())
}
