//! A simulation that a report shows.

use crate::history::Candidate;
use crate::problem::Problem;
use crate::report::explanation::format_explanation;
use crate::signal::Trace;
use crate::stl::{Explanation, Formula, Verdict};

/// A trace, with its input and the explanation of one formula's verdict on it.
pub struct TraceView<'a> {
    pub(super) problem: &'a Problem,
    pub(super) formula: &'a Formula,
    pub candidate: &'a Candidate,
    /// The path of its CSV file, relative to the run directory, if it has one.
    pub file: Option<String>,
    pub trace: Trace,
    pub explanation: Explanation,
}

impl<'a> TraceView<'a> {
    /// `None` if `formula` cannot be evaluated on `trace`.
    pub fn new(
        problem: &'a Problem,
        formula: &'a Formula,
        candidate: &'a Candidate,
        trace: Trace,
        file: Option<String>,
    ) -> Option<Self> {
        let explanation = formula.explain(&trace).ok()?;
        Some(Self { problem, formula, candidate, file, trace, explanation })
    }

    pub fn is_violated(&self) -> bool {
        self.explanation.evaluation.verdict == Verdict::Violated
    }

    pub fn format_explanation(&self) -> Vec<String> {
        format_explanation(self.formula, &self.trace, &self.explanation)
    }
}
