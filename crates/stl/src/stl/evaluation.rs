//! The results of a monitor.

use serde::{Deserialize, Serialize};

/// Whether a trace satisfies a formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The formula is false, whatever follows the trace.
    Violated,
    /// The formula is true, whatever follows the trace.
    Satisfied,
    /// The truth value depends on what follows the trace.
    Inconclusive,
}

impl Verdict {
    #[inline]
    pub(super) fn from_bounds(may_hold: bool, must_hold: bool) -> Self {
        match (may_hold, must_hold) {
            (false, _) => Self::Violated,
            (true, true) => Self::Satisfied,
            (true, false) => Self::Inconclusive,
        }
    }
}

/// The verdict and robustness interval of a formula at one time.
///
/// The bounds are equal unless the result depends on what follows the trace, or on an undefined value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Evaluation {
    /// The exact verdict, also where robustness is 0.
    pub verdict: Verdict,
    /// The lower bound of robustness.
    pub lower: f64,
    /// The upper bound of robustness.
    pub upper: f64,
}

impl Evaluation {
    /// The robustness to report: `lower` if the formula is satisfied, and otherwise `upper`.
    pub fn robustness(&self) -> f64 {
        // Adding zero turns -0 into 0.
        0.0 + if self.verdict == Verdict::Satisfied { self.lower } else { self.upper }
    }

    /// The tightest evaluation that is sound if either `self` or `other` is.
    pub(super) fn compute_hull(self, other: Self) -> Self {
        Self {
            verdict: if self.verdict == other.verdict { self.verdict } else { Verdict::Inconclusive },
            lower: self.lower.min(other.lower),
            upper: self.upper.max(other.upper),
        }
    }
}

/// Why a formula cannot be evaluated on a trace.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum MonitorError {
    /// The formula reads a signal of this name, and the trace has none.
    #[error("the trace has no signal `{0}`")]
    MissingSignal(String),
    /// The verdict depends on a predicate whose value is NaN.
    #[error("`{predicate}` is undefined (NaN) at t = {time}")]
    Undefined {
        /// The predicate's source text.
        predicate: String,
        /// A time at which it is NaN.
        time: f64,
    },
    /// The formula's subformulas have too many breakpoints between the samples.
    #[error(
        "the formula's nested windows must be evaluated at more than {limit} instants of this trace; resample the \
         trace evenly, with a step that divides every time bound, or nest fewer different bounds"
    )]
    TooManyInstants {
        /// The maximum number of instants.
        limit: usize,
    },
}
