//! The output of the online monitor: a row for each sample and requirement.

use std::io::{self, BufWriter, Write};

use super::robustness::Robustness;
use crate::signal::escape_formula;
use crate::stl::{Evaluation, Verdict};

const BUFFER_BYTES: usize = 1 << 16;

/// The constant text of a row format.
struct RowSyntax {
    header: &'static [u8],
    before_time: &'static [u8],
    before_verdict: &'static [u8],
    after_verdict: &'static [u8],
}

const CSV_SYNTAX: RowSyntax = RowSyntax {
    header: b"time,name,robustness,verdict\n",
    before_time: b"",
    before_verdict: b",",
    after_verdict: b"\n",
};

const JSON_SYNTAX: RowSyntax = RowSyntax {
    header: b"",
    before_time: br#"{"time":"#,
    before_verdict: br#","verdict":""#,
    after_verdict: b"\"}\n",
};

/// The buffered destination of the rows that [`follow`](crate::api::follow) computes.
pub struct RowWriter<W: Write> {
    output: BufWriter<W>,
    is_json: bool,
    /// For each requirement, the text between the time and the robustness.
    name_fields: Vec<Vec<u8>>,
}

impl<W: Write> RowWriter<W> {
    /// Writes JSON lines to `output` if `is_json`, and otherwise CSV.
    pub fn new(output: W, is_json: bool) -> Self {
        Self { output: BufWriter::with_capacity(BUFFER_BYTES, output), is_json, name_fields: Vec::new() }
    }

    /// Must precede the first row.
    pub(crate) fn write_header<'a>(
        &mut self,
        requirement_names: impl Iterator<Item = &'a String>,
    ) -> io::Result<()> {
        let format_field = if self.is_json { format_json_name } else { format_csv_name };
        self.name_fields = requirement_names.map(|name| format_field(name)).collect::<io::Result<_>>()?;
        self.output.write_all(self.get_syntax().header)
    }

    pub(crate) fn write_row(
        &mut self,
        requirement_index: usize,
        time: f64,
        evaluation: Evaluation,
    ) -> io::Result<()> {
        let syntax = self.get_syntax();
        let output = &mut self.output;
        output.write_all(syntax.before_time)?;
        serde_json::to_writer(&mut *output, &time)?;
        output.write_all(&self.name_fields[requirement_index])?;
        let robustness = evaluation.robustness();
        if robustness.is_finite() || self.is_json {
            serde_json::to_writer(&mut *output, &Robustness(robustness))?;
        } else {
            write!(output, "{robustness}")?;
        }
        output.write_all(syntax.before_verdict)?;
        output.write_all(match evaluation.verdict {
            Verdict::Violated => b"violated",
            Verdict::Satisfied => b"satisfied",
            Verdict::Inconclusive => b"inconclusive",
        })?;
        output.write_all(syntax.after_verdict)
    }

    pub(crate) fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }

    fn get_syntax(&self) -> &'static RowSyntax {
        if self.is_json { &JSON_SYNTAX } else { &CSV_SYNTAX }
    }
}

fn format_json_name(name: &str) -> io::Result<Vec<u8>> {
    Ok(format!(r#","name":{},"robustness":"#, serde_json::to_string(name)?).into_bytes())
}

/// The cell for `name`, with a separator on both sides.
fn format_csv_name(name: &str) -> io::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for cell in ["", &escape_formula(name), ""] {
        writer.write_field(cell)?;
    }
    writer.into_inner().map_err(|error| error.into_error())
}
