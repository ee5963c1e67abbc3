//! Runs the measurements of all rows and seeds, and aggregates their scores.

use serde::Serialize;

use super::measurement::measure_seed;
use super::score::{AccuracyScore, ScoreTable};
use crate::error::{Error, Result};
use crate::experiment::definition::{AccuracyDesign, Experiment};
use crate::experiment::runner::run_in_parallel;
use crate::system::{Fault, SystemContext};

/// The results of an experiment with the table `[accuracy]`.
#[derive(Clone, Debug, Serialize)]
pub struct Accuracy {
    /// The experiment's title.
    pub title: String,
    /// The sizes of the training and test sets.
    #[serde(flatten)]
    pub design: AccuracyDesign,
    /// The label of each variant.
    pub labels: Vec<String>,
    /// The mean correlations and median errors over the scored rows.
    pub summary: ScoreTable,
    /// One for each row.
    pub rows: Vec<RowAccuracy>,
    /// The number of simulations of all rows and seeds.
    #[serde(rename = "simulations")]
    pub simulation_count: usize,
}

/// The accuracy of all variants on one row.
#[derive(Clone, Debug, Serialize)]
pub struct RowAccuracy {
    /// The problem's name in tables.
    pub problem: String,
    /// The requirement's name.
    pub requirement: String,
    /// The mean correlations and median errors over the seeds.
    pub scores: ScoreTable,
    /// Each seed with its scores, in ascending order.
    #[serde(skip)]
    pub scores_by_seed: Vec<(u64, ScoreTable)>,
}

#[derive(Clone, Copy)]
struct MeasurementJob {
    row_index: usize,
    seed: u64,
}

impl Accuracy {
    /// Measures each row once for each seed, and calls `on_finished` after each. Returns `None` if it is interrupted.
    pub fn measure(
        experiment: &Experiment,
        design: &AccuracyDesign,
        thread_count: usize,
        context: &SystemContext,
        mut on_finished: impl FnMut(),
    ) -> Result<Option<Self>> {
        let mut jobs = Vec::new();
        for (row_index, row) in experiment.rows.iter().enumerate() {
            jobs.extend(row.seeds.iter().map(|&seed| MeasurementJob { row_index, seed }));
        }
        let run_job = |&job: &MeasurementJob| {
            let row = &experiment.rows[job.row_index];
            match measure_seed(&experiment.variants, design, row, job.seed, context) {
                Ok(measurement) => Ok(Some((job, measurement))),
                Err(Fault::Interrupted) => Ok(None),
                Err(error) => Err(Error::Simulator(format!(
                    "{} {}, seed {}: {error}",
                    row.problem_name, row.requirement_label, job.seed
                ))),
            }
        };
        let mut scores_by_row = vec![Vec::new(); experiment.rows.len()];
        let mut simulation_count = 0;
        run_in_parallel(&jobs, thread_count, context, run_job, |(job, measurement)| {
            scores_by_row[job.row_index].push((job.seed, measurement.scores));
            simulation_count += measurement.simulation_count;
            on_finished();
            Ok(())
        })?;
        let is_complete = scores_by_row.iter().map(Vec::len).sum::<usize>() == jobs.len();
        Ok(is_complete.then(|| Self::new(experiment, design, scores_by_row, simulation_count)))
    }

    fn new(
        experiment: &Experiment,
        design: &AccuracyDesign,
        scores_by_row: Vec<Vec<(u64, ScoreTable)>>,
        simulation_count: usize,
    ) -> Self {
        let variant_count = experiment.variants.len();
        let size_count = design.training_sizes.len();
        let mut rows = Vec::new();
        for (row, mut scores_by_seed) in experiment.rows.iter().zip(scores_by_row) {
            scores_by_seed.sort_by_key(|(seed, _)| *seed);
            fill_missing_errors(&mut scores_by_seed, variant_count);
            rows.push(RowAccuracy {
                problem: row.problem_name.clone(),
                requirement: row.requirement_label.clone(),
                scores: aggregate_scores(
                    scores_by_seed.iter().map(|(_, scores)| scores),
                    variant_count,
                    size_count,
                ),
                scores_by_seed,
            });
        }
        let scored_rows = rows.iter().zip(&experiment.rows).filter(|(_, row)| row.is_scored);
        Self {
            title: experiment.title.clone(),
            design: design.clone(),
            labels: experiment.variants.iter().map(|variant| variant.label.clone()).collect(),
            summary: aggregate_scores(
                scored_rows.map(|(accuracy, _)| &accuracy.scores),
                variant_count,
                size_count,
            ),
            rows,
            simulation_count,
        }
    }
}

/// If a variant predicts outputs for some seed and training size, its missing errors are failed fits. Sets them
/// to infinity.
fn fill_missing_errors(scores_by_seed: &mut [(u64, ScoreTable)], variant_count: usize) {
    for variant_index in 0..variant_count {
        if scores_by_seed
            .iter()
            .flat_map(|(_, scores)| &scores[variant_index])
            .any(|score| score.error.is_some())
        {
            for score in scores_by_seed.iter_mut().flat_map(|(_, scores)| &mut scores[variant_index]) {
                score.error.get_or_insert(f64::INFINITY);
            }
        }
    }
}

/// Aggregates `tables` element-wise.
fn aggregate_scores<'a>(
    tables: impl Iterator<Item = &'a ScoreTable> + Clone,
    variant_count: usize,
    size_count: usize,
) -> ScoreTable {
    let mut aggregate = vec![Vec::new(); variant_count];
    for (variant_index, variant_scores) in aggregate.iter_mut().enumerate() {
        for size_index in 0..size_count {
            variant_scores.push(AccuracyScore::from_aggregate(
                tables.clone().map(|table| table[variant_index][size_index]),
            ));
        }
    }
    aggregate
}
