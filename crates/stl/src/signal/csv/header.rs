//! Finds the header among the lines above the first data row.

use std::collections::HashMap;

use super::cell::is_number;
use super::error::{CsvError, NameError};
use super::lines::NumberedLine;
use super::name::unescape_formula;
use super::record::CsvRecord;
use super::time_column::{TimeColumn, TimeUnit};

/// The header must be among this many first lines.
const MAX_PREAMBLE_LINES: usize = 1_000;
const MAX_COLUMNS: usize = 20_000;
/// The number of characters of a line that an error message quotes.
const MAX_QUOTED_CHARACTERS: usize = 80;

/// In order of preference, if several give the same number of columns.
const SEPARATORS: [u8; 4] = *b",;\t|";

pub(super) struct CsvHeader {
    pub names: Vec<String>,
    pub separator: u8,
    pub time_column: TimeColumn,
    pub line_number: usize,
}

impl CsvHeader {
    /// Parses `line` with the separator that gives the most columns, if one of them is a time column.
    fn parse(line: &NumberedLine) -> Option<Self> {
        let candidates = SEPARATORS.iter().filter_map(|&separator| {
            // NumPy writes its header as a comment.
            let names = split_cells(line.text.trim_start_matches('#'), separator);
            let time_column = TimeColumn::find(&names)?;
            Some(Self { names, separator, time_column, line_number: line.number })
        });
        candidates.rev().max_by_key(|header| header.names.len())
    }

    fn has_timestamp(&self, cells: &[String]) -> bool {
        cells.get(self.time_column.index).is_some_and(|cell| is_number(cell))
    }

    /// Whether `line`, which is above this header, has the form of its data rows.
    fn matches_data_row(&self, line: &NumberedLine) -> bool {
        let cells = split_cells(&line.text, self.separator);
        !line.text.starts_with('#')
            && cells.len() == self.names.len()
            && self.has_timestamp(&cells)
            && cells.iter().filter(|cell| is_number(cell)).count() > 1
    }

    pub fn parse_time_unit(&self) -> Result<TimeUnit, CsvError> {
        let Some(unit) = &self.time_column.unit else { return Ok(TimeUnit::SECOND) };
        TimeUnit::parse(unit)
            .ok_or_else(|| CsvError::UnknownTimeUnit { line_number: self.line_number, unit: unit.clone() })
    }

    /// The index and name of each named column other than the time column.
    pub fn iter_signal_columns(&self) -> impl Iterator<Item = (usize, &String)> {
        let columns = self.names.iter().enumerate();
        columns.filter(|(index, name)| *index != self.time_column.index && !name.is_empty())
    }

    /// Rejects duplicate names, and unnamed columns for whose index `has_content` is true. The first column needs
    /// no name, as pandas and R write their row labels there.
    pub fn validate_names(&self, has_content: impl Fn(usize) -> bool) -> Result<(), CsvError> {
        let mut errors = Vec::new();
        let mut first_column_numbers = HashMap::new();
        let mut is_invalid = false;
        for (index, name) in self.names.iter().enumerate() {
            let column_number = index + 1;
            let first_column_number = *first_column_numbers.entry(name).or_insert(column_number);
            if name.is_empty() && index > 0 {
                errors.push(NameError::Missing { column_number });
                is_invalid |= has_content(index);
            } else if first_column_number != column_number {
                errors.push(NameError::Duplicate { column_number, first_column_number, name: name.clone() });
                is_invalid = true;
            }
        }
        if is_invalid {
            Err(CsvError::InvalidNames { line_number: self.line_number, errors })
        } else {
            Ok(())
        }
    }
}

/// The cells of one line, up to one more than [`MAX_COLUMNS`].
fn split_cells(line: &str, separator: u8) -> Vec<String> {
    let mut record = CsvRecord::new(separator);
    record.push_single_line(line);
    let cells = record.iter().take(MAX_COLUMNS + 1).map(|cell| {
        // The parser keeps the quotes of a cell that starts with a space.
        let unquoted = cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell);
        unescape_formula(unquoted).to_owned()
    });
    cells.collect()
}

/// The lines up to the first data row. The header is the last of them that names a time column.
#[derive(Default)]
pub(super) struct Preamble {
    lines: Vec<NumberedLine>,
    header: Option<CsvHeader>,
    is_complete: bool,
}

impl Preamble {
    /// Whether no later line can be the header.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    pub fn push_line(&mut self, line: NumberedLine) -> Result<(), CsvError> {
        if self.header.is_none() && line.text.contains('\0') {
            return Err(CsvError::NotUtf8);
        }
        let is_data_row =
            |header: &CsvHeader| header.has_timestamp(&split_cells(&line.text, header.separator));
        let is_comment = line.text.starts_with('#') && self.header.is_some();
        self.is_complete = line.number > MAX_PREAMBLE_LINES || self.header.as_ref().is_some_and(is_data_row);
        if !self.is_complete && !is_comment {
            self.header = CsvHeader::parse(&line).or(self.header.take());
        }
        self.lines.push(line);
        Ok(())
    }

    /// Returns the header and the lines after it.
    pub fn finish(mut self) -> Result<(CsvHeader, Vec<NumberedLine>), CsvError> {
        let Some(header) = self.header else {
            let mut texts = self.lines.iter().map(|line| line.text.trim());
            let first_line = texts.find(|text| !text.is_empty()).ok_or(CsvError::Empty)?;
            let first_line = first_line.chars().take(MAX_QUOTED_CHARACTERS).collect();
            return Err(CsvError::MissingHeader { max_lines: MAX_PREAMBLE_LINES, first_line });
        };
        if header.names.len() > MAX_COLUMNS {
            return Err(CsvError::TooManyColumns { max_columns: MAX_COLUMNS });
        }
        if header.time_column.is_ambiguous {
            let name = header.names[header.time_column.index].clone();
            return Err(CsvError::AmbiguousTimeColumn { line_number: header.line_number, name });
        }
        let lines_above = &self.lines[..header.line_number - 1];
        if let Some(line) = lines_above.iter().find(|line| header.matches_data_row(line)) {
            return Err(CsvError::RowAboveHeader {
                line_number: line.number,
                header_line_number: header.line_number,
            });
        }
        let lines_below = self.lines.split_off(header.line_number);
        Ok((header, lines_below))
    }
}
