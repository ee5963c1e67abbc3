//! Converts the input of a submitted line to a stimulus.

use indexmap::IndexMap;

use super::benchmark::{Benchmark, F16_AIRSPEED, F16_ALTITUDES};
use super::input_rules::{JumpError, check_jumps, get_input_range};
use crate::error::Result;
use crate::experiment::csv_records::CsvRecord;
use crate::signal::{Range, Space, Stimulus, find_held_sample};

/// The bounds of F16's angles are multiples of pi, which programs round differently.
const ANGLE_TOLERANCE: f64 = 1e-12;

type Matrix = Vec<Vec<f64>>;

/// A rule of the competition that a submitted input breaks.
#[derive(Debug, thiserror::Error)]
pub enum SubmittedInputError {
    #[error("it has no `input` to replay")]
    Missing,
    #[error("row {row_number} of `input` has {actual} numbers, not {expected}")]
    RowLength { row_number: usize, actual: usize, expected: usize },
    #[error("there are {time_count} `times` for {row_count} rows of `input`")]
    TimeCount { time_count: usize, row_count: usize },
    #[error("the input's times must start at 0 and never decrease")]
    TimeOrder,
    #[error("`parameters` must be [altitude 540 roll pitch yaw], from 2338 or 4040 ft")]
    F16Parameters,
    #[error("`{name}` is {value}, outside [{}, {}]", .range.low, .range.high)]
    OutOfRange { name: String, value: f64, range: Range },
    #[error("`{name}` {error}")]
    Jump { name: String, error: JumpError },
}

/// The columns `input`, `times` and `parameters` of a line.
pub struct SubmittedInput {
    /// The first column is the time if `times` is empty.
    rows: Matrix,
    times: Vec<f64>,
    parameters: Vec<f64>,
}

impl SubmittedInput {
    pub fn from_record(record: &CsvRecord) -> Result<Self> {
        Ok(Self {
            rows: parse_matrix(record, "input")?,
            times: parse_matrix(record, "times")?.concat(),
            parameters: parse_matrix(record, "parameters")?.concat(),
        })
    }

    /// Validates the input, and resamples it on the timestamps of `space` with a zero-order hold.
    pub fn into_stimulus(
        self,
        space: &Space,
        benchmark: &Benchmark,
        instance: usize,
    ) -> Result<Stimulus, SubmittedInputError> {
        let mut stimulus =
            Stimulus { time: space.time.clone(), inputs: IndexMap::new(), parameters: IndexMap::new() };
        if benchmark.family == "f16" {
            stimulus.parameters = self.to_f16_parameters(space)?;
            return Ok(stimulus);
        }
        let (time, columns) = self.into_columns(space.inputs.len())?;
        let row_indices: Vec<usize> =
            space.time.iter().map(|&instant| find_held_sample(&time, instant)).collect();
        let used_row_count = row_indices[row_indices.len() - 1] + 1;
        for ((name, input), values) in space.inputs.iter().zip(columns) {
            let range = get_input_range(benchmark, name, input);
            values.iter().try_for_each(|&value| check_range(name, value, range))?;
            check_jumps(benchmark, instance, input, &time[..used_row_count], &values[..used_row_count])
                .map_err(|error| SubmittedInputError::Jump { name: name.clone(), error })?;
            stimulus.inputs.insert(name.clone(), row_indices.iter().map(|&index| values[index]).collect());
        }
        Ok(stimulus)
    }

    fn to_f16_parameters(&self, space: &Space) -> Result<IndexMap<String, f64>, SubmittedInputError> {
        let mut parameters = IndexMap::new();
        let angles = match self.parameters[..] {
            [roll, pitch, yaw] => [roll, pitch, yaw],
            [altitude, F16_AIRSPEED, roll, pitch, yaw] if F16_ALTITUDES.contains(&altitude) => {
                parameters.insert("initial_altitude".into(), altitude);
                [roll, pitch, yaw]
            }
            _ => return Err(SubmittedInputError::F16Parameters),
        };
        for ((name, range), angle) in space.iter_ranges().zip(angles) {
            check_range(
                name,
                angle,
                Range { low: range.low - ANGLE_TOLERANCE, high: range.high + ANGLE_TOLERANCE },
            )?;
            parameters.insert(name.clone(), angle);
        }
        Ok(parameters)
    }

    /// Returns the timestamps, and the values of each of `signal_count` signals.
    fn into_columns(self, signal_count: usize) -> Result<(Vec<f64>, Matrix), SubmittedInputError> {
        let Self { rows, times, .. } = self;
        if rows.is_empty() {
            return Err(SubmittedInputError::Missing);
        }
        let column_count = signal_count + usize::from(times.is_empty());
        if let Some(index) = rows.iter().position(|row| row.len() != column_count) {
            let actual = rows[index].len();
            return Err(SubmittedInputError::RowLength {
                row_number: index + 1,
                actual,
                expected: column_count,
            });
        }
        let mut columns: Matrix =
            (0..column_count).map(|index| rows.iter().map(|row| row[index]).collect()).collect();
        let time = if times.is_empty() { columns.remove(0) } else { times };
        if time.len() != rows.len() {
            return Err(SubmittedInputError::TimeCount { time_count: time.len(), row_count: rows.len() });
        }
        if time[0] != 0.0 || !time.is_sorted() || !time[time.len() - 1].is_finite() {
            return Err(SubmittedInputError::TimeOrder);
        }
        Ok((time, columns))
    }
}

/// Parses `[a b; c d]`. An empty field has no rows.
fn parse_matrix(record: &CsvRecord, column: &str) -> Result<Matrix> {
    let text = record.get_field(column).unwrap_or("[]");
    let Some(content) = text.strip_prefix('[').and_then(|text| text.strip_suffix(']')) else {
        return Err(record
            .create_error(format!("`{column}` must be a complete matrix, within [ and ], and in quotes")));
    };
    content
        .split(';')
        .filter(|row| !row.trim().is_empty())
        .map(|row| row.split_whitespace().map(|token| record.parse_token(column, token)).collect())
        .collect()
}

fn check_range(name: &str, value: f64, range: Range) -> Result<(), SubmittedInputError> {
    if !(range.low..=range.high).contains(&value) {
        return Err(SubmittedInputError::OutOfRange { name: name.into(), value, range });
    }
    Ok(())
}
