//! Runs the simulations of `estimate`.

use std::fs;
use std::num::NonZero;
use std::path::Path;
use std::thread;

use super::options::{Choices, EstimateOptions};
use super::results::{collect_chosen_values, create_probability_estimate, find_stop_reason};
use crate::analysis::probability::{InputDistribution, count_violations, measure_rare_event, search_choices};
use crate::api::control::Control;
use crate::api::simulate::read_stimulus;
use crate::engine::Sampler;
use crate::error::{Error, Result};
use crate::problem::Problem;
use crate::report::estimate::{EstimateResult, ProbabilityEstimate};
use crate::report::explanation;
use crate::report::result::FORMAT;
use crate::run_directory::layout::create_file_stems;
use crate::signal::{CsvTable, Space, Stimulus, to_csv};

/// Computes a confidence interval for each requirement's probability of violation. After an interrupt, it returns
/// the intervals so far.
pub fn estimate(problem: &Problem, options: &EstimateOptions, control: &Control) -> Result<EstimateResult> {
    options.validate().map_err(|error| Error::Argument(error.to_string()))?;
    let task = problem.create_task(&options.requirements)?;
    let names: Vec<&String> = problem.select_requirements(&options.requirements)?.into_keys().collect();
    let inputs = create_input_distribution(&task.space, options, control)?;
    let is_searched = options.choices != Choices::Uniform;
    if !problem.is_noisy && (is_searched || matches!(inputs, InputDistribution::Fixed(_))) {
        control
            .progress
            .print_notice("note: the input is fixed and the system is not `noisy`, so nothing may be random");
    }
    if let Some(directory) = &options.save_inputs {
        fs::create_dir_all(directory).map_err(Error::io(directory))?;
    }
    let job_count = options.jobs.unwrap_or_else(|| get_default_job_count(problem));
    let systems =
        (0..job_count).map(|_| problem.simulator.create_system(&control.create_context())).collect();

    let budget = options.get_budget(names.len());
    let shares_simulations = !is_searched && !options.rare;
    // The cost of a search is not known in advance.
    let expected_count = if shares_simulations { options.compute_max_trials().min(budget) } else { 0 };
    let on_progress = |count: usize| control.progress.update(count, expected_count.max(count), String::new);
    let mut sampler = Sampler::new(&task, systems, &control.interrupt, &on_progress)?;
    let requirements = if shares_simulations {
        estimate_jointly(&mut sampler, &names, &inputs, budget, options)
    } else {
        estimate_separately(&mut sampler, &names, &inputs, budget, options)
    };
    control.progress.finish();
    let requirements = requirements?;
    Ok(EstimateResult {
        format: FORMAT,
        seed: options.seed,
        confidence: options.confidence,
        threshold: options.threshold,
        simulations: sampler.simulation_count(),
        failed_simulations: sampler.failure_count(),
        early_terminations: sampler.early_termination_count(),
        last_failure: sampler.last_failure().map(String::from),
        stop_reason: find_stop_reason(&sampler, budget, &requirements),
        requirements,
    })
}

fn create_input_distribution(
    space: &Space,
    options: &EstimateOptions,
    control: &Control,
) -> Result<InputDistribution> {
    Ok(match &options.input {
        Some(path) => {
            InputDistribution::Fixed(read_stimulus(space, &CsvTable::read(path)?, &control.progress)?)
        }
        None if space.dimension() == 0 => InputDistribution::Fixed(space.create_stimulus(&[])),
        None => InputDistribution::Uniform,
    })
}

fn get_default_job_count(problem: &Problem) -> usize {
    if problem.simulator.is_built_in() { thread::available_parallelism().map_or(1, NonZero::get) } else { 1 }
}

/// Plain Monte Carlo, in which all requirements share the simulations.
fn estimate_jointly(
    sampler: &mut Sampler,
    names: &[&String],
    inputs: &InputDistribution,
    budget: usize,
    options: &EstimateOptions,
) -> Result<Vec<ProbabilityEstimate>> {
    let space = &sampler.task.space;
    let requirement_indices: Vec<usize> = (0..names.len()).collect();
    let rule = options.create_stopping_rule(budget);
    let measurements = count_violations(sampler, &requirement_indices, inputs, &rule, options.seed)?;
    names
        .iter()
        .zip(measurements)
        .map(|(name, measurement)| create_probability_estimate(name, measurement, space, options.threshold))
        .collect()
}

/// Runs a separate search for each requirement, with an equal part of the remaining budget. At most half of that
/// part is used to search the choices.
fn estimate_separately(
    sampler: &mut Sampler,
    names: &[&String],
    inputs: &InputDistribution,
    budget: usize,
    options: &EstimateOptions,
) -> Result<Vec<ProbabilityEstimate>> {
    let space = &sampler.task.space;
    let mut estimates = Vec::new();
    for (index, file_stem) in create_file_stems(names.iter().copied()).into_iter().enumerate() {
        let initial_count = sampler.simulation_count();
        let requirement_budget = (budget - initial_count) / (names.len() - index);
        let search_budget = options.get_search_budget().min(requirement_budget / 2);
        let decisions = options
            .choices
            .to_search_direction()
            .map(|direction| search_choices(sampler, index, direction, search_budget, options.seed))
            .transpose()?;
        let chosen_inputs =
            decisions.as_ref().map(|decisions| InputDistribution::Fixed(space.create_stimulus(decisions)));
        let inputs = chosen_inputs.as_ref().unwrap_or(inputs);

        let mut search_count = sampler.simulation_count() - initial_count;
        let remaining_budget = requirement_budget - search_count;
        let measurement = if options.rare {
            let rare_options = options.create_rare_event_options(remaining_budget);
            let measurement = measure_rare_event(sampler, index, inputs, rare_options)?;
            search_count = sampler.simulation_count() - initial_count - measurement.counts.total;
            measurement
        } else {
            let rule = options.create_stopping_rule(remaining_budget);
            count_violations(sampler, &[index], inputs, &rule, options.seed)?.remove(0)
        };

        let mut estimate = create_probability_estimate(names[index], measurement, space, options.threshold)?;
        estimate.search_simulations = search_count;
        if let Some(decisions) = &decisions {
            estimate.choices = Some(collect_chosen_values(space, decisions));
            estimate.choice_descriptions = explanation::describe_stimulus(space, decisions);
            if let Some(directory) = &options.save_inputs {
                write_input(&directory.join(format!("{file_stem}.csv")), space.create_stimulus(decisions))?;
            }
        }
        estimates.push(estimate);
    }
    Ok(estimates)
}

fn write_input(path: &Path, stimulus: Stimulus) -> Result<()> {
    let trace = stimulus.into_trace().map_err(|error| Error::file(path, error))?;
    fs::write(path, to_csv(&trace)).map_err(Error::io(path))
}
