//! Experiments.

use std::collections::HashMap;
use std::num::NonZero;
use std::path::PathBuf;

use falsum::api::{self, CompareEvent, CompareOptions};
use falsum::error::Error;
use falsum::experiment::{Additions, Experiment};
use falsum::problem::Document;
use falsum::report::{self, Progress};
use pyo3::prelude::*;

use crate::control::OperationControl;
use crate::convert::to_json_object;
use crate::options::to_table;
use crate::problem::ParsedProblem;

/// The fields of [`CompareOptions`] that Python sets.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct CompareArguments {
    out: Option<PathBuf>,
    jobs: Option<NonZero<usize>>,
    fresh: Option<Vec<String>>,
    trust_builds: bool,
    trust_files: bool,
}

impl CompareArguments {
    fn into_options(self) -> CompareOptions {
        CompareOptions {
            out: self.out,
            jobs: self.jobs,
            fresh: self.fresh,
            trust_builds: self.trust_builds,
            trust_files: self.trust_files,
            ..CompareOptions::default()
        }
    }
}

/// Runs the experiment in `tables`, or else the one in the file at `path`. It can name the `problems` by their keys.
#[pyfunction]
pub fn compare<'py>(
    py: Python<'py>,
    control: &OperationControl,
    path: PathBuf,
    tables: Option<Bound<PyAny>>,
    problems: HashMap<String, Py<ParsedProblem>>,
    arguments: CompareArguments,
) -> PyResult<Bound<'py, PyAny>> {
    let options = arguments.into_options();
    let text = tables.as_ref().map(to_table).transpose()?.map(|table| table.to_string());
    let problems = problems.into_iter().map(|(name, problem)| (name, problem.get().0.clone())).collect();
    let result = control.run_operation(py, |control| {
        let text = text.map_or_else(|| Document::read_text(&path), Ok)?;
        let additions = Additions { problems, strategies: control.strategies.clone() };
        let experiment = Experiment::parse(&path, &text, &additions)?;
        if experiment.accuracy.is_some() {
            let message = "an experiment with [accuracy] runs on the command line: `falsum compare FILE`";
            return Err(Error::file(&path, message));
        }
        api::run_experiment(&experiment, &path, &options, &control.interrupt, |event| {
            report_event(&control.progress, event)
        })
    })?;
    let comparison = result.comparison.expect("only a shard has no comparison");
    let object = to_json_object(py, &comparison)?;
    object.set_item("directory", result.output_directory)?;
    object.set_item("summary", report::comparison::terminal(&comparison))?;
    Ok(object)
}

fn report_event(progress: &Progress, event: CompareEvent) {
    match event {
        CompareEvent::Notice(text) => progress.print_notice(format!("note: {text}")),
        CompareEvent::Starting(trial_count) => progress.print_notice(format!("{trial_count} trials to run")),
        CompareEvent::TrialFinished => {}
    }
}
