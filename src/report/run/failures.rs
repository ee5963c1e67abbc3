//! The failed simulations of a run, grouped by their error message.

use indexmap::IndexMap;
use serde::Serialize;

use crate::report::result::FailedSimulation;
use crate::report::text::truncate_text;

const MAX_GROUPS: usize = 30;
const MAX_LISTED_IDS: usize = 20;
const MAX_MESSAGE_LENGTH: usize = 2_000;

/// The variable `failures` of `failures.html`.
#[derive(Serialize)]
pub struct FailureList {
    failure_count: usize,
    groups: Vec<FailureGroup>,
    omitted_group_count: usize,
}

#[derive(Serialize)]
struct FailureGroup {
    simulation_ids: Vec<usize>,
    omitted_id_count: usize,
    first_input_path: String,
    message_lines: Vec<String>,
}

impl FailureList {
    pub fn new(failures: &[FailedSimulation]) -> Self {
        let mut groups = IndexMap::<&str, Vec<&FailedSimulation>>::new();
        for failure in failures {
            groups.entry(&failure.message).or_default().push(failure);
        }
        Self {
            failure_count: failures.len(),
            groups: groups.values().take(MAX_GROUPS).map(|group| FailureGroup::new(group)).collect(),
            omitted_group_count: groups.len().saturating_sub(MAX_GROUPS),
        }
    }
}

impl FailureGroup {
    /// `failures` is not empty, and all have the same message.
    fn new(failures: &[&FailedSimulation]) -> Self {
        Self {
            simulation_ids: failures.iter().take(MAX_LISTED_IDS).map(|failure| failure.simulation).collect(),
            omitted_id_count: failures.len().saturating_sub(MAX_LISTED_IDS),
            first_input_path: failures[0].input.clone(),
            message_lines: truncate_text(&failures[0].message, MAX_MESSAGE_LENGTH)
                .lines()
                .map(String::from)
                .collect(),
        }
    }
}
