//! Reads the options of the refinement loop, whose components share one flat namespace.

use std::fmt::Display;
use std::ops::RangeInclusive;

use serde::de::DeserializeOwned;

use falsum_stl::error::{Error, Result, describe_unknown_name};

/// Gives each component the options that it asks for, and records their names in order to reject all others.
///
/// ```
/// # use falsum_search::OptionReader;
/// let mut reader = OptionReader::new("na = 3".parse().unwrap());
/// assert_eq!(reader.read_in_range("na", 2, 1..=20).unwrap(), 3);
/// assert_eq!(reader.read("rank", 4).unwrap(), 4);
/// assert!(reader.reject_unknown().is_ok());
/// ```
pub struct OptionReader {
    values: toml::Table,
    known_keys: Vec<&'static str>,
}

impl OptionReader {
    /// Creates a reader of the option `values`.
    pub fn new(values: toml::Table) -> Self {
        Self { values, known_keys: Vec::new() }
    }

    /// Returns the option `key`, or `default` if it is not set. Several components may read one key.
    pub fn read<T: DeserializeOwned>(&mut self, key: &'static str, default: T) -> Result<T> {
        let Some(value) = self.get_value(key) else { return Ok(default) };
        value.try_into().map_err(|error: toml::de::Error| create_option_error(key, error.message()))
    }

    /// Like [`Self::read`], but fails if the value is outside `range`.
    pub fn read_in_range<T: DeserializeOwned + PartialOrd + Display>(
        &mut self,
        key: &'static str,
        default: T,
        range: RangeInclusive<T>,
    ) -> Result<T> {
        let value = self.read(key, default)?;
        check_range(key, &value, range.start(), range.end())?;
        Ok(value)
    }

    /// Returns the index in `names` of the value of the option `key`, or of `default` if it is not set.
    pub fn read_choice(&mut self, key: &'static str, default: &str, names: &[&str]) -> Result<usize> {
        let value: String = self.read(key, default.into())?;
        let index = names.iter().position(|name| *name == value);
        index.ok_or_else(|| create_option_error(key, &describe_unknown_name(key, &value, names)))
    }

    /// Returns the option `effort`, by which every component scales its computation.
    pub fn read_compute_scale(&mut self) -> Result<f64> {
        self.read_in_range("effort", 1.0, 0.1..=100.0)
    }

    /// Fails if an option is set that no component has read.
    pub fn reject_unknown(&self) -> Result<()> {
        match self.values.keys().find(|key| !self.known_keys.contains(&key.as_str())) {
            Some(key) => Err(Error::Argument(describe_unknown_name("option", key, &self.known_keys))),
            None => Ok(()),
        }
    }

    fn get_value(&mut self, key: &'static str) -> Option<toml::Value> {
        if !self.known_keys.contains(&key) {
            self.known_keys.push(key);
        }
        self.values.get(key).cloned()
    }
}

/// Checks that the `value` of option `key` is in `min..=max`.
pub(crate) fn check_range<T: PartialOrd + Display>(key: &str, value: T, min: T, max: T) -> Result<()> {
    if min <= value && value <= max {
        return Ok(());
    }
    Err(Error::Argument(format!("option `{key}` must be from {min} to {max}, not {value}")))
}

/// Creates the error for an invalid value of option `key`.
pub(crate) fn create_option_error(key: &str, message: &str) -> Error {
    Error::Argument(format!("option `{key}`: {message}"))
}
