//! The CSV reader that files and streams share.

use std::io::BufRead;

use super::error::CsvError;
use super::header::Preamble;
use super::lines::{LineReader, NumberedLine};
use super::rows::RowParser;

pub(super) struct SampleReader<R> {
    lines: LineReader<R>,
    /// The lines under the header that were read in order to find it.
    pending_lines: std::vec::IntoIter<NumberedLine>,
    line: NumberedLine,
    rows: RowParser,
}

impl<R: BufRead> SampleReader<R> {
    /// Reads up to the first data row.
    pub fn new(source: R) -> Result<Self, CsvError> {
        let mut lines = LineReader::new(source);
        let mut preamble = Preamble::default();
        let mut line = NumberedLine::default();
        while !preamble.is_complete() && lines.read_line(&mut line)? {
            preamble.push_line(std::mem::take(&mut line))?;
        }
        let (header, pending_lines) = preamble.finish()?;
        Ok(Self { lines, pending_lines: pending_lines.into_iter(), line, rows: RowParser::new(header)? })
    }

    /// The header and the latest sample.
    pub fn rows(&self) -> &RowParser {
        &self.rows
    }

    /// Advances to the next sample. Returns `false` at the end of the input.
    pub fn read_sample(&mut self) -> Result<bool, CsvError> {
        loop {
            if !self.rows.is_inside_row() {
                self.lines.start_row();
            }
            if let Some(line) = self.pending_lines.next() {
                self.line = line;
            } else if !self.lines.read_line(&mut self.line)? {
                return self.rows.finish().map(|()| false);
            }
            if self.rows.push_line(&self.line)? {
                return Ok(true);
            }
        }
    }
}
