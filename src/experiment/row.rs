//! A row of an experiment's tables.

use std::sync::Arc;

use crate::problem::{Problem, Task};

/// One requirement of a problem, or several that one search targets together.
#[derive(Clone, Debug)]
pub struct ExperimentRow {
    /// The problem's name in tables.
    pub problem_name: String,
    /// The label of the requirements in tables.
    pub requirement_label: String,
    /// The problem, shared by all of its rows.
    pub problem: Arc<Problem>,
    /// The names of the requirements of `task`.
    pub requirement_names: Vec<String>,
    /// The task of each search.
    pub task: Arc<Task>,
    /// One seed for each trial, in ascending order.
    pub seeds: Arc<[u64]>,
    /// The maximum number of simulations of a trial.
    pub budget: usize,
    /// Whether the summary and the score include this row.
    pub is_scored: bool,
    /// A hash of everything about the problem that could change a trial.
    pub(super) fingerprint: String,
}
