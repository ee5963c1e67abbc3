//! The statistics of one row of an experiment.

use serde::Serialize;

use super::definition::Experiment;
use super::published::PublishedFigures;
use super::row::ExperimentRow;
use super::statistics::{
    Bootstrap, BootstrapEstimate, TrialCost, compute_a12, compute_log_rank, compute_mean, compute_p_value,
};
use super::trial::Trial;
use super::trial_set::TrialSet;
use crate::statistics::{QuantileMethod, compute_median};

/// The results of all variants and published tools on one row.
#[derive(Clone, Debug, Serialize)]
pub struct RowResult {
    /// The problem's name in tables.
    pub problem: String,
    /// The label of the row's requirements.
    pub requirement: String,
    /// The number of requirements that one search targets.
    #[serde(rename = "requirements")]
    pub requirement_count: usize,
    /// The maximum number of simulations of a trial.
    pub budget: usize,
    /// Whether the summaries include this row: the file does not exclude it, and every variant has trials on it.
    #[serde(rename = "scored")]
    pub is_scored: bool,
    /// One for each variant; `None` while it has no trial.
    pub cells: Vec<Option<CellStatistics>>,
    /// One for each published tool.
    pub published: Vec<Option<PublishedFigures>>,
}

impl RowResult {
    pub(super) fn new(experiment: &Experiment, row: &ExperimentRow, trials: &TrialSet) -> Self {
        let mut cells: Vec<Option<CellStatistics>> = experiment
            .variants
            .iter()
            .map(|variant| CellStatistics::from_trials(&trials.list_trials(row, variant)))
            .collect();
        if let [Some(first), others @ ..] = cells.as_mut_slice() {
            for cell in others.iter_mut().flatten() {
                cell.against_first = Some(SignificanceTest::new(&cell.trial_costs, &first.trial_costs));
            }
        }
        Self {
            problem: row.problem_name.clone(),
            requirement: row.requirement_label.clone(),
            requirement_count: row.requirement_names.len(),
            budget: row.budget,
            is_scored: row.is_scored && cells.iter().all(Option::is_some),
            cells,
            published: experiment.published.list_figures(&row.problem_name, &row.requirement_label),
        }
    }
}

/// The statistics of one variant on one row. Counts and times are totals over its trials.
#[derive(Clone, Debug, Serialize)]
pub struct CellStatistics {
    /// The number of finished trials.
    #[serde(rename = "trials")]
    pub trial_count: usize,
    /// The number of trials that falsified every requirement of the row.
    #[serde(rename = "solved")]
    pub solved_count: usize,
    /// The mean number of simulations of the solved trials.
    pub mean: Option<f64>,
    /// The median number of simulations of the solved trials.
    pub median: Option<f64>,
    /// The simulations of all trials, divided by the number of solved trials.
    pub cost: BootstrapEstimate,
    /// The mean number of requirements that a trial falsified.
    #[serde(rename = "violated")]
    pub mean_violated_count: f64,
    /// The mean number of simulations up to a trial's last violation, over the trials that have one.
    pub last_violation: Option<f64>,
    /// The minimum over trials of [`Trial::compute_max_robustness`].
    #[serde(with = "crate::json_float")]
    pub lowest_robustness: f64,
    /// The number of simulations.
    #[serde(rename = "simulations")]
    pub simulation_count: usize,
    /// The number of simulations that failed.
    #[serde(rename = "failed_simulations")]
    pub failure_count: usize,
    /// The number of simulations that terminated before the horizon.
    #[serde(rename = "early_terminations")]
    pub early_termination_count: usize,
    /// The CPU time of proposing, evaluating and fitting.
    #[serde(rename = "own_seconds")]
    pub overhead_seconds: f64,
    /// The wall time of the simulations.
    pub simulator_seconds: f64,
    /// The test against the first variant; `None` for that variant, and while it has no trial.
    pub against_first: Option<SignificanceTest>,
    /// One for each trial, ordered by seed.
    #[serde(skip)]
    pub trial_costs: Vec<TrialCost>,
    #[serde(skip)]
    pub(super) cost_bootstrap: Bootstrap,
}

impl CellStatistics {
    /// Returns `None` if `trials` is empty.
    fn from_trials(trials: &[&Trial]) -> Option<Self> {
        let lowest_robustness = trials.iter().map(|trial| trial.compute_max_robustness()).reduce(f64::min)?;
        let trial_costs: Vec<TrialCost> = trials
            .iter()
            .map(|trial| TrialCost { simulation_count: trial.simulation_count, is_solved: trial.is_solved() })
            .collect();
        let solved_costs =
            trial_costs.iter().filter(|cost| cost.is_solved).map(|cost| cost.simulation_count as f64);
        let cost_bootstrap = Bootstrap::from_trial_costs(&trial_costs);
        let violation_count = trials.iter().flat_map(|trial| trial.iter_violations()).count();
        let last_violations = trials
            .iter()
            .filter_map(|trial| trial.iter_violations().map(|outcome| outcome.simulation_count).max());
        Some(Self {
            trial_count: trials.len(),
            solved_count: solved_costs.clone().count(),
            mean: compute_mean(solved_costs.clone()),
            median: compute_median(solved_costs, QuantileMethod::Linear),
            cost: cost_bootstrap.to_estimate(),
            mean_violated_count: violation_count as f64 / trials.len() as f64,
            last_violation: compute_mean(last_violations.map(|count| count as f64)),
            lowest_robustness,
            simulation_count: trials.iter().map(|trial| trial.simulation_count).sum(),
            failure_count: trials.iter().map(|trial| trial.failure_count).sum(),
            early_termination_count: trials.iter().map(|trial| trial.early_termination_count).sum(),
            overhead_seconds: trials.iter().map(|trial| trial.overhead_seconds).sum(),
            simulator_seconds: trials.iter().map(|trial| trial.simulator_seconds).sum(),
            against_first: None,
            trial_costs,
            cost_bootstrap,
        })
    }
}

/// A test of one variant against a reference variant on the same row.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct SignificanceTest {
    /// The log-rank statistic, which is positive if the variant needs fewer simulations.
    pub z: f64,
    /// The two-sided p-value of `z`.
    pub p: f64,
    /// The Vargha-Delaney effect size, which is above 0.5 if the variant needs fewer simulations.
    pub a12: f64,
}

impl SignificanceTest {
    fn new(costs: &[TrialCost], reference_costs: &[TrialCost]) -> Self {
        let z = compute_log_rank(costs, reference_costs);
        Self { z, p: compute_p_value(z), a12: compute_a12(costs, reference_costs) }
    }
}
