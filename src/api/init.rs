//! Writes the first files of a new project.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{self, Path, PathBuf};

use crate::error::{Error, Result};
use crate::problem::SCHEMA;
use crate::report::text::format_number;
use crate::system::fmu::{self, FmuVariable, ModelDescription, ScalarType};

const PROBLEM_FILE: &str = "problem.toml";
const SCHEMA_FILE: &str = "problem.schema.json";
const SIMULATOR_FILE: &str = "simulator.py";

const EXAMPLE_PROBLEM: &str = include_str!("../../models/examples/cruise.toml");
const EXAMPLE_SIMULATOR: &str = include_str!("../../models/examples/cruise.py");

/// The maximum number of an FMU's parameters that the problem lists.
const MAX_PARAMETERS: usize = 20;

/// The horizon in seconds, and its number of steps, if the FMU has no usable default.
const DEFAULT_HORIZON: f64 = 10.0;
const DEFAULT_STEP_COUNT: f64 = 1000.0;
/// The maximum number of steps with which an FMU's default step is used.
const MAX_STEP_COUNT: f64 = 1e6;

/// The distance from a variable's start value to a guessed bound, as a fraction of that value.
const INPUT_RELATIVE_RADIUS: f64 = 1.0;
const PARAMETER_RELATIVE_RADIUS: f64 = 0.1;

/// A bound of at least this magnitude is ignored: tools write their largest number where they mean no bound.
const UNBOUNDED_MAGNITUDE: f64 = 2e9;

/// Why no problem can be written for an FMU.
#[derive(Debug, thiserror::Error)]
enum FmuProblemError {
    #[error("the FMU has no input or parameter to search")]
    NoInput,
    #[error("the FMU declares no numeric output")]
    NoOutput,
}

/// Writes a problem that runs as it is into `directory`: for the FMU at `fmu_path`, or else with a small simulator
/// in Python. Returns the new files, the problem first. It overwrites nothing.
pub fn init(directory: &Path, fmu_path: Option<&Path>) -> Result<Vec<PathBuf>> {
    let problem = match fmu_path {
        Some(path) => {
            format_fmu_problem(&format_relative_path(path, directory)?, &fmu::read_description(path)?)
                .map_err(|error| Error::file(path, error))?
        }
        None => EXAMPLE_PROBLEM.replace("cruise.py", SIMULATOR_FILE),
    };
    let problem = format!("#:schema ./{SCHEMA_FILE}\n{problem}");
    let mut files = vec![(directory.join(PROBLEM_FILE), problem.as_str())];
    if fmu_path.is_none() {
        files.push((directory.join(SIMULATOR_FILE), EXAMPLE_SIMULATOR));
    }
    files.push((directory.join(SCHEMA_FILE), SCHEMA));

    if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        return Err(Error::file(
            path,
            "this file exists already; name another directory, as in `falsum init new`",
        ));
    }
    fs::create_dir_all(directory.join(".").components().as_path()).map_err(Error::io(directory))?;
    for (path, text) in &files {
        File::create_new(path)
            .and_then(|mut file| file.write_all(text.as_bytes()))
            .map_err(Error::io(path))?;
    }
    Ok(files.into_iter().map(|(path, _)| path).collect())
}

/// `path` relative to `directory` if it is inside it, and otherwise absolute.
fn format_relative_path(path: &Path, directory: &Path) -> Result<String> {
    let path = path::absolute(path).map_err(Error::io(path))?;
    let directory = path::absolute(directory.join(".")).map_err(Error::io(directory))?;
    Ok(path.strip_prefix(directory).unwrap_or(&path).to_string_lossy().into())
}

