//! Parses the lines under a header into samples. Only the latest sample is kept.

use super::cell::{CellNumber, DecimalMark, ObservedMarks, is_number};
use super::error::{ColumnError, CsvError};
use super::header::CsvHeader;
use super::lines::NumberedLine;
use super::record::CsvRecord;
use super::time_column::TimeUnit;

pub(super) struct RowParser {
    header: CsvHeader,
    time_unit: TimeUnit,
    record: CsvRecord,
    /// The line on which `record` starts.
    line_number: usize,
    columns: Vec<ColumnState>,
    sample_count: usize,
    observed_marks: ObservedMarks,
}

#[derive(Clone, Default)]
struct ColumnState {
    /// The value in the latest sample, unless there is an `error`.
    value: f64,
    /// The first invalid cell.
    error: Option<ColumnError>,
    /// For each [`DecimalMark`], the first number in which it could be a thousands separator.
    ambiguous_numbers: [Option<AmbiguousNumber>; 2],
    has_content: bool,
}

#[derive(Clone)]
struct AmbiguousNumber {
    line_number: usize,
    text: String,
}

impl RowParser {
    pub fn new(header: CsvHeader) -> Result<Self, CsvError> {
        header.validate_names(|_| false)?;
        Ok(Self {
            time_unit: header.parse_time_unit()?,
            record: CsvRecord::new(header.separator),
            line_number: header.line_number,
            columns: vec![ColumnState::default(); header.names.len()],
            sample_count: 0,
            observed_marks: ObservedMarks::default(),
            header,
        })
    }

    pub fn header(&self) -> &CsvHeader {
        &self.header
    }

    /// Whether the last line ended inside a quoted cell.
    pub fn is_inside_row(&self) -> bool {
        self.record.is_quote_open()
    }

    /// Parses the next line, and returns whether it completes a sample.
    pub fn push_line(&mut self, line: &NumberedLine) -> Result<bool, CsvError> {
        if !self.is_inside_row() {
            self.line_number = line.number;
        }
        if !self.is_inside_row() && line.text.starts_with('#') {
            self.record.push_single_line(&line.text);
        } else {
            self.record.push_line(&line.text);
        }
        if self.record.has_number_in_multiline_cell() {
            return Err(CsvError::UnclosedQuote { line_number: self.line_number });
        }
        if self.is_inside_row() || self.is_comment()? || self.is_rule() || self.parse_unit_row() {
            return Ok(false);
        }
        self.parse_sample()?;
        Ok(true)
    }

    /// Checks the state at the end of the input.
    pub fn finish(&self) -> Result<(), CsvError> {
        if self.is_inside_row() {
            Err(CsvError::UnclosedQuote { line_number: self.line_number })
        } else if self.sample_count == 0 {
            Err(CsvError::NoRows { header_line_number: self.header.line_number })
        } else {
            Ok(())
        }
    }

    /// The timestamp of the latest sample, in seconds.
    pub fn get_time(&self) -> f64 {
        self.time_unit.to_seconds(self.get_value(self.header.time_column.index))
    }

    /// The value in the latest sample. It is meaningful only if [`Self::validate_column`] succeeds.
    pub fn get_value(&self, column_index: usize) -> f64 {
        self.columns[column_index].value
    }

    pub fn has_invalid_cell(&self, column_index: usize) -> bool {
        self.columns[column_index].error.is_some()
    }

    /// Checks that the column's cells so far are finite numbers with an unambiguous decimal mark.
    pub fn validate_column(&self, column_index: usize) -> Result<(), ColumnError> {
        let column = &self.columns[column_index];
        for mark in [DecimalMark::Point, DecimalMark::Comma] {
            if let Some(AmbiguousNumber { line_number, text }) = &column.ambiguous_numbers[mark as usize]
                && !self.observed_marks.is_decimal(mark, self.header.separator)
            {
                return Err(ColumnError::AmbiguousNumber { line_number: *line_number, text: text.clone() });
            }
        }
        column.error.clone().map_or(Ok(()), Err)
    }

