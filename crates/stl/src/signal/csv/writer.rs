//! Writes traces as CSV.

use std::io::{self, Write};

use super::name::escape_formula;
use crate::signal::trace::Trace;

/// Writes `trace` with `time` as the first column, in the shortest digits that parse to the same values.
pub fn write_csv(trace: &Trace, output: impl Write) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(output);
    let signal_names = trace.columns().keys().map(|name| escape_formula(name));
    writer.write_record(["time".into()].into_iter().chain(signal_names))?;
    let mut row = Vec::new();
    for (sample_index, &timestamp) in trace.time().iter().enumerate() {
        row.clear();
        row.push(timestamp);
        row.extend(trace.columns().values().map(|values| values[sample_index]));
        writer.serialize(&row)?;
    }
    writer.flush()
}

/// The text that [`write_csv`] writes.
pub fn to_csv(trace: &Trace) -> String {
    let mut bytes = Vec::new();
    write_csv(trace, &mut bytes).expect("writing to a Vec cannot fail");
    String::from_utf8(bytes).expect("names and numbers are UTF-8")
}
