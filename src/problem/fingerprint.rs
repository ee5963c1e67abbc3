//! Detects whether a problem's system and inputs are still those of an earlier run.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::source::ProblemSource;
use super::validated::Problem;
use crate::error::{Error, Result};

/// The keys of `[system]` that change how it is run, but not what it computes.
const EXECUTION_KEYS: [&str; 5] = ["timeout", "launcher", "keep_alive", "parts", "files"];

const HASH_BUFFER_BYTES: usize = 1 << 16;

/// All that determines the trace of a vector of decisions. Run directories store it, and trial keys hash it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint {
    system: IndexMap<String, Value>,
    /// The inputs, parameters and constraints, in order.
    inputs: Value,
    /// The SHA-256 of each file that the problem names.
    pub files: IndexMap<String, String>,
}

impl Fingerprint {
    /// The fingerprint of `problem`, with the current contents of its files.
    pub fn compute(problem: &Problem) -> Result<Self> {
        let mut fingerprint = Self::from_settings(problem);
        for name in &problem.files {
            let path = problem.directory.join(name);
            let hash = File::open(&path).and_then(hash_content).map_err(Error::io(&path))?;
            fingerprint.files.insert(name.clone(), hash);
        }
        Ok(fingerprint)
    }

    /// The fingerprint of `problem` without the hashes of its files.
    pub fn from_settings(problem: &Problem) -> Self {
        Self::from_tables(&problem.to_tables())
    }

    /// The fingerprint of `source` without the hashes of its files, which need not exist.
    pub fn from_source(source: &ProblemSource) -> Self {
        Self::from_tables(&source.definition.to_table())
    }

    fn from_tables(tables: &toml::Table) -> Self {
        let mut system = list_canonical_entries(tables, "system");
        system.retain(|(key, _)| !EXECUTION_KEYS.contains(&key.as_str()));
        let inputs = ["inputs", "parameters", "constraints"].map(|key| list_canonical_entries(tables, key));
        Self { system: system.into_iter().collect(), inputs: json!(inputs), files: IndexMap::new() }
    }

    /// Describes the first setting of the system that differs in `current`, if any does.
    pub fn describe_changed_setting(&self, current: &Self) -> Option<String> {
        let mut keys = self.system.keys().chain(current.system.keys());
        let key = keys.find(|key| self.system.get(*key) != current.system.get(*key))?;
        Some(format!("`{key}` under [system] has changed"))
    }

    /// The files that have another hash in `current`, or that it lacks. A new file is no change.
    pub fn list_changed_files<'a>(&'a self, current: &'a Self) -> impl Iterator<Item = &'a String> {
        self.files.iter().filter(|(name, hash)| current.files.get(*name) != Some(hash)).map(|(name, _)| name)
    }

    /// Whether `other` has the same inputs, parameters and constraints.
    pub fn has_inputs_of(&self, other: &Self) -> bool {
        self.inputs == other.inputs
    }
}

/// The entries of the table `key` of `tables`; none if it is absent.
fn list_canonical_entries(tables: &toml::Table, key: &str) -> Vec<(String, Value)> {
    let entries = tables.get(key).and_then(toml::Value::as_table).into_iter().flatten();
    entries.map(|(key, value)| (key.clone(), to_canonical_json(value))).collect()
}

/// `value` in JSON, with no difference between 1 and 1.0.
fn to_canonical_json(value: &toml::Value) -> Value {
    match value {
        toml::Value::Integer(number) => json!(*number as f64),
        toml::Value::Array(values) => values.iter().map(to_canonical_json).collect(),
        toml::Value::Table(table) => {
            table.iter().map(|(key, value)| (key.clone(), to_canonical_json(value))).collect()
        }
        other => json!(other),
    }
}

/// The SHA-256 of all that `source` yields, in hexadecimal.
pub fn hash_content(source: impl Read) -> io::Result<String> {
    let mut reader = BufReader::with_capacity(HASH_BUFFER_BYTES, source);
    let mut hasher = Sha256::new();
    while let chunk @ [_, ..] = reader.fill_buf()? {
        hasher.update(chunk);
        let byte_count = chunk.len();
        reader.consume(byte_count);
    }
    Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}
