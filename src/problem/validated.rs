//! The validated problem, and how it is built from its definition.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use falsum_core::task::Task;
use indexmap::IndexMap;

use super::definition::{ImportSource, ProblemDefinition};
use super::document::Document;
use super::requirement::Requirement;
use super::space::MAX_TRACE_VALUES;
use super::{constraints, files, fitness, model, requirements, simulator, space};
use crate::error::{Error, Result, describe_unknown_name};
use crate::signal::{Space, TerminationPolicy};
use crate::stl::Fitness;
use crate::system::{Function, Simulator};

/// A validated problem: a system, the space of its inputs, and its requirements.
#[derive(Clone, Debug)]
pub struct Problem {
    /// The file's path or the benchmark's name, as errors show it.
    pub origin: String,
    /// A problem file that loads as this problem, with imported requirements embedded. A run directory stores it.
    pub text: String,
    /// The command's working directory, and the base of relative paths.
    pub directory: PathBuf,
    /// The system under test.
    pub simulator: Simulator,
    /// Whether the same input may give another trace.
    pub is_noisy: bool,
    /// What decides a requirement that an early termination leaves open.
    pub early_termination: TerminationPolicy,
    /// The source and data files of the system and the inputs, relative to the problem's directory.
    pub files: Vec<String>,
    /// The inputs, parameters, constraints and timestamps.
    pub space: Space,
    /// The names of the signals that a simulation returns.
    pub outputs: Vec<String>,
    /// The requirements by name: the file's own, then the imported ones.
    pub requirements: IndexMap<String, Requirement>,
    /// The fitness of each requirement that has one, by the requirement's name.
    fitnesses: IndexMap<String, Fitness>,
    pub(super) definition: Arc<ProblemDefinition>,
}

impl Problem {
    /// A copy whose model settles ties in file order; `None` unless ties are its only choice among edges.
    pub(crate) fn remove_tie_decisions(&self) -> Option<Self> {
        let Simulator::Model(model) = &self.simulator else { return None };
        if !model.chooses_only_ties {
            return None;
        }
        let mut model = model.as_ref().clone();
        let mut space = self.space.clone();
        let tie_slots = std::mem::take(&mut model.edge_decisions);
        model.parameters.retain(|_, slot| !tie_slots.contains(slot));
        space.parameters.retain(|name, _| model.parameters.contains_key(name));
        space.find_feasible_point().ok()?;
        Some(Self { simulator: Simulator::Model(Arc::new(model)), space, ..self.clone() })
    }

    /// Reads the files that `definition` names, relative to `directory`, and resolves its names.
    ///
    /// `text` is the text that `definition` was parsed from, if it is unchanged since. If `unknowns` is not empty,
    /// the formulas can serve only as templates.
    pub(super) fn build(
        mut definition: ProblemDefinition,
        mut text: Option<String>,
        directory: &Path,
        unknowns: &[String],
    ) -> Result<Self> {
        embed_import(&mut definition, &mut text, directory)?;
        if text.is_none() {
            definition.system.value.move_nested_tables_last();
        }
        let system = &definition.system;

        let mut space = space::build_space(&definition, directory)?;
        let model = model::load_model(system, &definition.parameters, &mut space, directory)?;
        space::add_change_limits(&definition.inputs, &mut space)?;
        // The search on a noisy system has seeds to try.
        let mut is_noisy = system.value.noisy == Some(true);
        if space.dimension() == 0 && !is_noisy && model.is_none() {
            let message = "there is nothing to search: add a table [inputs.NAME] or [parameters.NAME]";
            return Err(definition.location.create_error(message));
        }
        constraints::add_constraints(&definition, &mut space)?;

        let model_constants = model.as_ref().map(|model| model.constants.clone()).unwrap_or_default();
        let (mut simulator, mut outputs) =
            simulator::build_simulator(system, &definition, &space, model, directory)?;
        let (requirements, scope) =
            requirements::parse_requirements(&definition, &space, &outputs, model_constants, unknowns)?;
        if outputs.is_empty() {
            outputs = requirements::infer_outputs(&requirements, &space, &system.location)?;
        }
        if space.time.len() * outputs.len() > MAX_TRACE_VALUES {
            return Err(system.create_key_error(format!(
                "outputs times samples come to more than {MAX_TRACE_VALUES}; \
                 lengthen the `step`, or list fewer `outputs`"
            )));
        }
        let fitnesses =
            fitness::parse_fitnesses(&definition.fitness, scope, &outputs, &requirements, space.horizon())?;
        if let Simulator::Model(model) = &mut simulator {
            is_noisy |= model.is_random;
            for requirement in requirements.values() {
                Arc::make_mut(model).add_requirement(&requirement.formula);
            }
        }
        Ok(Self {
            origin: definition.location.origin().into(),
            text: text.unwrap_or_else(|| definition.to_table().to_string()),
            directory: directory.into(),
            simulator,
            is_noisy,
            early_termination: system.value.early_termination.unwrap_or_default(),
            files: files::list_files(&system.value, &definition.inputs, directory)?,
            space,
            outputs,
            requirements,
            fitnesses,
            definition: Arc::new(definition),
        })
    }

