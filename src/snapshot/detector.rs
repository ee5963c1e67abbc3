//! Observes which files and variables change while a simulator runs.

use std::collections::BTreeMap;

use super::change::Change;
use super::content::{Snapshot, compare_variables};
use super::outputs::SimulatorOutputs;
use super::scan::{FileStatus, list_files};
use crate::problem::Problem;
use crate::system::{Function, Simulator};

/// Compares the state of a system's files and variables with their state at the previous call.
///
/// The operating system does not say who wrote a file, and an edit by the user must not be taken for a write by the
/// simulator. A simulator repeats its writes, so an overwritten file is an output only from its second change on.
pub struct WriteDetector {
    problem: Problem,
    files: BTreeMap<String, FileStatus>,
    variables: BTreeMap<String, String>,
    /// The files that were overwritten or removed between two earlier calls.
    candidates: SimulatorOutputs,
}

impl WriteDetector {
    /// Starts to observe the system of `problem`.
    pub fn new(problem: &Problem) -> Self {
        Self {
            problem: problem.clone(),
            files: read_files(problem),
            variables: read_variables(problem),
            candidates: SimulatorOutputs::default(),
        }
    }

    /// Adds everything that has changed to `outputs`. It is only for a short period, such as the simulator's exit.
    pub fn collect_all_writes(&mut self, outputs: &mut SimulatorOutputs) {
        self.collect_writes(outputs, |_| true);
    }

    /// Adds to `outputs` the variables that have changed, the new files, the files that `snapshot` shows to be
    /// logs, and the files that have changed for the second time.
    pub fn collect_evident_writes(&mut self, snapshot: &Snapshot, outputs: &mut SimulatorOutputs) {
        let problem = self.problem.clone();
        let candidates = self.candidates.clone();
        self.collect_writes(outputs, |name| {
            candidates.contains_file(name, &problem) || snapshot.is_log(&problem.directory, name)
        });
    }

    /// Adds the files that have changed once to `outputs`, for a simulator that had no occasion to write them again.
    pub fn accept_candidates(&self, outputs: &mut SimulatorOutputs) {
        outputs.merge(self.candidates.clone());
    }

    /// `is_output` decides for each file that existed before and has changed. The others become candidates.
    fn collect_writes(&mut self, outputs: &mut SimulatorOutputs, is_output: impl Fn(&str) -> bool) {
        let files = read_files(&self.problem);
        for name in files.keys().filter(|name| !self.files.contains_key(*name)) {
            outputs.insert(Change::FileModified(name.clone()));
        }
        for (name, _) in self.files.iter().filter(|(name, previous)| files.get(*name) != Some(previous)) {
            let destination = if is_output(name) { &mut *outputs } else { &mut self.candidates };
            destination.insert(Change::FileModified(name.clone()));
        }
        let variables = read_variables(&self.problem);
        compare_variables(&self.variables, &variables).for_each(|change| outputs.insert(change));
        self.files = files;
        self.variables = variables;
    }
}

/// The files in and below the problem's directory, and those that its command names.
fn read_files(problem: &Problem) -> BTreeMap<String, FileStatus> {
    if !matches!(problem.simulator, Simulator::Command(_) | Simulator::Fmu(_)) {
        return BTreeMap::new();
    }
    let mut files = list_files(&problem.directory);
    for argument in problem.list_command_arguments() {
        files.extend(
            FileStatus::read(&problem.directory.join(argument)).map(|status| (argument.into(), status)),
        );
    }
    files
}

fn read_variables(problem: &Problem) -> BTreeMap<String, String> {
    problem.get_function().and_then(Function::read_variables).unwrap_or_default()
}
