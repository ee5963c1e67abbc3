//! A complete CSV file in memory.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::error::{CellError, ColumnError, CsvError};
use super::header::CsvHeader;
use super::name::{split_unit, strip_unit};
use super::reader::SampleReader;
use crate::error::{Error, Result};
use crate::signal::trace::Trace;
use crate::signal::validation::MAX_SAMPLES;

const MAX_FILE_BYTES: u64 = 2 << 30;

/// The number of signal names that the error for a missing column lists.
const MAX_LISTED_NAMES: usize = 20;

/// Reads the file at `path`, which may have up to 2 GiB.
pub fn read_csv_bytes(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path).map_err(Error::io(path))?;
    let file_size = file.metadata().map_err(Error::io(path))?.len();
    let mut bytes = Vec::new();
    // A pipe has no size, so the number of bytes read is limited too.
    if file_size <= MAX_FILE_BYTES {
        file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(Error::io(path))?;
    }
    if file_size.max(bytes.len() as u64) > MAX_FILE_BYTES {
        return Err(CsvError::FileTooLarge { max_bytes: MAX_FILE_BYTES }.with_path(path));
    }
    Ok(bytes)
}

/// The columns of a CSV file. An invalid cell is an error only when its column is requested.
pub struct CsvTable {
    path: PathBuf,
    time: Vec<f64>,
    columns: IndexMap<String, TableColumn>,
}

#[derive(Default)]
struct TableColumn {
    /// The values before the first invalid cell.
    values: Vec<f64>,
    error: Option<ColumnError>,
}

impl CsvTable {
    /// Reads the file at `path`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::from_bytes(path, &read_csv_bytes(path)?).map_err(|error| error.with_path(path))
    }

    /// Parses `text`. Errors name `path` as its origin.
    pub fn parse(path: impl AsRef<Path>, text: &str) -> Result<Self> {
        let path = path.as_ref();
        Self::from_bytes(path, text.as_bytes()).map_err(|error| error.with_path(path))
    }

    fn from_bytes(path: &Path, bytes: &[u8]) -> Result<Self, CsvError> {
        let mut reader = SampleReader::new(bytes)?;
        let signal_columns = reader.rows().header().iter_signal_columns();
        let mut columns: Vec<(usize, Vec<f64>)> =
            signal_columns.map(|(index, _)| (index, Vec::new())).collect();
        let mut time = Vec::new();
        while reader.read_sample()? {
            if time.len() == MAX_SAMPLES {
                return Err(CsvError::TooManyRows { max_rows: MAX_SAMPLES });
            }
            let rows = reader.rows();
            time.push(rows.get_time());
            for (index, values) in columns.iter_mut().filter(|(index, _)| !rows.has_invalid_cell(*index)) {
                values.push(rows.get_value(*index));
            }
        }
        // Any row may have shown which mark is the decimal one, so the columns are validated last.
        let rows = reader.rows();
        rows.validate_column(rows.header().time_column.index)?;
        let columns = columns.into_iter().map(|(index, values)| {
            let error = rows.validate_column(index).err();
            (rows.header().names[index].clone(), TableColumn { values, error })
        });
        Ok(Self { path: path.into(), time, columns: columns.collect() })
    }

    /// A table with the columns of `header` and no rows.
    pub(super) fn from_header(path: &Path, header: &CsvHeader) -> Self {
        let columns = header.iter_signal_columns().map(|(_, name)| (name.clone(), TableColumn::default()));
        Self { path: path.into(), time: Vec::new(), columns: columns.collect() }
    }

    /// The path that errors name.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The timestamps, in seconds.
    pub fn time(&self) -> &[f64] {
        &self.time
    }

    /// The names of the signal columns as written, followed by the same names without their units.
    pub fn iter_names(&self) -> impl Iterator<Item = &str> {
        let base_names =
            self.columns.keys().filter_map(|name| split_unit(name)).map(|(base_name, _)| base_name);
        self.columns.keys().map(String::as_str).chain(base_names)
    }

    /// The name and values of each valid column. The name has no unit, unless that would make it ambiguous.
    pub fn iter_signals(&self) -> impl Iterator<Item = (&str, &[f64])> {
        self.columns.iter().filter(|(_, column)| column.error.is_none()).map(|(name, column)| {
            let base_name = strip_unit(name);
            (if self.has_column(base_name) { base_name } else { name }, column.values.as_slice())
        })
    }

    /// Whether `name` identifies a column, as described for `get_column`.
    pub fn has_column(&self, name: &str) -> bool {
        self.find_column(name).is_some()
    }

    /// The values of the column called `name`, or else of the only one whose name differs just by case or a unit.
    pub fn get_column(&self, name: &str) -> Result<&[f64]> {
        let column = &self.columns[self.get_column_index(name)?];
        column.error.as_ref().map_or(Ok(&column.values), |error| Err(self.create_error(error)))
    }

    /// Copies the columns called `names` into a trace.
    pub fn to_trace<S: AsRef<str>>(&self, names: impl IntoIterator<Item = S>) -> Result<Trace> {
        let mut columns = Vec::new();
        for name in names {
            columns.push((name.as_ref().to_owned(), self.get_column(name.as_ref())?.to_vec()));
        }
        Trace::new(self.time.clone(), columns).map_err(|error| self.create_error(error))
    }

    /// Like `to_trace` for a simulator's outputs: a NaN or infinite cell ends the trace, as in
    /// [`Trace::from_outputs`].
    pub fn to_output_trace<S: AsRef<str>>(&self, names: impl IntoIterator<Item = S>) -> Result<Trace> {
        let mut columns = Vec::new();
        for name in names {
            let column = &self.columns[self.get_column_index(name.as_ref())?];
            let mut values = column.values.clone();
            match column.error {
                Some(ColumnError::InvalidCell { cause: CellError::NotFinite(value), .. })
                    if !values.is_empty() =>
                {
                    values.resize(self.time.len(), value);
                }
                Some(ref error) => return Err(self.create_error(error)),
                None => {}
            }
            columns.push((name.as_ref().to_owned(), values));
        }
        Trace::from_outputs(self.time.clone(), columns).map_err(|error| self.create_error(error))
    }

    /// An error with `message` that names this table's file.
    pub fn create_error(&self, message: impl ToString) -> Error {
        Error::file(&self.path, message)
    }

    /// The index among the signal columns of the one that `name` identifies.
    pub(super) fn get_column_index(&self, name: &str) -> Result<usize> {
        self.find_column(name).ok_or_else(|| {
            let mut column_names = vec!["time".to_owned()];
            column_names.extend(self.columns.keys().take(MAX_LISTED_NAMES).cloned());
            self.create_error(CsvError::MissingColumn { name: name.into(), column_names })
        })
    }

    fn find_column(&self, name: &str) -> Option<usize> {
        self.columns.get_index_of(name).or_else(|| {
            let mut matches = self.columns.keys().enumerate().filter(|(_, column_name)| {
                column_name.eq_ignore_ascii_case(name) || strip_unit(column_name).eq_ignore_ascii_case(name)
            });
            let (index, _) = matches.next()?;
            matches.next().is_none().then_some(index)
        })
    }
}
