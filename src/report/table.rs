//! A table of strings as plain text, Markdown, LaTeX or a view for a template. Every cell is escaped.

use std::collections::HashSet;
use std::iter;

use serde::Serialize;

use super::text::{format_statistic, replace_unprintable};

/// The content of a cell that has no value.
pub const MISSING_VALUE: &str = "-";

/// Cells are padded to at most this many characters.
const MAX_COLUMN_WIDTH: usize = 80;

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub title: String,
    /// Explains the columns.
    pub note: String,
    pub header: Vec<String>,
    /// The number of leading columns that hold labels, aligned left. The others hold numbers, aligned right.
    pub label_column_count: usize,
    pub rows: Vec<Vec<String>>,
    pub bold_cells: HashSet<CellIndex>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CellIndex {
    pub row: usize,
    pub column: usize,
}

/// The argument of the macro `table` in `components.html`.
#[derive(Serialize)]
pub struct TableView {
    title: String,
    note: String,
    header: Vec<CellView>,
    rows: Vec<Vec<CellView>>,
}

#[derive(Serialize)]
struct CellView {
    text: String,
    is_numeric: bool,
    is_bold: bool,
}

/// How a text format writes a cell.
struct CellSyntax {
    escape: fn(&str) -> String,
    bold_start: &'static str,
    bold_end: &'static str,
}

const PLAIN_SYNTAX: CellSyntax = CellSyntax { escape: escape_plain, bold_start: "", bold_end: "" };
const MARKDOWN_SYNTAX: CellSyntax = CellSyntax { escape: escape_markdown, bold_start: "**", bold_end: "**" };
const LATEX_SYNTAX: CellSyntax = CellSyntax { escape: escape_latex, bold_start: "\\textbf{", bold_end: "}" };

impl Table {
    /// Aligned columns for a terminal, without the title and the note.
    pub fn to_text(&self) -> String {
        let lines = self.align_cells(&PLAIN_SYNTAX);
        lines.iter().map(|cells| format!("{}\n", cells.join("  ").trim_end())).collect()
    }

    pub fn to_markdown(&self) -> String {
        let mut lines = self.align_cells(&MARKDOWN_SYNTAX);
        let delimiters = lines[0].iter().enumerate().map(|(column, heading)| {
            let alignment = if self.is_numeric(column) { ":" } else { "-" };
            "-".repeat(heading.chars().count().max(2) - 1) + alignment
        });
        lines.insert(1, delimiters.collect());
        let body: String = lines.iter().map(|cells| format!("| {} |\n", cells.join(" | "))).collect();
        format!("## {}\n\n{}\n\n{body}", escape_markdown(&self.title), escape_markdown(&self.note))
    }

    /// Needs the packages `booktabs` and `longtable`.
    pub fn to_latex(&self) -> String {
        let lines = self.align_cells(&LATEX_SYNTAX);
        let lines: Vec<String> = lines.iter().map(|cells| format!("{} \\\\\n", cells.join(" & "))).collect();
        let alignments: String =
            (0..self.header.len()).map(|column| if self.is_numeric(column) { 'r' } else { 'l' }).collect();
        let caption = format!("{}. {}", escape_latex(&self.title), escape_latex(&self.note));
        let header = format!("\\toprule\n{}\\midrule\n", lines[0]);
        let body = lines[1..].concat();
        format!(
            "\\begin{{longtable}}{{{alignments}}}\n\\caption{{{caption}}} \\\\\n\
             {header}\\endfirsthead\n{header}\\endhead\n{body}\\bottomrule\n\\end{{longtable}}\n"
        )
    }

    pub fn to_view(&self) -> TableView {
        TableView {
            title: self.title.clone(),
            note: self.note.clone(),
            header: self.create_cells(&self.header, None),
            rows: self
                .rows
                .iter()
                .enumerate()
                .map(|(row, texts)| self.create_cells(texts, Some(row)))
                .collect(),
        }
    }

    /// `row` is `None` for the header.
    fn create_cells(&self, texts: &[String], row: Option<usize>) -> Vec<CellView> {
        let create_cell = |(column, text): (usize, &String)| CellView {
            text: text.clone(),
            is_numeric: self.is_numeric(column),
            is_bold: row.is_some_and(|row| self.bold_cells.contains(&CellIndex { row, column })),
        };
        texts.iter().enumerate().map(create_cell).collect()
    }

    fn is_numeric(&self, column: usize) -> bool {
        column >= self.label_column_count
    }

    /// The header and the rows, with each cell escaped and padded to the width of its column.
    fn align_cells(&self, syntax: &CellSyntax) -> Vec<Vec<String>> {
        let view = self.to_view();
        let mut lines: Vec<Vec<String>> = iter::once(&view.header)
            .chain(&view.rows)
            .map(|cells| cells.iter().map(|cell| syntax.format_cell(cell)).collect())
            .collect();
        for column in 0..self.header.len() {
            let max_length = lines.iter().map(|cells| cells[column].chars().count()).max().unwrap_or(0);
            let width = max_length.min(MAX_COLUMN_WIDTH);
            for cell in lines.iter_mut().map(|cells| &mut cells[column]) {
                *cell = if self.is_numeric(column) {
                    format!("{cell:>width$}")
                } else {
                    format!("{cell:<width$}")
                };
            }
        }
        lines
    }
}

impl CellSyntax {
    fn format_cell(&self, cell: &CellView) -> String {
        let text = (self.escape)(&cell.text);
        if cell.is_bold { format!("{}{text}{}", self.bold_start, self.bold_end) } else { text }
    }
}

pub fn format_optional_statistic(value: Option<f64>) -> String {
    value.map_or_else(|| MISSING_VALUE.into(), format_statistic)
}

fn escape_plain(text: &str) -> String {
    text.chars().map(replace_unprintable).collect()
}

pub fn escape_markdown(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        match character {
            '<' => escaped += "&lt;",
            '\\' | '`' | '*' | '_' | '[' | '|' | '&' | '~' | '$' | '#' => escaped.extend(['\\', character]),
            _ => escaped.push(replace_unprintable(character)),
        }
    }
    escaped
}

fn escape_latex(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        match character {
            '\\' => escaped += "\\textbackslash{}",
            '~' => escaped += "\\textasciitilde{}",
            '^' => escaped += "\\textasciicircum{}",
            '<' => escaped += "\\textless{}",
            '>' => escaped += "\\textgreater{}",
            '|' => escaped += "\\textbar{}",
            // At the start of a row, these would be arguments of the preceding line break.
            '[' | '*' => escaped.extend(['{', character, '}']),
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => escaped.extend(['\\', character]),
            _ => escaped.push(replace_unprintable(character)),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cell_is_escaped_in_markdown_and_latex() {
        let rows = vec![vec!["[<b>|\\x_1]\n&".into()]];
        let table = Table { header: vec!["a".into()], label_column_count: 1, rows, ..Table::default() };
        assert!(table.to_markdown().contains(r"| \[&lt;b>\|\\x\_1] \& |"));
        assert!(
            table.to_latex().contains(r"{[}\textless{}b\textgreater{}\textbar{}\textbackslash{}x\_1] \& \\")
        );
    }
}
