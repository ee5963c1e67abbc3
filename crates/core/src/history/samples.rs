//! The samples that a strategy learns from.

use std::sync::Arc;

use falsum_stl::signal::Trace;
use falsum_stl::stl::{Evaluation, Formula, TimeDirection};

use super::grid::{Grid, GridTrace};
use crate::task::Task;

/// A task and all its samples so far.
pub struct History {
    /// What is searched.
    pub task: Arc<Task>,
    /// The grid of the samples' traces.
    pub grid: Grid,
    /// In the order in which they were committed.
    pub samples: Vec<Sample>,
    /// If the objective is time robustness, the direction of the shift.
    pub time_shift: Option<TimeDirection>,
}

/// One input and its result.
#[derive(Clone, Debug)]
pub struct Sample {
    /// The input, as a feasible point of the unit cube.
    pub decisions: Vec<f64>,
    /// For each requirement, the objective to minimise: usually the upper bound of its robustness. It is infinite
    /// if the requirement could not be evaluated.
    pub robustness: Vec<f64>,
    /// `None` if the simulation gave no trace.
    pub trace: Option<GridTrace>,
    /// Whether there is no trace, or every target requirement is undefined on it.
    pub is_failed: bool,
    /// Whether it comes from the system as it is now. Otherwise it is training data only.
    pub is_verified: bool,
}

impl History {
    /// An empty history whose objective is space robustness.
    pub fn new(task: Arc<Task>) -> Self {
        Self { grid: Grid::new(&task.space), task, samples: Vec::new(), time_shift: None }
    }

    /// The value that a search minimises, given the `evaluation` of `formula` on `trace`.
    pub fn compute_objective(&self, formula: &Formula, trace: &Trace, evaluation: Evaluation) -> f64 {
        let horizon = self.task.space.horizon();
        match self.time_shift {
            // With no event, time robustness is infinite, which a strategy would take for a failure.
            Some(shift) => formula
                .evaluate_time_robustness(trace, shift, 0..1)
                .map_or(f64::INFINITY, |evaluations| evaluations[0].upper.clamp(-horizon, horizon)),
            None if trace.is_truncated() => estimate_robustness(
                evaluation.lower,
                evaluation.upper,
                horizon * self.compute_remaining_fraction(trace),
            ),
            None => evaluation.upper,
        }
    }

    /// The fraction of the horizon that lies after the end of `trace`.
    pub fn compute_remaining_fraction(&self, trace: &Trace) -> f64 {
        1.0 - trace.end_time() / self.task.space.horizon()
    }

    /// Adds a verified sample. Its `trace`, if any, must have every signal of the task.
    pub fn add_sample(&mut self, decisions: Vec<f64>, robustness: Vec<f64>, trace: Option<&Trace>) {
        let trace = trace.map(|trace| self.grid.resample_trace(&self.task, trace));
        self.samples.push(Sample {
            decisions,
            robustness,
            is_failed: trace.is_none(),
            is_verified: true,
            trace,
        });
    }
}

/// The objective of a truncated trace whose robustness lies in `lower..=upper`.
///
/// If the trace has only just satisfied the requirement, as with `eventually`, neither bound is informative. The
/// objective then grows with how early that happened, which `time_bonus` gives in units of robustness.
pub fn estimate_robustness(lower: f64, upper: f64, time_bonus: f64) -> f64 {
    if lower >= 0.0 { upper.min(lower + time_bonus) } else { upper }
}
