//! CSV input that is read as it arrives and is not stored.

use std::io::BufRead;
use std::path::Path;

use super::error::{CellError, ColumnError, CsvError};
use super::reader::SampleReader;
use super::table::CsvTable;
use crate::error::Result;

/// Reads CSV input one sample at a time. It never waits for input beyond the row that it returns.
///
/// A number such as `1,234` is accepted only if the rows so far show which mark is the decimal one.
pub struct Stream<R> {
    reader: SampleReader<R>,
    table: CsvTable,
    /// The index within a row of each selected column.
    selected_indices: Vec<usize>,
    allows_non_finite: bool,
}

impl<R: BufRead> Stream<R> {
    /// Reads `source` up to its first data row. Errors name `path` as its origin.
    pub fn open(path: impl AsRef<Path>, source: R) -> Result<Self> {
        let path = path.as_ref();
        let reader = SampleReader::new(source).map_err(|error| error.with_path(path))?;
        let table = CsvTable::from_header(path, reader.rows().header());
        Ok(Self { reader, table, selected_indices: Vec::new(), allows_non_finite: false })
    }

    /// A table with the stream's columns and no rows.
    pub fn table(&self) -> &CsvTable {
        &self.table
    }

    /// Appends the column that `name` identifies to those that `read_sample` returns.
    pub fn select_column(&mut self, name: &str) -> Result<()> {
        let signal_index = self.table.get_column_index(name)?;
        let column = self.reader.rows().header().iter_signal_columns().nth(signal_index);
        self.selected_indices.extend(column.map(|(index, _)| index));
        Ok(())
    }

    /// From now on a NaN or infinite cell is returned, and is no error. Its sample must be the last that is read.
    pub fn allow_non_finite(&mut self) {
        self.allows_non_finite = true;
    }

    /// Returns the next sample's time and puts its selected columns in `values`. Returns `None` at the end.
    pub fn read_sample(&mut self, values: &mut Vec<f64>) -> Result<Option<f64>> {
        self.read_selected_columns(values).map_err(|error| error.with_path(self.table.path()))
    }

    fn read_selected_columns(&mut self, values: &mut Vec<f64>) -> Result<Option<f64>, CsvError> {
        if !self.reader.read_sample()? {
            return Ok(None);
        }
        let rows = self.reader.rows();
        rows.validate_column(rows.header().time_column.index)?;
        values.clear();
        for &index in &self.selected_indices {
            values.push(match rows.validate_column(index) {
                Ok(()) => rows.get_value(index),
                Err(ColumnError::InvalidCell { cause: CellError::NotFinite(value), .. })
                    if self.allows_non_finite =>
                {
                    value
                }
                Err(error) => return Err(error.into()),
            });
        }
        Ok(Some(rows.get_time()))
    }
}