/// A problem that searches the FMU's inputs or, if it has none, its parameters. Each guess is marked.
fn format_fmu_problem(fmu_path: &str, description: &ModelDescription) -> Result<String, FmuProblemError> {
    // An alias shares its variable's value reference.
    let mut references = HashSet::new();
    let (parameters, inputs): (Vec<_>, Vec<_>) = description
        .variables
        .iter()
        .filter(|(name, variable)| variable.scalar_type.is_some() && *name != "time")
        .filter(|(_, variable)| variable.is_input || variable.is_parameter)
        .filter(|(_, variable)| references.insert((variable.value_reference, variable.scalar_type)))
        .partition(|(_, variable)| variable.is_parameter);
    if inputs.is_empty() && parameters.is_empty() {
        return Err(FmuProblemError::NoInput);
    }
    let output = description.iter_output_names().next().ok_or(FmuProblemError::NoOutput)?;

    let mut text = format_system(fmu_path, description);
    for (name, variable) in &inputs {
        let domain = format_domain(variable, INPUT_RELATIVE_RADIUS);
        text += &format!("\n[inputs.{}]\n{domain}\nsegments = 5\n", format_key(name));
    }
    let comment_prefix = if inputs.is_empty() { "" } else { "# " };
    for (name, variable) in parameters.iter().take(MAX_PARAMETERS) {
        let table = format!(
            "[parameters.{}]\n{}",
            format_key(name),
            format_domain(variable, PARAMETER_RELATIVE_RADIUS)
        );
        text.push('\n');
        text.extend(table.lines().map(|line| format!("{comment_prefix}{line}\n")));
    }
    let formula = toml::Value::from(format!("always (abs(`{output}`) < 1000)"));
    Ok(format!("{text}\n[requirements]\nbounded = {formula}  # replace this with your own\n"))
}

/// The table `[system]`, with the horizon and step of the FMU's default experiment where those are usable.
fn format_system(fmu_path: &str, description: &ModelDescription) -> String {
    let declared_horizon = description.default_stop_time.filter(|time| time.is_finite() && *time > 0.0);
    let horizon = declared_horizon.unwrap_or(DEFAULT_HORIZON);
    let declared_step =
        description.default_step_size.filter(|step| (1.0..=MAX_STEP_COUNT).contains(&(horizon / step)));
    let step = declared_step.unwrap_or(horizon / DEFAULT_STEP_COUNT);
    format!(
        "\n[system]\nfmu = {}\nhorizon = {horizon:?}{}\nstep = {step:?}{}\ntimeout = 600.0\n",
        toml::Value::from(fmu_path),
        format_guess_comment(declared_horizon.is_none()),
        format_guess_comment(declared_step.is_none()),
    )
}

fn format_guess_comment(is_guess: bool) -> &'static str {
    if is_guess { "  # a guess" } else { "" }
}

fn format_key(name: &str) -> String {
    let is_bare = name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
    // A JSON string is a TOML string, and always on one line.
    if is_bare { name.into() } else { serde_json::Value::from(name).to_string() }
}

/// The keys `type` and `range` of `variable`. A missing bound is guessed at `relative_radius` from its start value.
fn format_domain(variable: &FmuVariable, relative_radius: f64) -> String {
    if variable.scalar_type == Some(ScalarType::Boolean) {
        return "type = \"boolean\"".into();
    }
    let min = discard_unbounded(variable.min);
    let max = discard_unbounded(variable.max);
    let start = discard_unbounded(variable.start).or(min).or(max).unwrap_or(0.0);
    let radius = if start == 0.0 { 1.0 } else { start.abs() * relative_radius };
    let declared_bounds = min.zip(max);
    let (low, high) = declared_bounds.unwrap_or_else(|| {
        let low = round_for_display(start - radius).max(min.unwrap_or(f64::MIN));
        let high = round_for_display(start + radius).min(max.unwrap_or(f64::MAX));
        (low, high)
    });
    let comment = format_guess_comment(declared_bounds.is_none());
    match variable.scalar_type.and_then(ScalarType::get_integer_range) {
        Some((type_min, type_max)) => {
            let low = low.floor().max(type_min);
            let high = high.ceil().min(type_max);
            format!("type = \"integer\"\nrange = [{low}, {high}]{comment}")
        }
        None => format!("range = [{low:?}, {high:?}]{comment}"),
    }
}

fn discard_unbounded(value: Option<f64>) -> Option<f64> {
    value.filter(|value| value.abs() < UNBOUNDED_MAGNITUDE)
}

fn round_for_display(value: f64) -> f64 {
    format_number(value).parse().unwrap_or(value)
}
