//! CSV files of text records with named columns, as programs and spreadsheets write them.

use std::collections::HashMap;
use std::fmt::Display;
use std::path::Path;

use csv::{ReaderBuilder, StringRecord, Trim};

use crate::error::{Error, Result};

/// The header must be among this many records. A title may precede it.
const MAX_HEADER_RECORDS: usize = 20;
const DELIMITERS: [u8; 4] = *b",;\t|";
const MISSING_VALUE_MARKERS: [&str; 4] = ["nan", "na", "n/a", "-"];

/// Calls `visit` on each non-empty record of `text` below the header, which is the first record that has all
/// `required_columns`. Column names are case-insensitive, and `_` matches a space.
pub fn visit_csv_records(
    path: &Path,
    text: &str,
    required_columns: &[&str],
    mut visit: impl FnMut(&CsvRecord) -> Result<()>,
) -> Result<()> {
    let header = CsvHeader::find(text, required_columns).ok_or_else(|| {
        Error::file(
            path,
            format!("found no header line with the columns `{}`", required_columns.join("`, `")),
        )
    })?;
    let column_indices = header.index_columns(path)?;
    let mut line_number = 1;
    let mut previous_offset = 0;
    for fields in iter_records(text, header.delimiter).skip(header.record_index + 1) {
        let fields = fields.map_err(|error| Error::file(path, error))?;
        // The reader's position precedes the empty lines that it has skipped.
        let remainder = &text[fields.position().map_or(0, |position| position.byte() as usize)..];
        let offset = text.len() - remainder.trim_start_matches(['\r', '\n']).len();
        line_number += text[previous_offset..offset].replace("\r\n", "\n").matches(['\r', '\n']).count();
        previous_offset = offset;
        let record = CsvRecord {
            path,
            column_indices: &column_indices,
            fields: &fields,
            allows_decimal_comma: header.delimiter != b',',
            line_number,
        };
        if fields.iter().skip(header.fields.len()).any(|field| !field.is_empty()) {
            return Err(record.create_error(format!(
                "{} fields under a header of {}; put a field that holds `{}` in double quotes",
                fields.len(),
                header.fields.len(),
                char::from(header.delimiter).escape_default()
            )));
        }
        if fields != header.fields && fields.iter().any(|field| !field.is_empty()) {
            visit(&record)?;
        }
    }
    Ok(())
}

fn iter_records(text: &str, delimiter: u8) -> impl Iterator<Item = csv::Result<StringRecord>> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All);
    builder.from_reader(text.as_bytes()).into_records()
}

fn normalize_column_name(field: &str) -> String {
    field.trim_matches(['"', '\u{feff}']).to_lowercase().replace('_', " ")
}

struct CsvHeader {
    delimiter: u8,
    record_index: usize,
    fields: StringRecord,
}

impl CsvHeader {
    fn find(text: &str, required_columns: &[&str]) -> Option<Self> {
        for delimiter in DELIMITERS {
            for (record_index, fields) in
                iter_records(text, delimiter).take(MAX_HEADER_RECORDS).flatten().enumerate()
            {
                let names: Vec<String> = fields.iter().map(normalize_column_name).collect();
                if required_columns.iter().all(|column| names.iter().any(|name| name == column)) {
                    return Some(Self { delimiter, record_index, fields });
                }
            }
        }
        None
    }

    fn index_columns(&self, path: &Path) -> Result<HashMap<String, usize>> {
        let mut column_indices = HashMap::new();
        for (index, field) in self.fields.iter().enumerate().filter(|(_, field)| !field.is_empty()) {
            if let Some(first_index) = column_indices.insert(normalize_column_name(field), index) {
                let message = format!("columns {} and {} are both `{field}`", first_index + 1, index + 1);
                return Err(Error::file(path, message));
            }
        }
        Ok(column_indices)
    }
}

/// A record whose fields are accessed by column name.
pub struct CsvRecord<'a> {
    path: &'a Path,
    column_indices: &'a HashMap<String, usize>,
    fields: &'a StringRecord,
    allows_decimal_comma: bool,
    /// Counted from 1.
    pub line_number: usize,
}

impl CsvRecord<'_> {
    pub fn create_error(&self, message: impl Display) -> Error {
        Error::file(self.path, format!("line {}: {message}", self.line_number))
    }

    /// Returns `None` if the field is empty or `column` does not exist.
    pub fn get_field(&self, column: &str) -> Option<&str> {
        self.fields.get(*self.column_indices.get(column)?).filter(|text| !text.is_empty())
    }

    pub fn require_field(&self, column: &str) -> Result<&str> {
        self.get_field(column).ok_or_else(|| self.create_error(format!("`{column}` is empty")))
    }

    pub fn parse_number(&self, column: &str) -> Result<Option<f64>> {
        self.get_field(column)
            .filter(|text| !MISSING_VALUE_MARKERS.contains(&text.to_lowercase().as_str()))
            .map(|text| self.parse_token(column, text))
            .transpose()
    }

    /// Parses `token`, which is all or part of the field `column`, as a number.
    pub fn parse_token(&self, column: &str, token: &str) -> Result<f64> {
        let mut normalized = token.replace('\u{2212}', "-");
        if self.allows_decimal_comma {
            normalized = normalized.replace(',', ".");
        }
        normalized
            .parse()
            .map_err(|_| self.create_error(format!("`{column}`: `{token:.40}` is not a number")))
    }

    pub fn parse_count(&self, column: &str) -> Result<Option<usize>> {
        let Some(text) = self.get_field(column) else { return Ok(None) };
        let digits = text.strip_suffix(".0").unwrap_or(text);
        let count = digits.parse().map_err(|_| {
            self.create_error(format!("`{column}`: `{text:.40}` is not a count in plain digits"))
        })?;
        Ok(Some(count))
    }
}
