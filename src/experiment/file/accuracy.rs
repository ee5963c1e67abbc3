//! The table `[accuracy]`.

use std::collections::BTreeSet;

use super::values::read_nonempty_list;
use crate::error::Result;
use crate::experiment::definition::AccuracyDesign;
use crate::problem::Item;

/// No surrogate is fitted to more traces than this.
const MAX_TRAINING_SIZE: usize = 256;
const MAX_TEST_INPUTS: usize = 10_000;
const DEFAULT_TRAINING_SIZES: [usize; 6] = [1, 2, 4, 8, 16, 32];
const DEFAULT_TEST_INPUT_COUNT: usize = 100;
/// The keys that are an error beside `[accuracy]`.
const SEARCH_KEYS: [&str; 3] = ["budget", "together", "published"];

pub fn read_accuracy_design(table: &Item, root: &Item) -> Result<AccuracyDesign> {
    for entry in root.get_required("problems")?.read_list()?.iter().chain([root]) {
        if let Some(item) = SEARCH_KEYS.iter().find_map(|key| entry.get(key)) {
            return Err(item
                .create_key_error(format!("`{}` is for searches, and with [accuracy] none runs", item.key)));
        }
    }
    table.validate_keys(&["training", "unseen"])?;
    let training_sizes = table.read_optional("training", read_training_sizes)?;
    let test_input_count = table.read_optional("unseen", |item| item.read_count(MAX_TEST_INPUTS))?;
    Ok(AccuracyDesign {
        training_sizes: training_sizes.map_or_else(|| DEFAULT_TRAINING_SIZES.into(), Vec::from_iter),
        test_input_count: test_input_count.unwrap_or(DEFAULT_TEST_INPUT_COUNT),
    })
}

fn read_training_sizes(list: &Item) -> Result<BTreeSet<usize>> {
    read_nonempty_list(list)?.iter().map(|size| size.read_count(MAX_TRAINING_SIZE)).collect()
}
