//! The condition under which a prefix makes the rest of a simulation unnecessary.

use std::sync::Arc;

use falsum_core::signal::Trace;
use falsum_core::task::Task;
use falsum_stl::stl::{Evaluation, Formula, TimeDirection, Verdict};

/// What one simulation must decide before it may be stopped.
pub struct EarlyStopCondition {
    pub(super) task: Arc<Task>,
    /// The requirements to decide. If there is none, the simulation is never stopped.
    pub(super) requirement_indices: Vec<usize>,
    /// If the objective is time robustness, the direction of the shift.
    pub(super) time_shift: Option<TimeDirection>,
    /// Whether the exact objective is needed, and not only a bound that gives the verdict.
    pub(super) needs_exact_objective: bool,
}

impl EarlyStopCondition {
    /// The condition that the verdicts of these requirements are known.
    pub fn for_verdicts(task: &Arc<Task>, requirement_indices: Vec<usize>) -> Self {
        Self { task: task.clone(), requirement_indices, time_shift: None, needs_exact_objective: false }
    }

    /// Whether no continuation of the truncated `prefix` can change the result.
    pub fn is_decided(&self, prefix: &Trace) -> bool {
        let formulas = &self.task.requirements;
        !self.requirement_indices.is_empty()
            && self.requirement_indices.iter().all(|&index| self.is_formula_decided(&formulas[index], prefix))
            // An undefined value that a continuation might make irrelevant must not fail the simulation.
            && formulas.iter().all(|formula| formula.judge(prefix).is_ok())
    }

    fn is_formula_decided(&self, formula: &Formula, prefix: &Trace) -> bool {
        let Ok(evaluation) = formula.judge(prefix) else { return false };
        let needs_exact_objective = match evaluation.verdict {
            Verdict::Inconclusive => return false,
            // The event that sets time robustness may follow the window, and without it the objective is flat.
            Verdict::Satisfied => self.needs_exact_objective || self.time_shift.is_some(),
            Verdict::Violated => self.needs_exact_objective,
        };
        !needs_exact_objective || self.is_objective_exact(formula, prefix, evaluation)
    }

    fn is_objective_exact(&self, formula: &Formula, prefix: &Trace, evaluation: Evaluation) -> bool {
        match self.time_shift {
            Some(shift) => formula
                .evaluate_time_robustness(prefix, shift, 0..1)
                .is_ok_and(|evaluations| evaluations[0].lower == evaluations[0].upper),
            None => evaluation.lower == evaluation.upper,
        }
    }
}
