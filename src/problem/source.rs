//! Loads a problem's definition from a file, a benchmark, a string or a program's tables.

use std::path::{self, Path, PathBuf};

use super::benchmarks::PROBLEMS;
use super::definition::ProblemDefinition;
use super::document::{Document, Item};
use super::validated::Problem;
use crate::error::{Error, Result, describe_unknown_name};

/// A parsed problem file whose names are not resolved yet.
///
/// It may use constants that it does not define, as for mining, or lack its inputs, as the second system of a
/// conformance test may.
#[derive(Clone, Debug)]
pub struct ProblemSource {
    /// The file's path or the benchmark's name, as errors show it.
    pub origin: String,
    /// The base of relative paths.
    pub(super) directory: PathBuf,
    pub(super) definition: ProblemDefinition,
    /// The text that `definition` was parsed from, if it is unchanged since.
    text: Option<String>,
}

impl From<&Problem> for ProblemSource {
    fn from(problem: &Problem) -> Self {
        let source = Self::new(ProblemDefinition::clone(&problem.definition), &problem.directory);
        Self { text: Some(problem.text.clone()), ..source }
    }
}

impl ProblemSource {
    pub(super) fn new(definition: ProblemDefinition, directory: &Path) -> Self {
        Self {
            origin: definition.location.origin().into(),
            directory: directory.into(),
            definition,
            text: None,
        }
    }

    /// Parses the file at `path`; if there is no such file, the built-in benchmark of that name.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_from(Path::new(""), path.as_ref())
    }

    fn load_from(base_directory: &Path, name: &Path) -> Result<Self> {
        let path = base_directory.join(name);
        let absolute_path = path::absolute(&path).map_err(Error::io(&path))?;
        let directory = absolute_path.parent().unwrap_or(&absolute_path);
        if let Some(name) = name.to_str()
            && !name.contains(['/', '\\', '.'])
            && !path.is_file()
        {
            match Problem::get_benchmark_text(name) {
                Ok(text) => return Self::from_text(name, text, directory),
                Err(error) if !path.exists() => {
                    return Err(Error::file(&path, format!("no such file, and {error}")));
                }
                Err(_) => {}
            }
        }
        Self::from_text(&path.display().to_string(), &Document::read_text(&path)?, directory)
    }

    /// Parses `text`, as if it were a file called `origin` in `directory`.
    pub fn from_text(origin: &str, text: &str, directory: &Path) -> Result<Self> {
        let definition = ProblemDefinition::read(&Document::parse(origin, text)?.root())?;
        Ok(Self { text: Some(text.into()), ..Self::new(definition, directory) })
    }

    /// Reads the files that the definition names, resolves its names and validates it.
    pub fn build(&self) -> Result<Problem> {
        self.clone().into_problem(&[])
    }

    /// Builds the problem. If `unknowns` is not empty, its formulas can serve only as templates.
    pub(super) fn into_problem(self, unknowns: &[String]) -> Result<Problem> {
        Problem::build(self.definition, self.text, &self.directory, unknowns)
    }
}

impl Problem {
    /// Loads the problem file at `path`; if there is no such file, the built-in benchmark of that name.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        ProblemSource::load(path)?.into_problem(&[])
    }

    /// Like [`Problem::load`], with `name` relative to `base_directory`.
    pub fn load_from(base_directory: &Path, name: &Path) -> Result<Self> {
        ProblemSource::load_from(base_directory, name)?.into_problem(&[])
    }

    /// Loads the problem in `text`, as if it were a file called `origin` in `directory`.
    pub fn parse(origin: &str, text: &str, directory: &Path) -> Result<Self> {
        ProblemSource::from_text(origin, text, directory)?.into_problem(&[])
    }

    /// Loads the problem that a file in `directory` with these `tables` would hold. Errors name `origin` and the key.
    pub fn from_tables(origin: &str, tables: &toml::Table, directory: &Path) -> Result<Self> {
        let root = toml::Value::Table(tables.clone());
        Self::build(ProblemDefinition::read(&Item::from_value(origin, &root))?, None, directory, &[])
    }

    /// The text of the problem file of the built-in benchmark `name`.
    pub fn get_benchmark_text(name: &str) -> Result<&'static str> {
        match PROBLEMS.iter().find(|(known_name, _)| *known_name == name) {
            Some((_, text)) => Ok(text),
            None => Err(Error::Argument(describe_unknown_name(
                "benchmark",
                name,
                PROBLEMS.iter().map(|(name, _)| name),
            ))),
        }
    }
}
