//! Converts Python mappings to TOML tables and to the options of `falsum::api`.

use std::path::PathBuf;

use falsum::api::RunOptions;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyMapping, PyString};
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use crate::error::to_input_error;

/// Deeper than any problem or experiment file.
const MAX_DEPTH: usize = 16;

/// The dict that `build_run_arguments` of the Python package returns.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct RunArguments<'py> {
    /// The fields of `falsum::engine::Settings`.
    settings: Bound<'py, PyAny>,
    requirements: Vec<String>,
    jobs: usize,
    out: Option<PathBuf>,
    history: Vec<PathBuf>,
    trust_files: bool,
}

impl RunArguments<'_> {
    /// Fails if `settings` has an unknown key or a value of the wrong type.
    pub fn into_options(self) -> PyResult<RunOptions> {
        Ok(RunOptions {
            requirements: self.requirements,
            settings: deserialize_mapping(&self.settings)?,
            jobs: self.jobs,
            out: self.out,
            history: self.history,
            trust_files: self.trust_files,
        })
    }
}

/// Reads the fields of a `T` from `mapping`.
pub fn deserialize_mapping<T: DeserializeOwned>(mapping: &Bound<PyAny>) -> PyResult<T> {
    to_table(mapping)?
        .try_into()
        .map_err(|error: toml::de::Error| to_input_error(error.to_string().trim_end().replace('\n', " ")))
}

/// `mapping` as a TOML table, without the entries that are `None`.
pub fn to_table(mapping: &Bound<PyAny>) -> PyResult<Table> {
    convert_mapping(mapping.cast()?, 0)
}

fn convert_mapping(mapping: &Bound<PyMapping>, depth: usize) -> PyResult<Table> {
    let items: Vec<(String, Bound<PyAny>)> = mapping.items()?.extract()?;
    let mut table = Table::new();
    for (key, item) in items {
        if !item.is_none() {
            let value = convert_value(&key, &item, depth + 1)?;
            table.insert(key, value);
        }
    }
    Ok(table)
}

fn convert_value(key: &str, object: &Bound<PyAny>, depth: usize) -> PyResult<Value> {
    if depth > MAX_DEPTH {
        Err(to_input_error(format!("`{key}` is nested more than {MAX_DEPTH} levels deep")))
    } else if object.is_instance_of::<PyBool>() {
        object.extract().map(Value::Boolean)
    } else if object.is_instance_of::<PyString>() {
        object.extract().map(Value::String)
    } else if object.hasattr("__fspath__")? {
        object.call_method0("__fspath__")?.extract().map(Value::String)
    } else if let Ok(mapping) = object.cast::<PyMapping>() {
        convert_mapping(mapping, depth).map(Value::Table)
    } else if object.len().is_ok() {
        let items = object.try_iter()?.map(|item| convert_value(key, &item?, depth + 1));
        items.collect::<PyResult<_>>().map(Value::Array)
    } else {
        let number = object.extract().map(Value::Integer).or_else(|_| object.extract().map(Value::Float));
        number.map_err(|_| PyTypeError::new_err(format!("`{key}` cannot be {object:?}")))
    }
}
