//! Writes an experiment's trials as a submission.

use std::iter;
use std::path::Path;

use super::benchmark::{Benchmark, F16_AIRSPEED, F16_ALTITUDES};
use super::input_rules::MAX_SAMPLING_INTERVAL;
use crate::error::{Error, Result};
use crate::experiment::definition::Experiment;
use crate::experiment::row::ExperimentRow;
use crate::experiment::trial_set::TrialSet;
use crate::experiment::variant::StrategyVariant;
use crate::signal::Stimulus;

const HEADER: &str = "system,property,instance,falsified,robustness,simulations,stop time,simulation time,\
                      total time,parameters,input";

/// Returns an error if a requirement of `experiment` is not in the competition.
pub fn check_exportable(experiment: &Experiment) -> Result<()> {
    for row in &experiment.rows {
        for requirement in &row.requirement_names {
            find_benchmark(row, requirement)?;
        }
    }
    Ok(())
}

/// Writes the trials of `variant` to `path`, with every number at full precision.
pub fn export_trials(
    path: &Path,
    experiment: &Experiment,
    trials: &TrialSet,
    variant: &StrategyVariant,
) -> Result<()> {
    let to_file_error = |error| Error::file(path, error);
    let mut writer = csv::Writer::from_path(path).map_err(to_file_error)?;
    writer.write_record(HEADER.split(',')).map_err(to_file_error)?;
    for row in &experiment.rows {
        let space = &row.task.space;
        for (requirement_index, requirement) in row.requirement_names.iter().enumerate() {
            let (benchmark, instance) = find_benchmark(row, requirement)?;
            for trial in trials.list_trials(row, variant) {
                let outcome = &trial.outcomes[requirement_index];
                let stimulus =
                    outcome.counterexample.as_ref().map(|decisions| space.create_stimulus(decisions));
                let robustness = outcome.robustness.is_finite().then(|| outcome.robustness.to_string());
                let parameters =
                    stimulus.as_ref().filter(|_| benchmark.family == "f16").map(format_f16_parameters);
                let input =
                    stimulus.as_ref().filter(|stimulus| !stimulus.inputs.is_empty()).map(format_input_matrix);
                let record = [
                    benchmark.systems[0].into(),
                    benchmark.properties[0].into(),
                    instance.to_string(),
                    if stimulus.is_some() { "yes" } else { "no" }.into(),
                    robustness.unwrap_or_default(),
                    outcome.simulation_count.to_string(),
                    space.horizon().to_string(),
                    trial.simulator_seconds.to_string(),
                    (trial.simulator_seconds + trial.overhead_seconds).to_string(),
                    parameters.unwrap_or_default(),
                    input.unwrap_or_default(),
                ];
                writer.write_record(record).map_err(to_file_error)?;
            }
        }
    }
    writer.flush().map_err(Error::io(path))
}

/// Returns the benchmark and its instance.
fn find_benchmark(row: &ExperimentRow, requirement: &str) -> Result<(&'static Benchmark, usize)> {
    Benchmark::find_by_problem(&row.problem_name, requirement).ok_or_else(|| {
        Error::Argument(format!(
            "cannot export {} {requirement}: it is not in the competition",
            row.problem_name
        ))
    })
}

fn join_numbers(values: impl Iterator<Item = f64>) -> String {
    values.map(|value| value.to_string()).collect::<Vec<_>>().join(" ")
}

fn format_f16_parameters(stimulus: &Stimulus) -> String {
    let angles = stimulus.parameters.values().copied();
    format!("[{}]", join_numbers([F16_ALTITUDES[0], F16_AIRSPEED].into_iter().chain(angles)))
}

/// Formats the samples on both sides of each change, and enough others to count as a sampled signal. Both a
/// zero-order hold and linear interpolation then reproduce every sample.
fn format_input_matrix(stimulus: &Stimulus) -> String {
    let mut rows = Vec::new();
    let mut last_row_time = 0.0;
    for (index, &time) in stimulus.time.iter().enumerate() {
        let is_row_due = time - last_row_time >= MAX_SAMPLING_INTERVAL / 2.0;
        if is_boundary(stimulus, index) || is_boundary(stimulus, index + 1) || is_row_due {
            rows.push(join_numbers(
                iter::once(time).chain(stimulus.inputs.values().map(|values| values[index])),
            ));
            last_row_time = time;
        }
    }
    format!("[{}]", rows.join("; "))
}

/// Whether the stimulus starts, ends or changes just before the sample at `index`.
fn is_boundary(stimulus: &Stimulus, index: usize) -> bool {
    index == 0
        || index == stimulus.time.len()
        || stimulus.inputs.values().any(|values| values[index] != values[index - 1])
}
