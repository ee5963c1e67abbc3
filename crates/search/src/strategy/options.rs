//! Parsing and validation of strategy options, which come from `--set` and from experiment files.

use serde::Serialize;
use serde::de::DeserializeOwned;
use toml::Value;

pub(super) use crate::option_reader::check_range;
use crate::option_reader::create_option_error;
use falsum_stl::error::{Error, Result, describe_unknown_name};
use falsum_stl::stl::TimeDirection;

/// The options that override a strategy's defaults, by key.
pub type Options = toml::Table;

/// The key of the one option that all strategies share. The engine consumes it, so no strategy receives it.
pub const OBJECTIVE_KEY: &str = "objective";

const OBJECTIVES: [(&str, Option<TimeDirection>); 4] = [
    ("space", None),
    ("time", Some(TimeDirection::Both)),
    ("time-left", Some(TimeDirection::Left)),
    ("time-right", Some(TimeDirection::Right)),
];

/// Parses `KEY=VALUE`. A value that is not valid TOML is taken as a string.
///
/// # Errors
///
/// If `text` has no `=`.
pub fn parse_option(text: &str) -> Result<(String, Value)> {
    let Some((key, value_text)) = text.split_once('=') else {
        return Err(Error::Argument(format!("expected KEY=VALUE, found `{text}`")));
    };
    let value_text = value_text.trim();
    let value = value_text.parse().unwrap_or_else(|_| value_text.into());
    Ok((key.trim().into(), value))
}

/// Returns the direction of time robustness that `options` select, or `None` for space robustness.
///
/// # Errors
///
/// If the value of `objective` is unknown.
pub fn parse_objective(options: &Options) -> Result<Option<TimeDirection>> {
    let Some(value) = options.get(OBJECTIVE_KEY) else { return Ok(None) };
    let requested_name = value.as_str().map_or_else(|| value.to_string(), String::from);
    match OBJECTIVES.iter().find(|(name, _)| *name == requested_name) {
        Some((_, shift)) => Ok(*shift),
        None => {
            let known_names = OBJECTIVES.map(|(name, _)| name);
            Err(Error::Argument(describe_unknown_name("objective", &requested_name, known_names)))
        }
    }
}

/// Returns `defaults` with `overrides` applied. The serialised field names of `T` are the valid keys.
pub(super) fn apply_overrides<T: Serialize + DeserializeOwned>(
    defaults: T,
    overrides: &Options,
) -> Result<T> {
    let mut table = Options::try_from(&defaults).expect("an options struct serialises to a flat table");
    let mut options = defaults;
    for (key, value) in overrides {
        if !table.contains_key(key) {
            return Err(Error::Argument(describe_unknown_name("option", key, table.keys())));
        }
        table.insert(key.clone(), value.clone());
        // Deserialising after each key attributes a type error to that key.
        options = table
            .clone()
            .try_into()
            .map_err(|error: toml::de::Error| create_option_error(key, error.message()))?;
    }
    Ok(options)
}
