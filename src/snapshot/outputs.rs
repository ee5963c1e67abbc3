//! The files and variables that a simulator writes.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::change::Change;
use crate::problem::Problem;

/// What a simulator was observed to write. A change to these is not a change of the system.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SimulatorOutputs {
    /// Paths with `#` for each number, so that `trace_1.csv` also covers `trace_20.csv`.
    file_patterns: BTreeSet<String>,
    variables: BTreeSet<String>,
}

impl SimulatorOutputs {
    /// Adds the file or variable that `change` names.
    pub fn insert(&mut self, change: Change) {
        match change {
            Change::FileModified(path) | Change::FileRemoved(path) => {
                self.file_patterns.insert(replace_numbers(&path))
            }
            Change::Variable(name) => self.variables.insert(name),
        };
    }

    /// Adds all of `other`.
    pub fn merge(&mut self, other: Self) {
        self.file_patterns.extend(other.file_patterns);
        self.variables.extend(other.variables);
    }

    /// Whether `change` affects only an output of the system of `problem`.
    pub fn covers(&self, change: &Change, problem: &Problem) -> bool {
        match change {
            Change::FileModified(path) | Change::FileRemoved(path) => self.contains_file(path, problem),
            Change::Variable(name) => self.contains_variable(name),
        }
    }

    /// Whether the file at `path` is an output. A source file of `problem` never is.
    pub fn contains_file(&self, path: &str, problem: &Problem) -> bool {
        self.file_patterns.contains(&replace_numbers(path)) && !problem.is_source_file(path)
    }

    /// An output such as `cache` also covers `cache.size` and `cache['key']`.
    fn contains_variable(&self, name: &str) -> bool {
        let mut parents = name.match_indices(['.', '[']).map(|(index, _)| &name[..index]);
        self.variables.contains(name) || parents.any(|parent| self.variables.contains(parent))
    }
}

fn replace_numbers(path: &str) -> String {
    let mut pattern = String::new();
    for character in path.chars() {
        if !character.is_ascii_digit() {
            pattern.push(character);
        } else if !pattern.ends_with('#') {
            pattern.push('#');
        }
    }
    pattern
}
