//! The settings that an entry of `problems` inherits from the top level, and may override.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::values::{MAX_TRIALS, read_nonempty_list};
use crate::engine::Settings;
use crate::error::Result;
use crate::problem::Item;

const MAX_BUDGET: usize = 1_000_000_000;
const DEFAULT_SEED_COUNT: usize = 10;

pub struct TrialSettings {
    first_seed: u64,
    /// In ascending order.
    pub seeds: Arc<[u64]>,
    pub budget: usize,
    /// Whether one search targets all requirements of an entry.
    pub is_joint_search: bool,
}

impl Default for TrialSettings {
    fn default() -> Self {
        Self {
            first_seed: 0,
            seeds: list_consecutive_seeds(0, DEFAULT_SEED_COUNT),
            budget: Settings::default().budget,
            is_joint_search: false,
        }
    }
}

impl TrialSettings {
    pub const KEYS: &[&str] = &["seeds", "first_seed", "budget", "together"];

    /// Returns these settings with the values that `table` has for [`Self::KEYS`].
    pub fn apply_overrides(&self, table: &Item) -> Result<Self> {
        let first_seed_override = table.read_optional("first_seed", read_seed)?;
        let first_seed = first_seed_override.unwrap_or(self.first_seed);
        let seeds = match table.get("seeds") {
            Some(list) if list.read_list().is_ok() => {
                if first_seed_override.is_some() {
                    return Err(list.create_key_error("with `first_seed`, `seeds` is a count, not a list"));
                }
                read_seed_list(&list)?
            }
            Some(count) => list_consecutive_seeds(first_seed, count.read_count(MAX_TRIALS)?),
            None if first_seed_override.is_some() => list_consecutive_seeds(first_seed, self.seeds.len()),
            None => self.seeds.clone(),
        };
        Ok(Self {
            first_seed,
            seeds,
            budget: table.read_optional("budget", |item| item.read_count(MAX_BUDGET))?.unwrap_or(self.budget),
            is_joint_search: table
                .read_optional("together", Item::read_boolean)?
                .unwrap_or(self.is_joint_search),
        })
    }
}

fn list_consecutive_seeds(first_seed: u64, seed_count: usize) -> Arc<[u64]> {
    (first_seed..first_seed + seed_count as u64).collect()
}

fn read_seed_list(list: &Item) -> Result<Arc<[u64]>> {
    let mut seeds = BTreeSet::new();
    for item in read_nonempty_list(list)? {
        let seed = read_seed(&item)?;
        if !seeds.insert(seed) {
            return Err(item.create_error(format!("seed {seed} is listed twice")));
        }
    }
    Ok(seeds.into_iter().collect())
}

fn read_seed(item: &Item) -> Result<u64> {
    let value = item.read_value()?;
    let seed = value.as_integer().and_then(|seed| seed.try_into().ok());
    seed.ok_or_else(|| item.create_error(format!("a seed must be a non-negative integer, got {value}")))
}
