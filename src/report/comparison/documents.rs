//! The output formats that both kinds of experiment share.

use serde::Serialize;

use super::solved_plot::SolvedPlot;
use crate::report::markup::render_template;
use crate::report::table::{Table, TableView, escape_markdown};

/// The view of `comparison.html`.
#[derive(Serialize)]
struct ComparisonPage<'a> {
    title: &'a str,
    tables: Vec<TableView>,
    /// Shown after the first table.
    plots: Option<ComparisonPlots<'a>>,
}

#[derive(Serialize)]
pub struct ComparisonPlots<'a> {
    pub overall: &'a SolvedPlot,
    pub rows: Vec<RowPlot>,
}

#[derive(Serialize)]
pub struct RowPlot {
    pub caption: String,
    pub plot: SolvedPlot,
}

/// The names and contents of the HTML, Markdown and LaTeX files with the `tables`.
pub fn render_documents(
    title: &str,
    tables: &[Table],
    plots: Option<ComparisonPlots>,
) -> Vec<(&'static str, String)> {
    let join_tables = |render: fn(&Table) -> String| tables.iter().map(render).collect::<Vec<_>>().join("\n");
    let page = ComparisonPage { title, tables: tables.iter().map(Table::to_view).collect(), plots };
    vec![
        ("tables.md", format!("# {}\n\n{}", escape_markdown(title), join_tables(Table::to_markdown))),
        (
            "tables.tex",
            format!("% Needs \\usepackage{{booktabs, longtable}}\n\n{}", join_tables(Table::to_latex)),
        ),
        ("report.html", render_template("comparison.html", &page)),
    ]
}

/// The `tables` with their titles, for a terminal.
pub fn format_tables(tables: impl IntoIterator<Item = Table>) -> String {
    let texts = tables.into_iter().map(|table| format!("{}\n{}", table.title, table.to_text()));
    texts.collect::<Vec<_>>().join("\n")
}

/// A CSV file with the line `header`, and then the `records`.
pub fn format_csv(header: &str, records: Vec<Vec<String>>) -> String {
    let mut writer = csv::Writer::from_writer(format!("{header}\n").into_bytes());
    for record in records {
        writer.write_record(record).expect("the records have equal lengths");
    }
    let bytes = writer.into_inner().expect("a write to memory cannot fail");
    String::from_utf8(bytes).expect("the records are UTF-8")
}

/// `text`, prefixed with an apostrophe if a spreadsheet would evaluate it as a formula.
pub fn escape_spreadsheet_cell(text: &str) -> String {
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text.into() }
}
