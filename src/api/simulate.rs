//! Simulates one input from a CSV file.

use std::path::Path;

use super::control::Control;
use crate::engine;
use crate::error::Result;
use crate::problem::Problem;
use crate::report::Progress;
use crate::signal::{CsvTable, Space, Stimulus, Trace, find_held_sample};
use crate::system::Fault;

/// Why a CSV file does not describe an input.
#[derive(Debug, thiserror::Error)]
enum InputError {
    #[error("the first row is at t = {time}; an input needs a value from t = 0")]
    LateStart { time: f64 },
    #[error("the parameter `{name}` changes at t = {time}")]
    VaryingParameter { name: String, time: f64 },
}

/// Simulates the input in the CSV file at `input_path`, each row of which holds until the next. The inner error is
/// the simulator's.
pub fn simulate(
    problem: &Problem,
    input_path: &Path,
    seed: u64,
    control: &Control,
) -> Result<Result<Trace, Fault>> {
    let stimulus = read_stimulus(&problem.space, &CsvTable::read(input_path)?, &control.progress)?;
    let mut system = problem.simulator.create_system(&control.create_context());
    let outcome =
        engine::simulate(system.as_mut(), stimulus, &problem.outputs, problem.early_termination, seed);
    report_termination(&outcome, control);
    Ok(outcome)
}

/// Gives a notice if the system ended the simulation before the horizon.
pub(super) fn report_termination(outcome: &Result<Trace, Fault>, control: &Control) {
    if let Some(termination) = outcome.as_ref().ok().and_then(Trace::termination) {
        control.progress.print_notice(format!("note: {termination}"));
    }
}

/// The input in `table`, each row of which holds until the next. A value outside its range gets a notice.
pub(super) fn read_stimulus(space: &Space, table: &CsvTable, progress: &Progress) -> Result<Stimulus> {
    let start_time = table.time()[0];
    if start_time > 0.0 {
        return Err(table.create_error(InputError::LateStart { time: start_time }));
    }
    let row_indices: Vec<usize> =
        space.time.iter().map(|&time| find_held_sample(table.time(), time)).collect();
    let is_needed = |name: &str| table.has_column(name) || !space.is_implied(name);
    let mut stimulus = space.create_stimulus(&vec![0.5; space.dimension()]);
    stimulus.parameters.retain(|name, _| space.iter_switch_names().all(|switch| switch != name));
    for (name, values) in stimulus.inputs.iter_mut().filter(|(name, _)| is_needed(name)) {
        let column = table.get_column(name)?;
        *values = row_indices.iter().map(|&row_index| column[row_index]).collect();
    }
    for (name, value) in stimulus.parameters.iter_mut().filter(|(name, _)| is_needed(name)) {
        let column = table.get_column(name)?;
        *value = column[0];
        if let Some(row_index) = column.iter().position(|other| other != value) {
            return Err(table.create_error(InputError::VaryingParameter {
                name: name.clone(),
                time: table.time()[row_index],
            }));
        }
    }
    report_values_outside_ranges(space, &stimulus, progress);
    Ok(stimulus)
}

fn report_values_outside_ranges(space: &Space, stimulus: &Stimulus, progress: &Progress) {
    for (name, range) in space.iter_ranges() {
        let mut values = stimulus.inputs.get(name).into_iter().flatten().chain(stimulus.parameters.get(name));
        if let Some(value) = values.find(|value| !(range.low..=range.high).contains(value)) {
            progress.print_notice(format!(
                "note: `{name}` is {value}, outside its range [{}, {}]",
                range.low, range.high
            ));
        }
    }
}
