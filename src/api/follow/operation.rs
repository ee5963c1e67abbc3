//! The operation behind `falsum monitor --follow`.

use std::cell::RefCell;
use std::io::{self, BufReader, Write};
use std::path::Path;

use super::evaluation::evaluate_stream;
use super::source::{CHUNK_SIZE, InterruptibleReader, ReadCancelled, is_cancellation, is_standard_input};
use crate::api::monitor::Criteria;
use crate::error::{Error, Result};
use crate::report::RowWriter;
use crate::report::result::TraceVerdicts;
use crate::signal::Stream;
use crate::system::Interrupt;

/// Evaluates `criteria` on each sample of the file at `path` as it arrives, or of standard input if `path` is `-`.
///
/// Reading ends when the input is closed, `interrupt` is raised or the reader of `rows` closes its pipe. Returns the
/// verdicts on all samples until then, or `None` if reading was cancelled before the first sample.
pub fn follow(
    path: &Path,
    criteria: Criteria,
    rows: RowWriter<impl Write>,
    interrupt: &Interrupt,
) -> Result<Option<TraceVerdicts>> {
    let rows = RefCell::new(rows);
    let source_name = if is_standard_input(path) { Path::new("standard input") } else { path };
    let flush_rows = || rows.borrow_mut().flush().map_err(convert_flush_error);
    let reader =
        InterruptibleReader::open(path, interrupt.clone(), flush_rows).map_err(Error::io(source_name))?;
    let result = Stream::open(source_name, BufReader::with_capacity(CHUNK_SIZE, reader))
        .and_then(|stream| evaluate_stream(stream, criteria, &rows));
    match result {
        Err(error) if is_cancellation(&error) => Ok(None),
        result => result.map(Some),
    }
}

/// Converts a broken pipe, as `head` causes, to [`ReadCancelled`], and adds context to any other `error`.
fn convert_flush_error(error: io::Error) -> io::Error {
    match error.kind() {
        io::ErrorKind::BrokenPipe => io::Error::other(ReadCancelled),
        kind => io::Error::new(kind, format!("cannot write the output rows: {error}")),
    }
}
