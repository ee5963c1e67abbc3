//! The key that identifies the settings of a trial. Journals store it, so its inputs must not change.

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::row::ExperimentRow;
use super::variant::StrategyVariant;
use crate::problem::{Fingerprint, Problem};
use crate::strategy::reads_fitnesses;
use crate::system::Simulator;

/// The length of the SHA-256 prefix that is kept.
const HASH_BYTES: usize = 12;

/// Returns the key of the trials of `variant` on `row`. It excludes names and labels, so renaming keeps trials.
pub(super) fn compute_trial_key(row: &ExperimentRow, variant: &StrategyVariant) -> String {
    let mut version = env!("CARGO_PKG_VERSION").to_string();
    if let Some(custom) = &variant.custom {
        version += &format!("+{}", custom.version);
    } else if reads_fitnesses(&variant.strategy) {
        version += &format!("+{:?}", row.task.fitnesses);
    }
    compute_hash((version, &row.fingerprint, row.budget, &variant.strategy, variant.format_options()))
}

/// What all rows of a problem share: the system, its files, the inputs, and the names that formulas may use.
pub(super) struct ProblemDigest<'a> {
    problem: &'a Problem,
    system_hash: String,
    definitions: String,
}

impl<'a> ProblemDigest<'a> {
    pub fn new(problem: &'a Problem, fingerprint: &Fingerprint) -> Self {
        let tables = problem.to_tables();
        // The timeout determines which simulations fail.
        let timeout = tables.get("system").and_then(|system| system.get("timeout"));
        let mut system_hash = compute_hash((fingerprint, timeout, tables.get("constants")));
        // A streamed trace can be truncated, which changes what the search observes.
        if matches!(&problem.simulator, Simulator::Command(command) if command.parts) {
            system_hash += "+parts";
        }
        let definition_tables = ["definitions", "import"].iter().filter_map(|key| tables.get(*key));
        Self { problem, system_hash, definitions: definition_tables.map(ToString::to_string).collect() }
    }

    /// Hashes the digest with the requirements `requirement_names` and those that they may refer to, transitively.
    pub fn compute_row_fingerprint(&self, requirement_names: &[String]) -> String {
        let requirements = &self.problem.requirements;
        let mut texts = vec![self.definitions.clone()];
        texts.extend(requirement_names.iter().map(|name| requirements[name].text.clone()));
        let mut unreferenced: Vec<_> = requirements.iter().collect();
        let mut text_index = 0;
        while let Some(text) = texts.get(text_index).cloned() {
            let referenced = unreferenced.extract_if(.., |(name, _)| text.contains(*name));
            texts.extend(referenced.map(|(name, requirement)| format!("{name} = {}", requirement.text)));
            text_index += 1;
        }
        compute_hash((&self.system_hash, texts))
    }
}

/// Returns a hexadecimal hash of the JSON of `value`.
pub(super) fn compute_hash(value: impl Serialize) -> String {
    let json = serde_json::to_vec(&value).expect("settings serialize to JSON");
    Sha256::digest(json)[..HASH_BYTES].iter().map(|byte| format!("{byte:02x}")).collect()
}
