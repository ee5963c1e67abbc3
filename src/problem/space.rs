//! Builds the search space from the tables `[inputs]` and `[parameters]`.

use std::path::Path;

use indexmap::IndexMap;

use super::definition::{
    ChangeLimit, FileInput, InputDefinition, InputKind, Number, ProblemDefinition, SearchedInput, Section,
    Segmentation,
};
use super::location::SourceLocation;
use crate::error::Result;
use crate::signal::{
    CsvTable, Domain, Input, Interpolation, MAX_DIMENSION, Range, Space, find_held_sample,
    generate_timestamps,
};

/// The maximum number of values in the inputs and parameters of one trace together, and in its outputs.
pub const MAX_TRACE_VALUES: usize = 200_000_000;

/// An input's file with fewer rows is a list of steps, whose last value may hold for any time.
const MIN_RECORDING_ROWS: usize = 10;

/// The last value of a recording may hold for this many times its longest interval between rows.
const MAX_HELD_INTERVALS: f64 = 10.0;

#[derive(Debug, thiserror::Error)]
#[error(
    "the last row is at t = {end_time} s, but the horizon is {horizon} s; check the time unit, or add a row at \
     t = {horizon} to hold the last value"
)]
struct ShortRecording {
    end_time: f64,
    horizon: f64,
}

/// Why a name cannot be given to a new signal.
#[derive(Debug, thiserror::Error)]
pub enum SignalNameError {
    #[error("{name:?} cannot be a signal's name: it is empty, padded or not printable")]
    Malformed { name: String },
    #[error("`time` names the timestamps, so a signal needs another name")]
    Reserved,
    #[error("`{name}` is already the name of an input or parameter")]
    Duplicate { name: String },
}

/// Checks that `name` is available for a new signal beside those of `space`.
pub fn validate_signal_name(name: &str, space: &Space) -> Result<(), SignalNameError> {
    if name.is_empty() || name.trim() != name || name.contains(char::is_control) {
        Err(SignalNameError::Malformed { name: name.into() })
    } else if name == "time" {
        Err(SignalNameError::Reserved)
    } else if space.inputs.contains_key(name) || space.parameters.contains_key(name) {
        Err(SignalNameError::Duplicate { name: name.into() })
    } else {
        Ok(())
    }
}

/// Checks the limits on the size of `space`. An error points at the key at `location`.
pub fn validate_size(space: &Space, location: &SourceLocation) -> Result<()> {
    if space.dimension() > MAX_DIMENSION {
        return Err(
            location.create_key_error(format!("the problem has more than {MAX_DIMENSION} values to search"))
        );
    }
    if space.time.len() * (space.inputs.len() + space.parameters.len()) > MAX_TRACE_VALUES {
        let message = format!("inputs and parameters times samples come to more than {MAX_TRACE_VALUES}");
        return Err(location.create_key_error(message));
    }
    Ok(())
}

/// The space of the inputs and parameters, without rate limits, switching times and constraints.
pub fn build_space(definition: &ProblemDefinition, directory: &Path) -> Result<Space> {
    let system = &definition.system.value;
    let timestamps = generate_timestamps(system.horizon.to_f64(), system.step.value.to_f64());
    let mut space = Space::new(timestamps, IndexMap::new(), IndexMap::new());
    for (name, input) in &definition.inputs {
        validate_signal_name(name, &space).map_err(|error| input.create_key_error(error))?;
        match &input.value.kind {
            InputKind::Searched(searched) => add_searched_input(name, searched, &mut space)?,
            InputKind::File(file) => add_file_input(name, file, directory, &mut space)?,
        }
        validate_size(&space, &input.location)?;
    }
    for (name, parameter) in &definition.parameters {
        validate_signal_name(name, &space).map_err(|error| parameter.create_key_error(error))?;
        let Domain { range, levels } = parameter.value.to_domain();
        if let Some(levels) = levels {
            space.set_levels(space.inputs.len() + space.parameters.len(), levels);
        }
        space.parameters.insert(name.clone(), range);
        validate_size(&space, &parameter.location)?;
    }
    Ok(space)
}

