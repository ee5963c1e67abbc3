//! The output of an experiment that measures the accuracy of surrogates.

use super::documents::{escape_spreadsheet_cell, format_csv, format_tables, render_documents};
use crate::experiment::{Accuracy, AccuracyScore, ScoreTable};
use crate::report::table::{CellIndex, Table};
use crate::report::text::format_statistic;

const CSV_HEADER: &str = "problem,requirement,label,seed,training,correlation,error";

struct AccuracyMetric {
    title: &'static str,
    note: &'static str,
    get_value: fn(&AccuracyScore) -> Option<f64>,
    format_value: fn(f64) -> String,
    select_better: fn(f64, f64) -> f64,
}

const METRICS: [AccuracyMetric; 2] = [
    AccuracyMetric {
        title: "Rank correlation",
        note: "Spearman's correlation of forecast and real robustness on unseen inputs, by the number of \
               training traces. It is a mean, and 1 is best.",
        get_value: |score| score.correlation,
        format_value: |value| format!("{value:.2}"),
        select_better: f64::max,
    },
    AccuracyMetric {
        title: "Free-run error",
        note: "The root mean square error on unseen inputs, in standard deviations of each output that the \
               requirement reads, by the number of training traces. It is a median, and 0 is best.",
        get_value: |score| score.error,
        format_value: format_statistic,
        select_better: f64::min,
    },
];

/// The name and content of each result file.
pub fn render_files(accuracy: &Accuracy) -> Vec<(&'static str, String)> {
    let summary_tables = METRICS.iter().map(|metric| metric.create_summary_table(accuracy));
    let details_tables = METRICS.iter().map(|metric| metric.create_details_table(accuracy));
    let tables: Vec<Table> = summary_tables.chain(details_tables).collect();
    let mut result_files = vec![("accuracy.csv", format_measurements(accuracy))];
    result_files.extend(render_documents(&accuracy.title, &tables, None));
    result_files
}

/// The summary tables, for a terminal.
pub fn format_summary(accuracy: &Accuracy) -> String {
    format_tables(METRICS.iter().map(|metric| metric.create_summary_table(accuracy)))
}

impl AccuracyMetric {
    fn create_summary_table(&self, accuracy: &Accuracy) -> Table {
        let mut table = self.create_empty_table(accuracy, &["Surrogate"]);
        self.append_rows(&mut table, &[], &accuracy.labels, &accuracy.summary);
        table
    }

    fn create_details_table(&self, accuracy: &Accuracy) -> Table {
        let mut table = self.create_empty_table(accuracy, &["Problem", "Requirement", "Surrogate"]);
        table.title += " of each requirement";
        for row in &accuracy.rows {
            self.append_rows(
                &mut table,
                &[row.problem.clone(), row.requirement.clone()],
                &accuracy.labels,
                &row.scores,
            );
        }
        table
    }

    /// A table with the `label_headings`, and a column for each size of the training set.
    fn create_empty_table(&self, accuracy: &Accuracy, label_headings: &[&str]) -> Table {
        let training_sizes = accuracy.design.training_sizes.iter().map(usize::to_string);
        Table {
            title: self.title.into(),
            note: self.note.into(),
            header: label_headings.iter().map(ToString::to_string).chain(training_sizes).collect(),
            label_column_count: label_headings.len(),
            ..Table::default()
        }
    }

    /// Appends a row for each variant, after the `leading_cells`. The best value of each column is bold.
    fn append_rows(
        &self,
        table: &mut Table,
        leading_cells: &[String],
        variant_labels: &[String],
        scores: &ScoreTable,
    ) {
        for (label, variant_scores) in variant_labels.iter().zip(scores) {
            let mut cells = leading_cells.to_vec();
            cells.push(label.clone());
            for (size_index, value) in variant_scores.iter().map(self.get_value).enumerate() {
                let column_values = scores.iter().filter_map(|other| (self.get_value)(&other[size_index]));
                if value.is_some_and(f64::is_finite) && value == column_values.reduce(self.select_better) {
                    table.bold_cells.insert(CellIndex { row: table.rows.len(), column: cells.len() });
                }
                cells.push(value.map(self.format_value).unwrap_or_default());
            }
            table.rows.push(cells);
        }
    }
}

fn format_measurements(accuracy: &Accuracy) -> String {
    let format_value = |value: Option<f64>| value.map(|value| format!("{value:?}")).unwrap_or_default();
    let mut records = Vec::new();
    for row in &accuracy.rows {
        for (variant_index, variant_label) in accuracy.labels.iter().enumerate() {
            let labels =
                [&row.problem, &row.requirement, variant_label].map(|label| escape_spreadsheet_cell(label));
            for (seed, scores) in &row.scores_by_seed {
                for (training_size, score) in
                    accuracy.design.training_sizes.iter().zip(&scores[variant_index])
                {
                    let values = [
                        seed.to_string(),
                        training_size.to_string(),
                        format_value(score.correlation),
                        format_value(score.error),
                    ];
                    records.push([&labels[..], &values].concat());
                }
            }
        }
    }
    format_csv(CSV_HEADER, records)
}
