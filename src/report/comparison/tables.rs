//! The tables of an experiment that compares strategies.

use crate::experiment::statistics::BootstrapEstimate;
use crate::experiment::{
    CellStatistics, Comparison, OriginalComparison, PublishedFigures, RowResult, SIGNIFICANCE_LEVEL,
    VariantSummary,
};
use crate::report::table::{CellIndex, MISSING_VALUE, Table, format_optional_statistic};
use crate::report::text::format_statistic;

/// With fewer trials in a cell, bootstrap intervals are too narrow.
const MIN_RELIABLE_TRIALS: usize = 10;

/// A smaller p-value is written with an exponent.
const MIN_POSITIONAL_P_VALUE: f64 = 1e-4;

/// A column of a table with a row for each `T`.
struct TableColumn<'a, T> {
    heading: &'a str,
    /// `None` stands for a missing value.
    format_cell: &'a dyn Fn(&T) -> Option<String>,
}

impl<'a, T> TableColumn<'a, T> {
    fn new(heading: &'a str, format_cell: &'a dyn Fn(&T) -> Option<String>) -> Self {
        Self { heading, format_cell }
    }
}

fn list_headings<T>(columns: &[TableColumn<T>]) -> Vec<String> {
    to_strings(columns.iter().map(|column| column.heading))
}

fn format_row<T>(columns: &[TableColumn<T>], item: &T) -> Vec<String> {
    columns.iter().map(|column| fill_missing((column.format_cell)(item))).collect()
}

/// One row for each variant.
pub fn create_summary_table(comparison: &Comparison) -> Table {
    let scored_rows: Vec<&RowResult> = comparison.rows.iter().filter(|row| row.is_scored).collect();
    let is_first = |variant: &VariantSummary| variant.label == comparison.variants[0].label;
    let format_ratio =
        |variant: &VariantSummary| variant.ratio_to_first.filter(|_| !is_first(variant)).map(format_estimate);
    let format_wins = |variant: &VariantSummary| {
        (!is_first(variant)).then(|| format!("{}/{}", variant.rows_better, variant.rows_worse))
    };

    let mut columns: Vec<TableColumn<VariantSummary>> = Vec::new();
    let mut notes = Vec::new();
    if comparison.missing_trials > 0 {
        notes.push(format!("Incomplete: {} trials have not run.", comparison.missing_trials));
    }
    columns.push(TableColumn::new("Strategy", &|variant| Some(variant.label.clone())));
    columns.push(TableColumn::new("Cost", &|variant| variant.cost.map(format_estimate)));
    notes.push(format!(
        "Over {} of {} rows. Cost is the geometric mean of the simulations spent per violation found, \
         with its 95% bootstrap interval. Times are per simulation.",
        scored_rows.len(),
        comparison.rows.len()
    ));
    if comparison.variants.len() > 1 {
        columns.push(TableColumn::new("Ratio to first", &format_ratio));
        columns.push(TableColumn::new("Better/worse", &format_wins));
        notes.push(format!(
            "Better/worse counts the rows that differ from the first strategy (log-rank test, \
             Holm-adjusted p below {SIGNIFICANCE_LEVEL})."
        ));
    }
    if let Some(baseline_tool) =
        comparison.tools.iter().find(|tool| Some(&tool.name) == comparison.baseline_tool.as_ref())
    {
        columns.push(TableColumn::new("Score", &|variant| variant.score.map(format_estimate)));
        notes.push(format!(
            "Score is the geometric mean of {}'s published mean over our cost, on the {} rows where it has \
             one; above 1 is better.",
            baseline_tool.name, baseline_tool.row_count
        ));
    }
    if comparison.variants.iter().any(|variant| variant.rows_unsolved > 0) {
        columns.push(TableColumn::new("Unsolved rows", &|variant| Some(variant.rows_unsolved.to_string())));
        notes.push("An unsolved row is charged twice what it spent; its true cost may be far higher.".into());
    }
    columns.push(TableColumn::new("Solved", &|variant| {
        Some(format!("{:.1}%", 100.0 * variant.solved_fraction?))
    }));
    columns.push(TableColumn::new("Own ms", &|variant| variant.overhead_seconds.map(format_milliseconds)));
    columns.push(TableColumn::new("Simulator ms", &|variant| {
        variant.simulator_seconds.map(format_milliseconds)
    }));
    if scored_rows
        .iter()
        .flat_map(|row| row.cells.iter().flatten())
        .any(|cell| cell.trial_count < MIN_RELIABLE_TRIALS)
    {
        notes.push(format!("With fewer than {MIN_RELIABLE_TRIALS} seeds, intervals are too narrow."));
    }
    Table {
        title: "Summary".into(),
        note: notes.join(" "),
        header: list_headings(&columns),
        label_column_count: 1,
        rows: comparison.variants.iter().map(|variant| format_row(&columns, variant)).collect(),
        ..Table::default()
    }
}

