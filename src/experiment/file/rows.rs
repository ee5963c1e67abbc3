//! The list `problems`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;

use super::settings::TrialSettings;
use super::values::{read_name, read_nonempty_list};
use crate::error::{Error, Result, describe_unknown_name};
use crate::experiment::key::ProblemDigest;
use crate::experiment::row::ExperimentRow;
use crate::problem::{Fingerprint, Item, Problem};

const ENTRY_KEYS: &[&str] = &["problem", "name", "requirements", "scored", "optional"];

pub struct RowReader<'a> {
    /// The directory that the paths of problems are relative to.
    directory: &'a Path,
    added_problems: &'a HashMap<String, Problem>,
    defaults: TrialSettings,
    paths_by_name: HashMap<String, PathBuf>,
    /// One message for each optional problem that failed to load.
    pub skip_reasons: Vec<String>,
}

impl<'a> RowReader<'a> {
    pub fn new(
        directory: &'a Path,
        added_problems: &'a HashMap<String, Problem>,
        defaults: TrialSettings,
    ) -> Self {
        Self { directory, added_problems, defaults, paths_by_name: HashMap::new(), skip_reasons: Vec::new() }
    }

    /// Reads the rows of all entries. A later entry for a row replaces an earlier one.
    pub fn read_rows(&mut self, list: &Item) -> Result<Vec<ExperimentRow>> {
        let mut rows = IndexMap::new();
        for entry in read_nonempty_list(list)? {
            for row in self.read_entry(&entry)? {
                rows.insert((row.problem_name.clone(), row.requirement_names.clone()), row);
            }
        }
        if rows.is_empty() {
            return Err(list.create_error(format!("no problem is left\n{}", self.skip_reasons.join("\n"))));
        }
        Ok(rows.into_values().collect())
    }

    fn read_entry(&mut self, entry: &Item) -> Result<Vec<ExperimentRow>> {
        let path_item = if entry.read_string().is_ok() {
            entry.clone()
        } else {
            entry.validate_keys(&[ENTRY_KEYS, TrialSettings::KEYS].concat())?;
            entry.get_required("problem")?
        };
        let settings = self.defaults.apply_overrides(entry)?;
        let path = Path::new(path_item.read_string()?);
        let name = read_name(entry, "name", path)?;
        if *self.paths_by_name.entry(name.clone()).or_insert_with(|| path.into()) != path {
            return Err(path_item
                .create_error(format!("another problem is called `{name}`; give one of them a `name`")));
        }
        let load_result = match self.added_problems.get(path_item.read_string()?) {
            Some(problem) => Ok(problem.clone()),
            None => Problem::load_from(self.directory, path),
        };
        let is_optional = entry.read_optional("optional", Item::read_boolean)?.unwrap_or(false);
        match load_result {
            Ok(problem) => create_rows(entry, &name, &Arc::new(problem), &settings),
            Err(error) if is_optional => {
                self.skip_reasons.push(format!("`{name}` is left out: {error}"));
                Ok(Vec::new())
            }
            Err(error @ Error::Located { .. }) => Err(error),
            Err(error) => Err(path_item.create_error(format!("problem `{name}`: {error}"))),
        }
    }
}

fn create_rows(
    entry: &Item,
    name: &str,
    problem: &Arc<Problem>,
    settings: &TrialSettings,
) -> Result<Vec<ExperimentRow>> {
    let requirement_names = read_requirement_names(entry, problem)?;
    let digest = ProblemDigest::new(problem, &Fingerprint::compute(problem)?);
    let group_size = if settings.is_joint_search { requirement_names.len() } else { 1 };
    let mut rows = Vec::new();
    for group in requirement_names.chunks(group_size) {
        rows.push(ExperimentRow {
            problem_name: name.into(),
            requirement_label: format_requirement_label(group, problem),
            problem: problem.clone(),
            requirement_names: group.to_vec(),
            task: problem.create_task(group)?,
            seeds: settings.seeds.clone(),
            budget: settings.budget,
            is_scored: entry.read_optional("scored", Item::read_boolean)?.unwrap_or(true),
            fingerprint: digest.compute_row_fingerprint(group),
        });
    }
    Ok(rows)
}

fn format_requirement_label(names: &[String], problem: &Problem) -> String {
    if names.len() > 1 && names.len() == problem.requirements.len() {
        format!("all {} together", names.len())
    } else {
        names.join(" + ")
    }
}

fn read_requirement_names(entry: &Item, problem: &Problem) -> Result<Vec<String>> {
    let mut requested_names = Vec::new();
    for item in entry.read_optional("requirements", read_nonempty_list)?.unwrap_or_default() {
        let name = item.read_string()?;
        if !problem.requirements.contains_key(name) {
            return Err(item.create_error(describe_unknown_name(
                "requirement",
                name,
                problem.requirements.keys(),
            )));
        }
        requested_names.push(name.to_string());
    }
    Ok(problem.select_requirements(&requested_names)?.into_keys().cloned().collect())
}
