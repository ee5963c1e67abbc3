//! Reads lines with any line terminator, and never waits for input beyond the current line.

use std::io::BufRead;

use super::error::CsvError;

/// The limit on one row, and on all the text above the first row.
const MAX_ROW_BYTES: usize = 16 << 20;

#[derive(Default)]
pub(super) struct NumberedLine {
    pub number: usize,
    /// The text, with `\n` in place of its terminator.
    pub text: String,
}

pub(super) struct LineReader<R> {
    source: R,
    buffer: Vec<u8>,
    line_count: usize,
    /// Whether the last line ended with `\r`, which a `\n` may still follow.
    is_after_carriage_return: bool,
    /// The bytes read since [`Self::start_row`].
    row_byte_count: usize,
}

impl<R: BufRead> LineReader<R> {
    pub fn new(source: R) -> Self {
        Self { source, buffer: Vec::new(), line_count: 0, is_after_carriage_return: false, row_byte_count: 0 }
    }

    pub fn start_row(&mut self) {
        self.row_byte_count = 0;
    }

    /// Replaces `line` with the next line. Returns `false` at the end of the input.
    pub fn read_line(&mut self, line: &mut NumberedLine) -> Result<bool, CsvError> {
        if !self.fill_buffer()? {
            return Ok(false);
        }
        self.line_count += 1;
        let bytes = &self.buffer[..];
        line.number = self.line_count;
        line.text.clear();
        line.text += &String::from_utf8_lossy(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes));
        line.text.push('\n');
        Ok(true)
    }

    /// Reads the next line, without its terminator, into `buffer`.
    fn fill_buffer(&mut self) -> Result<bool, CsvError> {
        self.buffer.clear();
        if self.is_after_carriage_return && self.source.fill_buf()?.starts_with(b"\n") {
            self.source.consume(1);
        }
        self.is_after_carriage_return = false;
        loop {
            let available = self.source.fill_buf()?;
            if available.is_empty() {
                return Ok(!self.buffer.is_empty());
            }
            let terminator_index = available.iter().position(|byte| matches!(byte, b'\r' | b'\n'));
            let length = terminator_index.unwrap_or(available.len());
            self.row_byte_count += length;
            if self.row_byte_count > MAX_ROW_BYTES {
                return Err(CsvError::RowTooLong {
                    line_number: self.line_count + 1,
                    max_bytes: MAX_ROW_BYTES,
                });
            }
            self.buffer.extend_from_slice(&available[..length]);
            if terminator_index.is_some() {
                self.is_after_carriage_return = available[length] == b'\r';
                self.source.consume(length + 1);
                return Ok(true);
            }
            self.source.consume(length);
        }
    }
}
