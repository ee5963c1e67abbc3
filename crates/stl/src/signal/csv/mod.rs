//! Signals in CSV files, read as spreadsheets and loggers save them. `docs/commands.md` lists what is accepted.
//!
//! There is one reader. A [`Stream`] returns its rows as they arrive, and a [`CsvTable`](Table) collects them.

mod cell;
mod error;
mod header;
mod lines;
mod name;
mod reader;
mod record;
mod rows;
mod stream;
mod table;
#[cfg(test)]
mod tests;
mod time_column;
mod writer;

pub use self::name::escape_formula;
pub use self::stream::Stream;
pub use self::table::{CsvTable, read_csv_bytes};
pub use self::writer::{to_csv, write_csv};
