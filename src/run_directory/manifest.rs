//! `run.json`: what a run was started with.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::directory::RunDirectory;
use super::error::RunDirectoryError;
use super::layout::MANIFEST;
use super::legacy_digest::DirectoryDigest;
use super::location::{find_problem_directory, get_absolute_path, get_relative_path};
use super::study::Study;
use crate::engine::Settings;
use crate::error::{Error, Result};
use crate::problem::{Fingerprint, Problem, ProblemSource};

/// The version of the run directory and of every JSON result. New keys do not change it.
pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    /// The release of falsum that started the run.
    pub version: String,
    /// The absolute path of the directory in which the problem's command runs.
    #[serde(rename = "folder")]
    pub problem_directory: PathBuf,
    /// The same from the run directory. It takes precedence, so that a project can be copied or moved.
    #[serde(rename = "relative_folder", default, skip_serializing_if = "Option::is_none")]
    relative_problem_directory: Option<PathBuf>,
    /// `None` for a built-in benchmark or a function.
    #[serde(rename = "file")]
    pub problem_file: Option<PathBuf>,
    /// The names of the target requirements, in the order of the journal's indices.
    pub requirements: Vec<String>,
    pub settings: Settings,
    pub jobs: usize,
    pub fingerprint: Fingerprint,
    /// What a run without `snapshot.json` recorded of the files in the problem's directory.
    #[serde(rename = "neighbours", default, skip_serializing_if = "Option::is_none")]
    pub directory_digest: Option<DirectoryDigest>,
    /// `None` for a search for violations.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub study: Option<Study>,
}

impl Manifest {
    /// The manifest of a new run on the `requirements` of `problem`; on all of them if it is empty.
    pub fn new(problem: &Problem, requirements: &[String], settings: Settings, jobs: usize) -> Result<Self> {
        let origin = Path::new(&problem.origin);
        let has_file = origin.is_file() && problem.get_function().is_none();
        Ok(Self {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
            problem_directory: get_absolute_path(&problem.directory.join("."))?,
            relative_problem_directory: None,
            problem_file: has_file.then(|| get_absolute_path(origin)).transpose()?,
            requirements: problem.select_requirements(requirements)?.into_keys().cloned().collect(),
            settings: Settings { noisy: problem.is_noisy, ..settings },
            jobs,
            fingerprint: Fingerprint::compute(problem)?,
            directory_digest: None,
            study: None,
        })
    }

    /// Reads `run.json`, and finds the problem: at `problem_file` if that is given.
    pub fn read(directory: &RunDirectory, problem_file: Option<&Path>) -> Result<Self> {
        let path = directory.path.join(MANIFEST);
        let bytes = fs::read(&path).map_err(Error::io(&path))?;
        let mut manifest = Self::parse(&bytes).map_err(|error| error.with_path(path))?;
        match problem_file {
            Some(file) => {
                manifest.problem_directory = manifest.load_problem(file)?.directory;
                manifest.problem_file = Some(get_absolute_path(file)?);
            }
            None => manifest.update_locations(&directory.path),
        }
        Ok(manifest)
    }

    fn parse(bytes: &[u8]) -> Result<Self, RunDirectoryError> {
        let json: serde_json::Value =
            serde_json::from_slice(bytes).map_err(RunDirectoryError::DamagedFile)?;
        match json["format"].as_u64() {
            Some(format) if format > FORMAT.into() => Err(RunDirectoryError::NewerFormat { format }),
            _ => serde_json::from_value(json).map_err(RunDirectoryError::DamagedFile),
        }
    }

    fn update_locations(&mut self, run_directory: &Path) {
        let file_name = self.problem_file.as_deref().and_then(Path::file_name).map(PathBuf::from);
        self.problem_directory = find_problem_directory(
            run_directory,
            &self.problem_directory,
            self.relative_problem_directory.as_deref(),
            file_name.as_deref(),
            &self.fingerprint,
        );
        self.problem_file = file_name.map(|name| self.problem_directory.join(name));
        if let Some(Study::Conformance(settings)) = &mut self.study {
            settings.systems.iter_mut().for_each(|source| source.update_location(run_directory));
        }
    }

    /// Writes `run.json`, with the relative paths as they are now.
    pub fn write(&mut self, directory: &RunDirectory) -> Result<()> {
        let relative_path = get_relative_path(&directory.path, &self.problem_directory);
        self.relative_problem_directory = relative_path.or(self.relative_problem_directory.take());
        if let Some(Study::Conformance(settings)) = &mut self.study {
            settings.systems.iter_mut().for_each(|source| source.update_relative_path(&directory.path));
        }
        directory.write_json(MANIFEST, self)
    }

    /// The fingerprint of each system: the two of `conform`, or else the problem's.
    pub(super) fn list_fingerprints(&self) -> Vec<&Fingerprint> {
        match &self.study {
            Some(Study::Conformance(settings)) => {
                settings.systems.iter().map(|source| &source.fingerprint).collect()
            }
            _ => vec![&self.fingerprint],
        }
    }

    /// Replaces the fingerprint at `index` of [`Manifest::list_fingerprints`].
    pub(super) fn set_fingerprint(&mut self, index: usize, fingerprint: Fingerprint) {
        match &mut self.study {
            Some(Study::Conformance(settings)) => settings.systems[index].fingerprint = fingerprint,
            _ => self.fingerprint = fingerprint,
        }
    }

    /// Fails if the problem's file is missing together with a file that its system needs.
    pub fn check_location(&self) -> Result<()> {
        let is_incomplete =
            self.fingerprint.files.keys().any(|name| !self.problem_directory.join(name).exists());
        match &self.problem_file {
            Some(file) if is_incomplete && !file.is_file() => {
                Err(RunDirectoryError::ProblemMoved.with_path(file))
            }
            _ => Ok(()),
        }
    }

    /// The problem as its original file has it now, if that file exists.
    pub fn load_current_problem(&self) -> Result<Option<Problem>> {
        self.problem_file
            .as_ref()
            .filter(|file| file.is_file())
            .map(|file| self.load_problem(file))
            .transpose()
    }

    fn load_problem(&self, file: &Path) -> Result<Problem> {
        match &self.study {
            Some(Study::Mining { loosest, .. }) => {
                ProblemSource::load(file)?.with_constants(loosest)?.build()
            }
            _ => Problem::load(file),
        }
    }
}
