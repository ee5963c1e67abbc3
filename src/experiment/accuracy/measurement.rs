//! Measures the accuracy of all variants on one row with one seed.

use std::collections::HashSet;

use rand::RngExt;

use super::score::{AccuracyScore, ScoreTable};
use crate::engine;
use crate::error::Result;
use crate::experiment::definition::AccuracyDesign;
use crate::experiment::row::ExperimentRow;
use crate::experiment::variant::StrategyVariant;
use crate::history::{History, Sample};
use crate::signal::{Space, Trace};
use crate::strategy::{Round, create_round_rng};
use crate::system::{Fault, System, SystemContext};

/// The round indices of the random streams for inputs. Those of the strategies are the training sizes.
const TRAINING_STREAM: u64 = u64::MAX;
const TEST_STREAM: u64 = u64::MAX - 1;

pub struct SeedMeasurement {
    pub scores: ScoreTable,
    pub simulation_count: usize,
}

/// Scores all `variants` on the same training and test samples.
pub fn measure_seed(
    variants: &[StrategyVariant],
    design: &AccuracyDesign,
    row: &ExperimentRow,
    seed: u64,
    context: &SystemContext,
) -> Result<SeedMeasurement, Fault> {
    let space = &row.task.space;
    let max_training_size = design.training_sizes[design.training_sizes.len() - 1];
    let training_inputs = sample_inputs(space, seed, TRAINING_STREAM, max_training_size);
    let training_ids: HashSet<u64> =
        training_inputs.iter().map(|input| space.hash_stimulus(&input.decisions)).collect();
    let mut test_inputs = sample_inputs(space, seed, TEST_STREAM, design.test_input_count);
    test_inputs.retain(|input| !training_ids.contains(&space.hash_stimulus(&input.decisions)));

    let mut simulator = RowSimulator::new(row, context);
    let test_samples = simulator.simulate_test_inputs(test_inputs)?;
    let test_points: Vec<Vec<f64>> = test_samples.iter().map(|sample| sample.decisions.clone()).collect();

    let mut history = History::new(row.task.clone());
    let mut strategies = variants
        .iter()
        .map(|variant| variant.create_strategy(&history))
        .collect::<Result<Vec<_>>>()
        .map_err(|error| Fault::CannotStart(error.to_string()))?;
    let mut scores = vec![Vec::new(); strategies.len()];
    for (training_size, input) in (1..).zip(training_inputs) {
        let trace = simulator.add_sample(&mut history, input)?;
        for (strategy, variant_scores) in strategies.iter_mut().zip(&mut scores) {
            strategy.observe(&history, trace.as_ref());
            if design.training_sizes.contains(&training_size) {
                let rng = create_round_rng(seed, training_size as u64);
                let mut round = Round { history: &history, requirement: 0, pending: &[], rng };
                let forecasts = strategy.forecast(&mut round, &test_points).unwrap_or_default();
                variant_scores.push(AccuracyScore::new(&row.task, &test_samples, &forecasts));
            }
        }
    }
    Ok(SeedMeasurement { scores, simulation_count: simulator.simulation_count })
}

struct SeededInput {
    decisions: Vec<f64>,
    simulator_seed: u32,
}

fn sample_inputs(space: &Space, seed: u64, stream: u64, input_count: usize) -> Vec<SeededInput> {
    let mut rng = create_round_rng(seed, stream);
    (0..input_count)
        .map(|_| {
            let mut decisions: Vec<f64> = (0..space.dimension()).map(|_| rng.random()).collect();
            space.project_to_feasible(&mut decisions);
            SeededInput { decisions, simulator_seed: rng.random::<u32>() >> 1 }
        })
        .collect()
}

/// Simulates inputs on the system of a row, and counts the simulations.
struct RowSimulator<'a> {
    row: &'a ExperimentRow,
    context: &'a SystemContext,
    system: Box<dyn System>,
    simulation_count: usize,
    last_failure: Option<String>,
}

impl<'a> RowSimulator<'a> {
    fn new(row: &'a ExperimentRow, context: &'a SystemContext) -> Self {
        let system = row.problem.simulator.create_system(context);
        Self { row, context, system, simulation_count: 0, last_failure: None }
    }

    /// Returns the samples of the simulations that succeed, or an error if there is none.
    fn simulate_test_inputs(&mut self, inputs: Vec<SeededInput>) -> Result<Vec<Sample>, Fault> {
        let mut history = History::new(self.row.task.clone());
        for input in inputs {
            self.add_sample(&mut history, input)?;
        }
        let mut samples = history.samples;
        samples.retain(|sample| sample.trace.is_some());
        if samples.is_empty() {
            let reason = self.last_failure.as_deref().unwrap_or("the training set holds all that were drawn");
            return Err(Fault::Failed(format!("no unseen input is left: {reason}")));
        }
        Ok(samples)
    }

    /// Simulates `input` and appends the sample to `history`. Returns the trace, unless the simulation failed.
    fn add_sample(&mut self, history: &mut History, input: SeededInput) -> Result<Option<Trace>, Fault> {
        let (robustness, trace) = match self.evaluate_input(&input) {
            Ok((robustness, trace)) => (robustness, Some(trace)),
            Err(Fault::Failed(reason)) => {
                self.last_failure = Some(reason);
                (f64::INFINITY, None)
            }
            Err(error) => return Err(error),
        };
        history.add_sample(input.decisions, vec![robustness], trace.as_ref());
        Ok(trace)
    }

    /// Returns the upper bound of the robustness, and the trace.
    fn evaluate_input(&mut self, input: &SeededInput) -> Result<(f64, Trace), Fault> {
        if self.context.interrupt.is_raised() {
            return Err(Fault::Interrupted);
        }
        let task = &self.row.task;
        self.simulation_count += 1;
        self.system.set_id(self.simulation_count);
        let trace = engine::simulate(
            &mut *self.system,
            task.space.create_stimulus(&input.decisions),
            &task.outputs,
            task.early_termination,
            input.simulator_seed.into(),
        )?;
        let evaluation =
            task.requirements[0].judge(&trace).map_err(|error| Fault::Failed(error.to_string()))?;
        Ok((evaluation.upper, trace))
    }
}
