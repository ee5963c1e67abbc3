//! The key `study` of `run.json`, which runs of `mine` and `conform` have.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::location::{find_problem_directory, get_absolute_path, get_relative_path};
use crate::analysis::Unknown;
use crate::error::Result;
use crate::problem::{Fingerprint, Problem};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Study {
    /// `loosest` has the value of each of the `unknowns` in the run's copy of the problem.
    Mining {
        unknowns: Vec<Unknown>,
        loosest: IndexMap<String, f64>,
    },
    Conformance(Box<ConformanceSettings>),
}

/// What `conform` compares, and how.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ConformanceSettings {
    /// The largest time difference between two matching samples, in seconds.
    pub tau: f64,
    /// The limit on the distance.
    pub epsilon: Option<f64>,
    /// For each compared output, the difference that counts as 1.
    pub scales: IndexMap<String, f64>,
    pub systems: [SystemSource; 2],
}

/// Where the problem of one of the two systems came from. The run has a copy of its text.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SystemSource {
    pub origin: String,
    #[serde(rename = "folder")]
    pub directory: PathBuf,
    /// The path from the run directory to `directory`.
    #[serde(rename = "relative_folder", default, skip_serializing_if = "Option::is_none")]
    relative_directory: Option<PathBuf>,
    pub fingerprint: Fingerprint,
}

impl SystemSource {
    pub fn new(problem: &Problem) -> Result<Self> {
        Ok(Self {
            origin: problem.origin.clone(),
            directory: get_absolute_path(&problem.directory.join("."))?,
            relative_directory: None,
            fingerprint: Fingerprint::compute(problem)?,
        })
    }

    pub(super) fn update_location(&mut self, run_directory: &Path) {
        let file_name = Path::new(&self.origin).file_name().map(Path::new);
        let relative_path = self.relative_directory.as_deref();
        self.directory = find_problem_directory(
            run_directory,
            &self.directory,
            relative_path,
            file_name,
            &self.fingerprint,
        );
    }

    pub(super) fn update_relative_path(&mut self, run_directory: &Path) {
        self.relative_directory =
            get_relative_path(run_directory, &self.directory).or(self.relative_directory.take());
    }
}