fn add_searched_input(name: &str, definition: &SearchedInput, space: &mut Space) -> Result<()> {
    let Domain { range, levels } = definition.to_domain();
    let span = definition.span.map_or(space.horizon(), Number::to_f64);
    let interpolation = definition.interpolation.unwrap_or_default();
    let input = match &definition.segmentation {
        None => Input::from_segment_count(range, 1, span, interpolation),
        Some(Segmentation::Count(count)) => Input::from_segment_count(range, *count, span, interpolation),
        Some(Segmentation::Duration(duration)) => {
            let seconds = duration.value.to_f64();
            if span / seconds > MAX_DIMENSION as f64 {
                return Err(duration.create_error(format!("this makes more than {MAX_DIMENSION} segments")));
            }
            Input::from_segment_duration(range, seconds.min(span), span, interpolation)
        }
    };
    if let Some(levels) = levels {
        space.set_levels(space.inputs.len(), levels);
    }
    space.inputs.insert(name.into(), input);
    Ok(())
}

fn add_file_input(name: &str, definition: &FileInput, directory: &Path, space: &mut Space) -> Result<()> {
    let table = CsvTable::read(directory.join(&definition.path))?;
    let row_times = table.time();
    let column = table.get_column(definition.column.as_deref().unwrap_or(name))?;
    if row_times[0] > 0.0 {
        let message = format!("the first row is at t = {}; an input needs a value from t = 0", row_times[0]);
        return Err(table.create_error(message));
    }
    validate_recording_length(row_times, space.horizon()).map_err(|error| table.create_error(error))?;
    let is_linear = definition.interpolation == Some(Interpolation::Linear);
    let values: Vec<f64> =
        space.time.iter().map(|&time| sample_column(row_times, column, time, is_linear)).collect();
    let range = Range {
        low: values.iter().copied().fold(values[0], f64::min),
        high: values.iter().copied().fold(values[0], f64::max),
    };
    space.fix_input(space.inputs.len(), values);
    space
        .inputs
        .insert(name.into(), Input::from_segment_count(range, 1, space.horizon(), Interpolation::Constant));
    Ok(())
}

/// Rejects a recording that is truncated, or whose time is not in seconds.
fn validate_recording_length(row_times: &[f64], horizon: f64) -> Result<(), ShortRecording> {
    let end_time = row_times[row_times.len() - 1];
    let max_interval = row_times.array_windows().map(|[earlier, later]| later - earlier).fold(0.0, f64::max);
    if row_times.len() >= MIN_RECORDING_ROWS && horizon - end_time > MAX_HELD_INTERVALS * max_interval {
        return Err(ShortRecording { end_time, horizon });
    }
    Ok(())
}

/// The value of `column` at `time`: interpolated between rows if `is_linear`, and otherwise held.
fn sample_column(row_times: &[f64], column: &[f64], time: f64, is_linear: bool) -> f64 {
    let row = find_held_sample(row_times, time);
    if is_linear && row + 1 < row_times.len() && time > row_times[row] {
        let fraction = (time - row_times[row]) / (row_times[row + 1] - row_times[row]);
        column[row] + fraction * (column[row + 1] - column[row])
    } else {
        column[row]
    }
}

/// Applies each input's `rate` or `dwell`. Switching times become the last parameters of `space`.
pub fn add_change_limits(inputs: &Section<InputDefinition>, space: &mut Space) -> Result<()> {
    for (input_index, (name, input)) in inputs.iter().enumerate() {
        let InputKind::Searched(searched) = &input.value.kind else { continue };
        match (&searched.change_limit, &searched.segmentation) {
            (Some(ChangeLimit::Rate(rate)), _) => space.limit_rate(input_index, rate.to_f64()),
            (Some(ChangeLimit::Dwell(dwell)), Some(Segmentation::Count(segment_count))) => {
                for switch_number in 1..*segment_count {
                    validate_signal_name(&format!("{name}.switch{switch_number}"), space)
                        .map_err(|error| dwell.create_error(error))?;
                }
                space
                    .add_switch_parameters(input_index, dwell.value.to_f64())
                    .map_err(|error| dwell.create_error(error))?;
                validate_size(space, &input.location)?;
            }
            _ => {}
        }
    }
    Ok(())
}
