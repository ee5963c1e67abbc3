//! The statistics of an experiment over all of its rows.

use serde::Serialize;

use super::definition::Experiment;
use super::published::OriginalTool;
use super::row_result::{CellStatistics, RowResult, SignificanceTest};
use super::statistics::{
    Bootstrap, BootstrapEstimate, apply_holm_correction, compute_geometric_mean, compute_mean,
};
use super::trial_set::TrialSet;

/// A difference is significant if its adjusted p-value is below this.
pub const SIGNIFICANCE_LEVEL: f64 = 0.05;

/// All statistics of an experiment, as `compare --json` prints them.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// The experiment's title.
    pub title: String,
    /// The number of trials that have not run yet.
    pub missing_trials: usize,
    /// The published tool that scores are relative to.
    #[serde(rename = "rival")]
    pub baseline_tool: Option<String>,
    /// One for each variant.
    pub variants: Vec<VariantSummary>,
    /// One for each published tool.
    pub tools: Vec<ToolSummary>,
    /// One for each variant that implements the method of a published tool.
    pub originals: Vec<OriginalComparison>,
    /// One for each row.
    pub rows: Vec<RowResult>,
}

impl Comparison {
    /// Computes the statistics of the finished `trials`, which may be incomplete.
    pub fn new(experiment: &Experiment, trials: &TrialSet) -> Self {
        let published = &experiment.published;
        let rows: Vec<RowResult> =
            experiment.rows.iter().map(|row| RowResult::new(experiment, row, trials)).collect();
        let scored_rows: Vec<&RowResult> = rows.iter().filter(|row| row.is_scored).collect();
        let finished_count: usize =
            rows.iter().flat_map(|row| &row.cells).flatten().map(|cell| cell.trial_count).sum();
        Self {
            title: experiment.title.clone(),
            missing_trials: experiment.count_trials() - finished_count,
            baseline_tool: published.baseline_index.map(|index| published.tools[index].clone()),
            variants: (0..experiment.variants.len())
                .map(|index| VariantSummary::new(experiment, index, &scored_rows))
                .collect(),
            tools: (0..published.tools.len())
                .map(|index| ToolSummary::new(experiment, index, &scored_rows))
                .collect(),
            originals: published
                .originals
                .iter()
                .map(|&original| OriginalComparison::new(experiment, original, &scored_rows))
                .collect(),
            rows,
        }
    }
}

/// The statistics of one variant over the scored rows. The optional ones are `None` if there is no such row.
#[derive(Clone, Debug, Serialize)]
pub struct VariantSummary {
    /// The variant's label.
    pub label: String,
    /// The geometric mean of the rows' costs.
    pub cost: Option<BootstrapEstimate>,
    /// `cost` divided by that of the first variant.
    pub ratio_to_first: Option<BootstrapEstimate>,
    /// The geometric mean of the baseline tool's mean divided by the cost, over the rows where that tool has one.
    pub score: Option<BootstrapEstimate>,
    /// The mean over rows of the fraction of solved trials.
    #[serde(rename = "solved")]
    pub solved_fraction: Option<f64>,
    /// The number of rows with no solved trial. Their cost depends only on the budget and the number of seeds,
    /// so it may be an underestimate.
    pub rows_unsolved: usize,
    /// The number of rows that are significantly better than the first variant's, after Holm's correction.
    pub rows_better: usize,
    /// The number of rows that are significantly worse.
    pub rows_worse: usize,
    /// The CPU time of proposing, evaluating and fitting, per simulation.
    #[serde(rename = "own_seconds")]
    pub overhead_seconds: Option<f64>,
    /// The wall time of one simulation.
    pub simulator_seconds: Option<f64>,
}

impl VariantSummary {
    fn new(experiment: &Experiment, variant_index: usize, rows: &[&RowResult]) -> Self {
        let cells = list_cells(rows, variant_index);
        let cost = compute_overall_cost(&cells);
        let first_cost = compute_overall_cost(&list_cells(rows, 0));
        let score = experiment.published.baseline_index.and_then(|index| compute_score(rows, &cells, index));
        let significant_tests = list_significant_tests(&cells);
        Self {
            label: experiment.variants[variant_index].label.clone(),
            cost: cost.as_ref().map(Bootstrap::to_estimate),
            ratio_to_first: cost
                .zip(first_cost)
                .map(|(cost, first_cost)| cost.divide_by(&first_cost).to_estimate()),
            score,
            solved_fraction: compute_mean(
                cells.iter().map(|cell| cell.solved_count as f64 / cell.trial_count as f64),
            ),
            rows_unsolved: cells.iter().filter(|cell| cell.solved_count == 0).count(),
            rows_better: significant_tests.iter().filter(|test| test.z > 0.0).count(),
            rows_worse: significant_tests.iter().filter(|test| test.z < 0.0).count(),
            overhead_seconds: compute_seconds_per_simulation(&cells, |cell| cell.overhead_seconds),
            simulator_seconds: compute_seconds_per_simulation(&cells, |cell| cell.simulator_seconds),
        }
    }
}

