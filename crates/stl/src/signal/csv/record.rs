//! Splits lines into cells. A quoted cell may continue on the next line.

use std::ops::Range;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use super::cell::is_number;

pub(super) struct CsvRecord {
    parser: Reader,
    separator: u8,
    /// The unquoted cells, concatenated. Only the first `byte_count` bytes are in use.
    bytes: Vec<u8>,
    byte_count: usize,
    /// The offset in `bytes` at which each cell ends. Only the first `cell_count` are in use.
    cell_ends: Vec<usize>,
    cell_count: usize,
    is_quote_open: bool,
    /// The bytes that the last line added to a multi-line cell that began on an earlier line.
    continued_range: Range<usize>,
}

impl CsvRecord {
    pub fn new(separator: u8) -> Self {
        Self {
            parser: ReaderBuilder::new().delimiter(separator).build(),
            separator,
            bytes: Vec::new(),
            byte_count: 0,
            cell_ends: Vec::new(),
            cell_count: 0,
            is_quote_open: false,
            continued_range: 0..0,
        }
    }

    /// Parses `line`, which ends with `\n`. It starts a new record unless a quote is open.
    pub fn push_line(&mut self, line: &str) {
        let is_continuation = self.is_quote_open;
        if !is_continuation {
            self.byte_count = 0;
            self.cell_count = 0;
        }
        let first_byte_index = self.byte_count;
        let first_cell_index = self.cell_count;
        let separator_count = line.bytes().filter(|&byte| byte == self.separator).count();
        self.bytes.resize(self.bytes.len().max(first_byte_index + line.len()), 0);
        self.cell_ends.resize(self.cell_ends.len().max(first_cell_index + separator_count + 1), 0);

        let (result, _, added_byte_count, added_cell_count) = self.parser.read_record(
            line.as_bytes(),
            &mut self.bytes[first_byte_index..],
            &mut self.cell_ends[first_cell_index..],
        );
        self.byte_count += added_byte_count;
        self.cell_count += added_cell_count;
        // The parser also asks for more input after an empty line, for which it has written nothing.
        self.is_quote_open = result != ReadRecordResult::Record && self.byte_count > 0;
        let first_cell_end =
            self.cell_ends[..self.cell_count].get(first_cell_index).unwrap_or(&self.byte_count);
        self.continued_range = if is_continuation { first_byte_index..*first_cell_end } else { 0..0 };
    }

    /// Parses `line` as a complete record: a quote that is open at its end is closed there.
    pub fn push_single_line(&mut self, line: &str) {
        self.push_line(line);
        if self.is_quote_open {
            self.push_line("\"\n");
        }
    }

    pub fn is_quote_open(&self) -> bool {
        self.is_quote_open
    }

    /// Whether the last line put a separate number into a multi-line cell, as a stray quote does with data rows.
    pub fn has_number_in_multiline_cell(&self) -> bool {
        let open_cell_start = self.cell_ends[..self.cell_count].last().copied().unwrap_or(0);
        let open_range = open_cell_start.max(self.continued_range.end)..self.byte_count;
        [self.continued_range.clone(), open_range].into_iter().filter(|range| !range.is_empty()).any(
            |range| {
                let text = String::from_utf8_lossy(&self.bytes[range]);
                text.split([char::from(self.separator), '"']).map(str::trim).any(is_number)
            },
        )
    }

    /// The complete cells, without surrounding white space.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.cell_count).map(|index| self.get_cell(index))
    }

    /// The cell at `index`, which is empty if the record is too short.
    pub fn get_cell(&self, index: usize) -> &str {
        let Some(&end) = self.cell_ends[..self.cell_count].get(index) else { return "" };
        let start = index.checked_sub(1).map_or(0, |previous| self.cell_ends[previous]);
        str::from_utf8(&self.bytes[start..end]).expect("the parser removes only ASCII bytes").trim()
    }

    pub fn len(&self) -> usize {
        self.cell_count
    }
}
