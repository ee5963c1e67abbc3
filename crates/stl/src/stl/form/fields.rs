//! The text fields of the form: their parsing and their errors.

use serde::Serialize;

/// A time other than 0 lies in this range, in seconds.
const MIN_TIME: f64 = 1e-9;
const MAX_TIME: f64 = 1e9;

/// An invalid field of a requirement form.
#[derive(Clone, Debug, Serialize)]
pub struct FormValidationError {
    /// The index of each nested part on the way from the root to the invalid one.
    pub path: Vec<usize>,
    /// The name of the field, or an empty text if the error concerns the whole part.
    pub field: &'static str,
    /// A sentence for the user.
    pub message: String,
}

impl FormValidationError {
    pub(super) fn new(field: &'static str, message: impl ToString) -> Self {
        Self { path: Vec::new(), field, message: message.to_string() }
    }

    /// The same error, as seen from the parent whose part `part_index` has it.
    pub(super) fn within_part(mut self, part_index: usize) -> Self {
        self.path.insert(0, part_index);
        self
    }
}

/// Returns `None` if the `text` of `field` is empty.
pub(super) fn parse_number(field: &'static str, text: &str) -> Result<Option<f64>, FormValidationError> {
    let text = text.trim().replace('−', "-");
    match text.parse::<f64>() {
        _ if text.is_empty() => Ok(None),
        // Adding 0 turns -0 into 0.
        Ok(value) if value.is_finite() => Ok(Some(value + 0.0)),
        _ if text.contains(',') => {
            Err(FormValidationError::new(field, "Write decimals with a point, and no commas."))
        }
        _ => Err(FormValidationError::new(field, format!("“{text}” is not a number."))),
    }
}

pub(super) fn parse_time(field: &'static str, text: &str) -> Result<Option<f64>, FormValidationError> {
    match parse_number(field, text)? {
        Some(time) if time < 0.0 => Err(FormValidationError::new(field, "A time cannot be negative.")),
        Some(time) if time != 0.0 && !(MIN_TIME..=MAX_TIME).contains(&time) => Err(FormValidationError::new(
            field,
            format!("A time is 0, or from {MIN_TIME:e} to {MAX_TIME:e} s."),
        )),
        time => Ok(time),
    }
}
