//! The commands that reproduce a run and its counterexamples. They run in the problem's directory.

use std::path::{self, Path};

use super::view::RunView;
use crate::problem::benchmarks;
use crate::report::run::{DescribedCommand, TraceView};
use crate::report::shell::{format_command, format_operand};
use crate::run_directory::{StoredSample, layout};
use crate::signal::CsvTable;
use crate::system::Simulator;

/// The problem's file name, or the name of its benchmark, or else the path of the run's copy.
pub fn get_problem_argument(view: &RunView) -> String {
    if let Some(name) = view.run.manifest.problem_file.as_deref().and_then(Path::file_name) {
        return name.to_string_lossy().into();
    }
    match benchmarks::PROBLEMS.iter().find(|(_, text)| *text == view.problem.text) {
        Some((name, _)) => name.to_string(),
        None => get_path_argument(view, layout::PROBLEM),
    }
}

/// The path of the run's file `name`: from the problem's directory if it is below that, and otherwise absolute.
fn get_path_argument(view: &RunView, name: &str) -> String {
    let path = path::absolute(view.run.directory.path.join(name)).unwrap_or_default();
    let path = path.strip_prefix(&view.run.manifest.problem_directory).unwrap_or(&path);
    path.components().as_path().display().to_string()
}

/// The command that simulates the input of the `shown` trace again, if there is one.
pub fn list_trace_command(view: &RunView, shown: &TraceView) -> Vec<DescribedCommand> {
    let has_command_line = !matches!(view.problem.simulator, Simulator::Rig | Simulator::Function(..));
    let Some(file) = shown.file.as_ref().filter(|_| has_command_line) else { return Vec::new() };
    if !has_complete_input(view, shown, file) {
        return Vec::new();
    }
    let mut arguments = vec!["simulate".into(), format_operand(get_problem_argument(view))];
    push_option(&mut arguments, "input", format_operand(get_path_argument(view, file)));
    arguments.extend(view.problem.is_noisy.then(|| format!("--seed={}", shown.candidate.seed)));
    vec![DescribedCommand {
        purpose: "To get this trace again, in the problem's directory:",
        command: format_command(&arguments),
    }]
}

/// Whether the run's `file` has a row wherever an input of the `shown` trace changes. A run of an earlier version has
/// rows only at the simulator's timestamps.
fn has_complete_input(view: &RunView, shown: &TraceView, file: &str) -> bool {
    let stimulus = view.problem.space.create_stimulus(&shown.candidate.decisions);
    let row_count = stimulus.add_input_rows(&shown.trace).time().len();
    row_count == shown.trace.time().len()
        || CsvTable::read(view.run.directory.path.join(file))
            .is_ok_and(|table| table.time().len() == row_count)
}

/// The commands that replay the run's counterexamples and repeat its search.
pub fn list_run_commands(view: &RunView) -> Vec<DescribedCommand> {
    let run_path = get_path_argument(view, "");
    if view.problem.get_function().is_some() {
        // A JSON string is also a Python string literal.
        let call = format!("falsum.replay({}, simulate)", serde_json::Value::from(run_path));
        return vec![DescribedCommand {
            purpose: "To simulate any counterexamples again, in Python:",
            command: call,
        }];
    }
    let mut commands = Vec::new();
    let is_violated = (0..view.requirement_count()).any(|index| view.find_counterexample(index).is_some());
    if is_violated && !matches!(view.problem.simulator, Simulator::Rig) {
        let replay = format_command(&["replay", &format_operand(run_path)]);
        commands.push(DescribedCommand {
            purpose: "To simulate and evaluate each counterexample again:",
            command: replay,
        });
    }
    commands.push(DescribedCommand {
        purpose: "To search again, in the problem's directory:",
        command: format_command(&list_search_arguments(view)),
    });
    commands
}

fn list_search_arguments(view: &RunView) -> Vec<String> {
    let manifest = &view.run.manifest;
    let settings = &manifest.settings;
    let mut arguments: Vec<String> = match view.problem.simulator {
        Simulator::Rig => vec!["ask".into(), "again".into(), "--problem".into()],
        _ => vec!["run".into()],
    };
    arguments.push(format_operand(get_problem_argument(view)));
    if !manifest.requirements.iter().eq(view.problem.requirements.keys()) {
        manifest.requirements.iter().for_each(|name| push_option(&mut arguments, "requirement", name));
    }
    push_option(&mut arguments, "strategy", &settings.strategy);
    for (key, value) in &settings.options {
        let value = value.as_str().map_or_else(|| value.to_string(), String::from);
        push_option(&mut arguments, "set", format!("{key}={value}"));
    }
    push_option(&mut arguments, "budget", settings.budget);
    push_option(&mut arguments, "seed", settings.seed);
    if manifest.jobs > 1 {
        push_option(&mut arguments, "jobs", manifest.jobs);
    }
    if settings.counterexamples > 1 {
        push_option(&mut arguments, "counterexamples", settings.counterexamples);
    }
    if settings.repeats > 1 {
        push_option(&mut arguments, "repeats", settings.repeats);
        push_option(&mut arguments, "confirmations", settings.confirmations);
    }
    view.run
        .list_import_sources()
        .into_iter()
        .for_each(|source| push_option(&mut arguments, "history", source));
    let trusts_files =
        !view.problem.simulator.is_built_in() && view.samples.iter().any(StoredSample::is_imported);
    arguments.extend(trusts_files.then(|| "--trust-files".into()));
    arguments.extend(settings.keep_going.then(|| "--keep-going".into()));
    arguments.extend(settings.asynchronous.then(|| "--async".into()));
    arguments
}

fn push_option(arguments: &mut Vec<String>, name: &str, value: impl ToString) {
    let value = value.to_string();
    if value.starts_with('-') {
        arguments.push(format!("--{name}={value}"));
    } else {
        arguments.extend([format!("--{name}"), value]);
    }
}
