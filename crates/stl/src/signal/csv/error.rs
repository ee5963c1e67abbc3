//! The reasons for which CSV input is rejected. NumberedLine and column numbers start at 1.

use std::io;
use std::path::Path;

use crate::error::Error;

#[derive(Debug, thiserror::Error)]
pub(super) enum CsvError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the file is over {} GiB", .max_bytes >> 30)]
    FileTooLarge { max_bytes: u64 },
    #[error("line {line_number}: the row is over {} MiB", .max_bytes >> 20)]
    RowTooLong { line_number: usize, max_bytes: usize },
    #[error("the file has more than {max_rows} rows")]
    TooManyRows { max_rows: usize },
    #[error("there are more than {max_columns} columns")]
    TooManyColumns { max_columns: usize },
    #[error("this is not UTF-8 text (it may be UTF-16 or a workbook); save it as CSV UTF-8")]
    NotUtf8,
    #[error("the file is empty")]
    Empty,
    #[error(
        "found no header with a column `time`, separated by commas, semicolons or tabs, within {max_lines} lines; \
         the first line is {first_line:?}"
    )]
    MissingHeader { max_lines: usize, first_line: String },
    #[error("line {line_number}: `{name}` may be the time or a signal; name the time column `time`")]
    AmbiguousTimeColumn { line_number: usize, name: String },
    #[error("line {line_number}: `{unit}` is not a known unit of time; give time in seconds")]
    UnknownTimeUnit { line_number: usize, unit: String },
    #[error("line {line_number}: {}", join_name_errors(.errors))]
    InvalidNames { line_number: usize, errors: Vec<NameError> },
    #[error(
        "line {line_number} is a row of numbers above the header on line {header_line_number}; move the header \
         above it, or delete the row"
    )]
    RowAboveHeader { line_number: usize, header_line_number: usize },
    #[error("there are no rows of numbers under the header on line {header_line_number}")]
    NoRows { header_line_number: usize },
    #[error(
        "line {line_number}: a quotation mark opens a cell that is not closed before the next numbers or the end \
         of the file; remove the mark, or close it on the same line"
    )]
    UnclosedQuote { line_number: usize },
    #[error(
        "line {line_number} starts with `#` but has a timestamp, so it may be a comment or a sample; delete the \
         row or the `#`"
    )]
    AmbiguousComment { line_number: usize },
    #[error(
        "line {line_number} has {cell_count} cells, and the header has {column_count}; if decimals are written \
         with commas, separate the cells with semicolons"
    )]
    TooManyCells { line_number: usize, cell_count: usize, column_count: usize },
    #[error(
        "line {line_number}: time goes back from {previous} to {current}{}",
        .ambiguous_text.as_ref().map(|text| format!(" (`{text}` is read as a decimal)")).unwrap_or_default()
    )]
    TimeDecreases { line_number: usize, previous: f64, current: f64, ambiguous_text: Option<String> },
    #[error("there is no column `{name}`; the header has: {}", .column_names.join(", "))]
    MissingColumn { name: String, column_names: Vec<String> },
    #[error(transparent)]
    Column(#[from] ColumnError),
}

impl CsvError {
    /// Converts to the public error for the file at `path`.
    pub fn with_path(self, path: &Path) -> Error {
        match self {
            Self::Io(source) => Error::Io { path: path.into(), source },
            error => Error::file(path, error),
        }
    }
}

/// An invalid column name in the header.
#[derive(Debug, thiserror::Error)]
pub(super) enum NameError {
    #[error("column {column_number} has no name")]
    Missing { column_number: usize },
    #[error("column {column_number} repeats the name `{name}` of column {first_column_number}")]
    Duplicate { column_number: usize, first_column_number: usize, name: String },
}

fn join_name_errors(errors: &[NameError]) -> String {
    const MAX_LISTED_ERRORS: usize = 10;
    let messages: Vec<String> = errors.iter().take(MAX_LISTED_ERRORS).map(NameError::to_string).collect();
    messages.join(", and ")
}

/// An error that is reported only if its column is used.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum ColumnError {
    #[error(
        "line {line_number}, column {column_number}: `{name}`{} {cause}",
        .timestamp.as_ref().map(|timestamp| format!(" at t = {timestamp}")).unwrap_or_default()
    )]
    InvalidCell {
        line_number: usize,
        column_number: usize,
        name: String,
        /// The text of the row's timestamp, unless that is the invalid cell.
        timestamp: Option<String>,
        cause: CellError,
    },
    #[error(
        "line {line_number}: `{text}` is ambiguous, as it may be a decimal or have a thousands separator; write \
         numbers with one decimal mark and no thousands separators, or separate the cells with commas and write \
         decimal points"
    )]
    AmbiguousNumber { line_number: usize, text: String },
}

/// Why a cell holds no finite number.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum CellError {
    #[error("is empty")]
    Empty,
    #[error("is {0}, which is not a finite number")]
    NotFinite(f64),
    #[error("is {0:?}, which is not a plain number; leave out thousands separators")]
    GroupedDigits(String),
    #[error("is {0:?}, which is not a plain number")]
    NotNumeric(String),
}