fn list_cells<'a>(rows: &[&'a RowResult], variant_index: usize) -> Vec<&'a CellStatistics> {
    rows.iter().filter_map(|row| row.cells[variant_index].as_ref()).collect()
}

fn compute_overall_cost(cells: &[&CellStatistics]) -> Option<Bootstrap> {
    Bootstrap::from_geometric_mean(cells.iter().map(|cell| &cell.cost_bootstrap))
}

/// `cells` has one element for each of the `rows`.
fn compute_score(
    rows: &[&RowResult],
    cells: &[&CellStatistics],
    baseline_index: usize,
) -> Option<BootstrapEstimate> {
    let mut row_scores = Vec::new();
    for (row, cell) in rows.iter().zip(cells) {
        if let Some(baseline_mean) = row.published[baseline_index].and_then(|figures| figures.mean) {
            row_scores.push(Bootstrap::from_constant(baseline_mean).divide_by(&cell.cost_bootstrap));
        }
    }
    Bootstrap::from_geometric_mean(&row_scores).map(|score| score.to_estimate())
}

fn list_significant_tests(cells: &[&CellStatistics]) -> Vec<SignificanceTest> {
    let tests = cells.iter().filter_map(|cell| cell.against_first);
    let p_values: Vec<f64> = tests.clone().map(|test| test.p).collect();
    let adjusted_p_values = apply_holm_correction(&p_values);
    tests
        .zip(adjusted_p_values)
        .filter_map(|(test, p_value)| (p_value < SIGNIFICANCE_LEVEL).then_some(test))
        .collect()
}

fn compute_seconds_per_simulation(
    cells: &[&CellStatistics],
    get_seconds: fn(&CellStatistics) -> f64,
) -> Option<f64> {
    let simulation_count: usize = cells.iter().map(|cell| cell.simulation_count).sum();
    let total_seconds: f64 = cells.iter().copied().map(get_seconds).sum();
    (simulation_count > 0).then(|| total_seconds / simulation_count as f64)
}

/// The results of a published tool over the scored rows where it has a mean.
#[derive(Clone, Debug, Serialize)]
pub struct ToolSummary {
    /// The tool's name.
    pub name: String,
    /// The number of those rows.
    #[serde(rename = "rows")]
    pub row_count: usize,
    /// The geometric mean of its means.
    pub mean: Option<f64>,
}

impl ToolSummary {
    fn new(experiment: &Experiment, tool_index: usize, rows: &[&RowResult]) -> Self {
        let means: Vec<f64> = rows.iter().filter_map(|row| row.published[tool_index]?.mean).collect();
        Self {
            name: experiment.published.tools[tool_index].clone(),
            row_count: means.len(),
            mean: compute_geometric_mean(means),
        }
    }
}

/// A variant and the published tool whose method it implements, over the scored rows that both solve.
#[derive(Clone, Debug, Serialize)]
pub struct OriginalComparison {
    /// The variant's label.
    pub label: String,
    /// The tool's name.
    pub tool: String,
    /// The number of scored rows that both solve.
    #[serde(rename = "rows")]
    pub common_row_count: usize,
    /// The number of scored rows that the variant solves and on which the tool failed.
    #[serde(rename = "only_ours")]
    pub variant_only_count: usize,
    /// The number of scored rows that only the tool solves.
    #[serde(rename = "only_theirs")]
    pub tool_only_count: usize,
    /// The geometric mean of the variant's costs.
    pub cost: Option<f64>,
    /// The geometric mean of the tool's costs.
    #[serde(rename = "their_cost")]
    pub tool_cost: Option<f64>,
    /// The variant's cost divided by the tool's.
    pub ratio: Option<BootstrapEstimate>,
}

impl OriginalComparison {
    fn new(experiment: &Experiment, original: OriginalTool, rows: &[&RowResult]) -> Self {
        let mut common_cells = Vec::new();
        let mut tool_costs = Vec::new();
        let mut variant_only_count = 0;
        let mut tool_only_count = 0;
        for row in rows {
            let Some(cell) = &row.cells[original.variant_index] else { continue };
            let Some(figures) = row.published[original.tool_index] else { continue };
            let tool_cost = figures.compute_cost(row.budget);
            if cell.solved_count == 0 {
                tool_only_count += usize::from(tool_cost.is_some() || figures.solved_count > Some(0));
            } else if let Some(tool_cost) = tool_cost {
                common_cells.push(cell);
                tool_costs.push(tool_cost);
            } else {
                variant_only_count += usize::from(figures.solved_count == Some(0));
            }
        }
        let cost = compute_overall_cost(&common_cells);
        let tool_cost = compute_geometric_mean(tool_costs);
        Self {
            label: experiment.variants[original.variant_index].label.clone(),
            tool: experiment.published.tools[original.tool_index].clone(),
            common_row_count: common_cells.len(),
            variant_only_count,
            tool_only_count,
            cost: cost.as_ref().map(|cost| cost.to_estimate().value),
            tool_cost,
            ratio: cost
                .zip(tool_cost)
                .map(|(cost, tool_cost)| cost.divide_by(&Bootstrap::from_constant(tool_cost)).to_estimate()),
        }
    }
}