    fn get_time_cell(&self) -> &str {
        self.record.get_cell(self.header.time_column.index)
    }

    fn is_comment(&self) -> Result<bool, CsvError> {
        let Some(text) = self.record.get_cell(0).strip_prefix('#') else { return Ok(false) };
        // A spreadsheet's `#N/A` or `####` beside numbers is an invalid cell in a data row.
        if text.starts_with(|character: char| character == '#' || character.is_uppercase()) {
            return Ok(!self.record.iter().any(is_number));
        }
        if is_number(self.get_time_cell()) {
            return Err(CsvError::AmbiguousComment { line_number: self.line_number });
        }
        Ok(true)
    }

    /// Whether the row is empty or a horizontal rule.
    fn is_rule(&self) -> bool {
        self.record.iter().all(|cell| cell.bytes().all(|byte| matches!(byte, b'-' | b'=' | b'_')))
    }

    /// Returns whether the row precedes the samples and holds units. If so, it sets `time_unit`.
    fn parse_unit_row(&mut self) -> bool {
        if self.sample_count > 0 {
            return false;
        }
        let Some(time_unit) = TimeUnit::parse(self.get_time_cell()) else {
            return matches!(self.get_time_cell(), "" | "-") && !self.record.iter().any(is_number);
        };
        // `1` is the unit of a dimensionless signal. Other numbers make `min` a statistic and not a unit.
        let is_unit_row = self.record.iter().all(|cell| cell == "1" || !is_number(cell));
        if is_unit_row {
            self.time_unit = time_unit;
        }
        is_unit_row
    }

    fn parse_sample(&mut self) -> Result<(), CsvError> {
        let line_number = self.line_number;
        let cell_count = self.record.len();
        let column_count = self.columns.len();
        if (column_count..cell_count).any(|index| !self.record.get_cell(index).is_empty()) {
            return Err(CsvError::TooManyCells { line_number, cell_count, column_count });
        }
        let time_index = self.header.time_column.index;
        let previous = self.get_value(time_index);
        for column_index in 0..column_count {
            self.parse_cell(column_index)?;
        }
        let time_column = &self.columns[time_index];
        if let Some(error) = &time_column.error {
            return Err(error.clone().into());
        }
        let current = time_column.value;
        if self.sample_count > 0 && current < previous {
            let ambiguous_number = time_column.ambiguous_numbers.iter().flatten().next();
            let ambiguous_text = ambiguous_number.map(|number| number.text.clone());
            return Err(CsvError::TimeDecreases { line_number, previous, current, ambiguous_text });
        }
        self.sample_count += 1;
        Ok(())
    }

    fn parse_cell(&mut self, column_index: usize) -> Result<(), CsvError> {
        let line_number = self.line_number;
        let time_index = self.header.time_column.index;
        let name = &self.header.names[column_index];
        let text = self.record.get_cell(column_index);
        let column = &mut self.columns[column_index];
        if !column.has_content && !text.is_empty() {
            column.has_content = true;
            if name.is_empty() {
                self.header.validate_names(|index| index == column_index)?;
            }
        }
        if column.error.is_some() {
            return Ok(());
        }
        match CellNumber::parse_finite(text) {
            Ok(number) => {
                column.value = number.value;
                match number.decimal_mark {
                    Some(mark) if number.is_ambiguous => {
                        column.ambiguous_numbers[mark as usize]
                            .get_or_insert_with(|| AmbiguousNumber { line_number, text: text.into() });
                    }
                    Some(mark) => self.observed_marks.insert(mark),
                    None => {}
                }
            }
            Err(cause) => {
                column.error = Some(ColumnError::InvalidCell {
                    line_number,
                    column_number: column_index + 1,
                    name: name.clone(),
                    timestamp: (column_index != time_index).then(|| self.record.get_cell(time_index).into()),
                    cause,
                });
            }
        }
        Ok(())
    }
}