/// One row for each requirement, and one column for each variant and published tool.
pub fn create_cost_table(comparison: &Comparison) -> Table {
    let mut table = Table {
        title: "Cost by requirement".into(),
        note: "Simulations spent per violation found; the lowest is bold. In parentheses, the trials solved \
               if not all were. Published columns give the mean of the solved trials alone, which is at \
               most their cost."
            .into(),
        header: to_strings(["Problem", "Requirement"]),
        label_column_count: 2,
        ..Table::default()
    };
    table.header.extend(comparison.variants.iter().map(|variant| variant.label.clone()));
    table.header.extend(comparison.tools.iter().map(|tool| format!("{} (published)", tool.name)));

    for (row_index, row) in comparison.rows.iter().enumerate() {
        let suffix = if row.is_scored { "" } else { " (not scored)" };
        let mut cells = vec![row.problem.clone(), format!("{}{suffix}", row.requirement)];
        cells.extend(row.cells.iter().map(|cell| fill_missing(cell.as_ref().map(format_cost))));
        cells
            .extend(row.published.iter().map(|published| fill_missing(published.map(format_published_mean))));
        table.rows.push(cells);
        for variant_index in find_cheapest_variants(row) {
            table
                .bold_cells
                .insert(CellIndex { row: row_index, column: table.label_column_count + variant_index });
        }
    }

    let mut means = to_strings(["Geometric mean", ""]);
    for variant in &comparison.variants {
        means.push(format_optional_statistic(variant.cost.map(|cost| cost.value)));
    }
    for tool in &comparison.tools {
        means.push(fill_missing(
            tool.mean.map(|mean| format!("{} ({} rows)", format_statistic(mean), tool.row_count)),
        ));
    }
    table.rows.push(means);
    table
}

/// The indices of the variants with the lowest cost among those that solved `row`; none if there is only one variant.
fn find_cheapest_variants(row: &RowResult) -> Vec<usize> {
    let costs: Vec<Option<f64>> = row
        .cells
        .iter()
        .map(|cell| cell.as_ref().filter(|cell| cell.solved_count > 0).map(|cell| cell.cost.value))
        .collect();
    let min_cost = costs.iter().flatten().copied().reduce(f64::min);
    if costs.len() < 2 || min_cost.is_none() {
        return Vec::new();
    }
    (0..costs.len()).filter(|&variant_index| costs[variant_index] == min_cost).collect()
}