    /// The requirements that `requested_names` lists, each once; all of them if it is empty.
    pub fn select_requirements(&self, requested_names: &[String]) -> Result<IndexMap<&String, &Requirement>> {
        if self.requirements.is_empty() {
            return Err(Error::file(&self.origin, "there is nothing to falsify: add a table [requirements]"));
        }
        if requested_names.is_empty() {
            return Ok(self.requirements.iter().collect());
        }
        requested_names
            .iter()
            .map(|name| {
                self.requirements.get_key_value(name).ok_or_else(|| {
                    Error::file(
                        &self.origin,
                        describe_unknown_name("requirement", name, self.requirements.keys()),
                    )
                })
            })
            .collect()
    }

    /// The task of violating the requirements that [`Problem::select_requirements`] gives, in that order.
    pub fn create_task(&self, requested_names: &[String]) -> Result<Arc<Task>> {
        let selected = self.select_requirements(requested_names)?;
        for (name, requirement) in &selected {
            self.validate_horizon(name, requirement)?;
        }
        let fitnesses = selected
            .keys()
            .enumerate()
            .filter_map(|(index, &name)| Some((index, self.fitnesses.get(name)?.clone())))
            .collect();
        Ok(Arc::new(Task {
            space: self.space.clone(),
            outputs: self.outputs.clone(),
            requirements: selected.values().map(|requirement| requirement.formula.clone()).collect(),
            early_termination: self.early_termination,
            fitnesses,
        }))
    }

    /// Fails if no trace up to the horizon can violate `requirement`.
    fn validate_horizon(&self, name: &str, requirement: &Requirement) -> Result<()> {
        if !requirement.formula.is_unfalsifiable_on(&self.space.time) {
            return Ok(());
        }
        let message = format!(
            "no trace can violate `{name}`: its windows reach past the horizon ({} s needed, {} s given)",
            requirement.formula.compute_horizon(),
            self.space.horizon()
        );
        Err(match self.definition.requirements.get(name) {
            Some(text) => text.create_error(message),
            None => Error::file(&self.origin, message),
        })
    }

    /// The function that simulates the system, if the system is a function.
    pub fn get_function(&self) -> Option<&Function> {
        if let Simulator::Function(function, ..) = &self.simulator { Some(function) } else { None }
    }

    /// Makes `function` the simulator, without changing the definition.
    pub(crate) fn attach_function(&mut self, function: &Function) {
        self.simulator =
            Simulator::Function(function.clone(), self.space.clone().into(), self.outputs.clone());
    }

    /// Whether all outputs are known. If not, the system is a function, and `outputs` has only those that the
    /// requirements read.
    pub fn has_declared_outputs(&self) -> bool {
        self.get_function().is_none() || self.definition.system.value.outputs.is_some()
    }

    /// The definition as TOML tables, with the key order and number types of [`Problem::text`].
    pub(crate) fn to_tables(&self) -> toml::Table {
        self.definition.to_table()
    }

    /// The arguments of the problem's command that may be paths.
    pub(crate) fn list_command_arguments(&self) -> impl Iterator<Item = &str> {
        let Simulator::Command(command) = &self.simulator else { return files::split_arguments(&[]) };
        files::split_arguments(command.command_line.get(1..).unwrap_or_default())
    }

    /// Whether the file `name` is certainly a part of the system. A data file among the command's arguments may
    /// be a log instead.
    pub(crate) fn is_source_file(&self, name: &str) -> bool {
        self.files.iter().any(|file| file == name)
            && (files::is_script_or_model(Path::new(name))
                || self.list_command_arguments().all(|argument| argument != name))
    }
}

/// Replaces the path of an imported file with its contents, in `definition` and in its `text`, so that a run's
/// copy of the problem does not depend on that file.
fn embed_import(
    definition: &mut ProblemDefinition,
    text: &mut Option<String>,
    directory: &Path,
) -> Result<()> {
    if let Some(import) = &mut definition.import
        && let ImportSource::File(path) = &import.source
    {
        let contents = Document::read_text(&directory.join(&path.value))?;
        if text.is_some() {
            *text = path.location.replace_entry(&format!("text = {}", toml::Value::from(contents.as_str())));
        }
        import.embed_text(path.value.clone(), contents);
    }
    Ok(())
}
