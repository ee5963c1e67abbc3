//! Parsers for the values of options.

/// The suffix of each unit of a duration, and its length in seconds.
const DURATION_UNITS: [(&str, f64); 5] =
    [("s", 1.0), ("m", 60.0), ("min", 60.0), ("h", 3600.0), ("d", 86400.0)];

/// An invalid value of an option. clap prints the option and the value before this message.
#[derive(Debug, thiserror::Error)]
pub enum OptionValueError {
    #[error("expected a number above 0")]
    NotPositive,
    #[error("expected a time above 0, such as 90s, 15m, 8h or 2d")]
    InvalidDuration,
    #[error("expected NAME or NAME=SCALE, such as speed=0.5")]
    InvalidScale,
}

/// Parses a finite number above 0.
pub fn parse_positive(text: &str) -> Result<f64, OptionValueError> {
    text.parse()
        .ok()
        .filter(|number: &f64| number.is_finite() && *number > 0.0)
        .ok_or(OptionValueError::NotPositive)
}

/// Parses `90`, `90s`, `15m`, `8h` or `2d` as seconds.
pub fn parse_duration(text: &str) -> Result<f64, OptionValueError> {
    let (number, unit_seconds) = DURATION_UNITS
        .iter()
        .find_map(|(suffix, seconds)| Some((text.strip_suffix(suffix)?, *seconds)))
        .unwrap_or((text, 1.0));
    parse_positive(number.trim())
        .ok()
        .map(|number| number * unit_seconds)
        .filter(|seconds| seconds.is_finite())
        .ok_or(OptionValueError::InvalidDuration)
}

/// Parses `NAME=SCALE`, or `NAME` with a scale of 1.
pub fn parse_scaled_output(text: &str) -> Result<(String, f64), OptionValueError> {
    let (name, scale) = text.rsplit_once('=').unwrap_or((text, "1"));
    let scale = scale.trim().parse().map_err(|_| OptionValueError::InvalidScale)?;
    Ok((name.trim().into(), scale))
}