/// One row for each variant that reimplements a published tool; `None` if none does.
pub fn create_originals_table(comparison: &Comparison) -> Option<Table> {
    let columns: [TableColumn<OriginalComparison>; _] = [
        TableColumn::new("Strategy", &|pair| Some(pair.label.clone())),
        TableColumn::new("Original", &|pair| Some(pair.tool.clone())),
        TableColumn::new("Rows both solve", &|pair| Some(pair.common_row_count.to_string())),
        TableColumn::new("Cost", &|pair| pair.cost.map(format_statistic)),
        TableColumn::new("Original's cost", &|pair| pair.tool_cost.map(format_statistic)),
        TableColumn::new("Ratio", &|pair| pair.ratio.map(format_estimate)),
        TableColumn::new("Only ours solves", &|pair| Some(pair.variant_only_count.to_string())),
        TableColumn::new("Only the original", &|pair| Some(pair.tool_only_count.to_string())),
    ];
    (!comparison.originals.is_empty()).then(|| Table {
        title: "Against the originals".into(),
        note: "Geometric means over the scored rows that both solve at least once; a ratio below 1 is better. The \
               original's unsolved trials are charged our budget, and its figures are taken as exact."
            .into(),
        header: list_headings(&columns),
        label_column_count: 2,
        rows: comparison.originals.iter().map(|pair| format_row(&columns, pair)).collect(),
        ..Table::default()
    })
}

/// The simulations until the last violation; `None` unless a row searches several requirements together.
pub fn create_multi_requirement_table(comparison: &Comparison) -> Option<Table> {
    let format_cell = |cell: &CellStatistics| {
        Some(format!(
            "{} ({})",
            format_statistic(cell.last_violation?),
            format_statistic(cell.mean_violated_count)
        ))
    };
    let rows = comparison.rows.iter().map(|row| {
        let mut cells = vec![row.problem.clone(), row.requirement_count.to_string()];
        cells.extend(row.cells.iter().map(|cell| fill_missing(cell.as_ref().and_then(format_cell))));
        cells
    });
    let variant_labels = comparison.variants.iter().map(|variant| &*variant.label);
    comparison.rows.iter().any(|row| row.requirement_count > 1).then(|| Table {
        title: "Simulations against the number of requirements".into(),
        note: "The mean simulations until the last violation of a trial. In parentheses, the mean number of \
               requirements that were violated."
            .into(),
        header: to_strings(["Problem", "Requirements"].into_iter().chain(variant_labels)),
        label_column_count: 1,
        rows: rows.collect(),
        ..Table::default()
    })
}

/// The requirements that no variant violated; `None` if there are none.
pub fn create_unsolved_table(comparison: &Comparison) -> Option<Table> {
    let rows: Vec<Vec<String>> = comparison.rows.iter().filter_map(format_unsolved_row).collect();
    (!rows.is_empty()).then(|| Table {
        title: "Never violated".into(),
        note: "No trial of any strategy violated these. That is not a proof that they hold.".into(),
        header: to_strings(["Problem", "Requirement", "Simulations", "Lowest robustness"]),
        label_column_count: 2,
        rows,
        ..Table::default()
    })
}

/// `None` if `row` was solved or has no trials.
fn format_unsolved_row(row: &RowResult) -> Option<Vec<String>> {
    let cells = row.cells.iter().flatten();
    if cells.clone().any(|cell| cell.solved_count > 0) {
        return None;
    }
    let min_robustness = cells.clone().map(|cell| cell.lowest_robustness).reduce(f64::min)?;
    let simulation_count: usize = cells.map(|cell| cell.simulation_count).sum();
    Some(vec![
        row.problem.clone(),
        row.requirement.clone(),
        simulation_count.to_string(),
        format_statistic(min_robustness),
    ])
}

