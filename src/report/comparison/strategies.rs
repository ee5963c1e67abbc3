//! The output of an experiment that compares strategies.

use super::documents::{
    ComparisonPlots, RowPlot, escape_spreadsheet_cell, format_csv, format_tables, render_documents,
};
use super::solved_plot::SolvedPlot;
use super::tables;
use crate::experiment::{Comparison, Experiment, TrialSet};

/// With more variants and published tools than this, the cost table is too wide for a terminal.
const MAX_TERMINAL_COST_COLUMNS: usize = 6;

const TRIALS_HEADER: &str = "problem,requirement,label,strategy,options,budget,seed,solved,simulations,\
                             failed_simulations,robustness,own_seconds,simulator_seconds";

/// The name and content of each result file.
pub fn render_files(
    experiment: &Experiment,
    trials: &TrialSet,
    comparison: &Comparison,
) -> Vec<(&'static str, String)> {
    let mut all_tables = vec![tables::create_summary_table(comparison)];
    all_tables.extend(tables::create_originals_table(comparison));
    all_tables.extend(tables::create_multi_requirement_table(comparison));
    all_tables.push(tables::create_cost_table(comparison));
    all_tables.extend(tables::create_unsolved_table(comparison));
    all_tables.push(tables::create_details_table(comparison));

    let overall_plot = SolvedPlot::from_comparison(comparison);
    let row_plots = comparison.rows.iter().map(|row| RowPlot {
        caption: format!("{} {}", row.problem, row.requirement),
        plot: SolvedPlot::from_row(row),
    });
    let plots = ComparisonPlots { overall: &overall_plot, rows: row_plots.collect() };

    let mut result_files =
        vec![("trials.csv", format_trials(experiment, trials)), ("solved.svg", overall_plot.render_svg())];
    result_files.extend(render_documents(&comparison.title, &all_tables, Some(plots)));
    result_files
}

/// The tables of `comparison` that fit a terminal, with the summary last.
pub fn terminal(comparison: &Comparison) -> String {
    let has_cost_table = comparison.variants.len() + comparison.tools.len() <= MAX_TERMINAL_COST_COLUMNS;
    let optional_tables = [
        has_cost_table.then(|| tables::create_cost_table(comparison)),
        tables::create_unsolved_table(comparison),
        tables::create_multi_requirement_table(comparison),
        tables::create_originals_table(comparison),
        Some(tables::create_summary_table(comparison)),
    ];
    format_tables(optional_tables.into_iter().flatten())
}

fn format_trials(experiment: &Experiment, trials: &TrialSet) -> String {
    let mut records = Vec::new();
    for row in &experiment.rows {
        for variant in &experiment.variants {
            let labels = [
                &row.problem_name,
                &row.requirement_label,
                &variant.label,
                &variant.strategy,
                &variant.format_options(),
            ]
            .map(|label| escape_spreadsheet_cell(label));
            for trial in trials.list_trials(row, variant) {
                let values = [
                    row.budget.to_string(),
                    trial.seed.to_string(),
                    trial.is_solved().to_string(),
                    trial.simulation_count.to_string(),
                    trial.failure_count.to_string(),
                    format!("{:?}", trial.compute_max_robustness()),
                    format!("{:.6}", trial.overhead_seconds),
                    format!("{:.6}", trial.simulator_seconds),
                ];
                records.push([&labels[..], &values].concat());
            }
        }
    }
    format_csv(TRIALS_HEADER, records)
}
