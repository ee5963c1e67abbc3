//! The verdict on a trace whose simulation terminated early.

use super::evaluation::{Evaluation, Verdict};
use crate::signal::{TerminationPolicy, Trace};

/// The robustness of a requirement that only `early_termination = "violation"` violates.
const TERMINATION_ROBUSTNESS: f64 = -1.0;

impl Evaluation {
    /// Turns an inconclusive verdict into a violation if the termination policy of `trace` says so.
    pub fn resolve_termination(self, trace: &Trace) -> Self {
        let policy = trace.termination().map(|termination| termination.policy);
        if self.verdict != Verdict::Inconclusive || policy != Some(TerminationPolicy::Violation) {
            return self;
        }
        Self { verdict: Verdict::Violated, lower: TERMINATION_ROBUSTNESS, upper: TERMINATION_ROBUSTNESS }
    }
}