/// One row for each pair of a requirement and a variant or published tool.
pub fn create_details_table(comparison: &Comparison) -> Table {
    let columns: [TableColumn<CellStatistics>; _] = [
        TableColumn::new("Solved", &|cell| Some(format!("{}/{}", cell.solved_count, cell.trial_count))),
        TableColumn::new("Mean", &|cell| cell.mean.map(format_statistic)),
        TableColumn::new("Median", &|cell| cell.median.map(format_statistic)),
        TableColumn::new("Cost", &|cell| Some(format_estimate(cell.cost))),
        TableColumn::new("p", &|cell| cell.against_first.map(|test| format_p_value(test.p))),
        TableColumn::new("A12", &|cell| cell.against_first.map(|test| format!("{:.2}", test.a12))),
        TableColumn::new("Lowest robustness", &|cell| Some(format_statistic(cell.lowest_robustness))),
        TableColumn::new("Failed simulations", &|cell| Some(cell.failure_count.to_string())),
        TableColumn::new("Own s", &|cell| {
            Some(format_statistic(cell.overhead_seconds / cell.trial_count as f64))
        }),
        TableColumn::new("Simulator s", &|cell| {
            Some(format_statistic(cell.simulator_seconds / cell.trial_count as f64))
        }),
    ];
    let mut columns = Vec::from(columns);
    let format_terminations = |cell: &CellStatistics| Some(cell.early_termination_count.to_string());
    if comparison
        .rows
        .iter()
        .flat_map(|row| row.cells.iter().flatten())
        .any(|cell| cell.early_termination_count > 0)
    {
        columns.push(TableColumn::new("Early terminations", &format_terminations));
    }
    let label_headings = to_strings(["Problem", "Requirement", "Strategy"]);
    let label_column_count = label_headings.len();
    let header = [label_headings, list_headings(&columns)].concat();
    let mut rows = Vec::new();
    for row in &comparison.rows {
        let mut append_row = |label: &str, values: Vec<String>| {
            let mut cells = [to_strings([&*row.problem, &row.requirement, label]), values].concat();
            cells.resize(header.len(), MISSING_VALUE.into());
            rows.push(cells);
        };
        for (variant, cell) in comparison.variants.iter().zip(&row.cells) {
            append_row(
                &variant.label,
                cell.as_ref().map(|cell| format_row(&columns, cell)).unwrap_or_default(),
            );
        }
        for (tool, published) in comparison.tools.iter().zip(&row.published) {
            if let Some(published) = *published {
                let values = vec![
                    format_published_rate(published),
                    format_optional_statistic(published.mean),
                    format_optional_statistic(published.median),
                ];
                append_row(&format!("{} (published)", tool.name), values);
            }
        }
    }
    Table {
        title: "Details".into(),
        note: "Mean and median are the simulations of the solved trials. p is the log-rank test against the \
               first strategy, unadjusted, with unsolved trials censored at the budget. A12 is the chance \
               that a trial beats one of the first strategy's. Times are per trial."
            .into(),
        header,
        label_column_count,
        rows,
        ..Table::default()
    }
}

fn to_strings<'a>(texts: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    texts.into_iter().map(String::from).collect()
}

fn fill_missing(text: Option<String>) -> String {
    text.unwrap_or_else(|| MISSING_VALUE.into())
}

fn format_estimate(BootstrapEstimate { value, low, high }: BootstrapEstimate) -> String {
    format!("{} ({}-{})", format_statistic(value), format_statistic(low), format_statistic(high))
}

fn format_milliseconds(seconds: f64) -> String {
    format_statistic(seconds * 1e3)
}

fn format_p_value(p_value: f64) -> String {
    if p_value < MIN_POSITIONAL_P_VALUE { format!("{p_value:.0e}") } else { format!("{p_value:.4}") }
}

fn format_cost(cell: &CellStatistics) -> String {
    let cost = format_statistic(cell.cost.value);
    if cell.solved_count == cell.trial_count {
        cost
    } else {
        format!("{cost} ({}/{})", cell.solved_count, cell.trial_count)
    }
}

fn format_published_mean(published: PublishedFigures) -> String {
    let mean = format_optional_statistic(published.mean);
    if published.solved_count == Some(published.trial_count) {
        mean
    } else {
        format!("{mean} ({})", format_published_rate(published))
    }
}

fn format_published_rate(published: PublishedFigures) -> String {
    let solved_count = published.solved_count.map_or("?".into(), |count| count.to_string());
    format!("{solved_count}/{}", published.trial_count)
}
