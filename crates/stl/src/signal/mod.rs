//! Signals over time, and their CSV files.

mod csv;
mod range;
mod termination;
mod timestamps;
mod trace;
mod validation;

pub use self::csv::{CsvTable, Stream, escape_formula, read_csv_bytes, to_csv, write_csv};
pub use self::range::Range;
pub use self::termination::{Termination, TerminationPolicy};
pub use self::timestamps::{compute_span_tolerance, compute_time_tolerance, find_held_sample};
pub use self::trace::Trace;
pub use self::validation::{MAX_SAMPLES, RejectedSamples, TraceError, check_signal, check_time};
