//! The end of a simulation before its horizon.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The value of `early_termination`: the verdict of a requirement that a terminated trace leaves open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TerminationPolicy {
    /// The verdict is inconclusive.
    #[default]
    Undecided,
    /// The last outputs are held up to the horizon, unless the termination is a failure.
    Hold,
    /// The requirement is violated.
    Violation,
}

/// When and why the system ended a simulation before the horizon.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Termination {
    /// The time of the first invalid sample, if there is one, or else of the last sample.
    pub time: f64,
    /// The cause, as a clause such as "`x` is NaN at t = 1".
    pub reason: String,
    /// Whether the cause is an error or a non-finite value, and not an event of the model.
    pub is_failure: bool,
    /// The policy that was applied to the trace.
    pub policy: TerminationPolicy,
}

impl Termination {
    /// A termination that is part of the model's behaviour, such as a collision or a cut-off.
    pub fn normal(time: f64, reason: impl Into<String>) -> Self {
        Self { time, reason: reason.into(), is_failure: false, policy: TerminationPolicy::Undecided }
    }

    /// A termination by an error or a non-finite value.
    pub fn failure(time: f64, reason: impl Into<String>) -> Self {
        Self { is_failure: true, ..Self::normal(time, reason) }
    }

    /// Whether the last outputs are held. Those before a failure never are, as that could pass a divergence.
    pub fn is_held(&self) -> bool {
        self.policy == TerminationPolicy::Hold && !self.is_failure
    }
}

impl fmt::Display for Termination {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let consequence = match self.policy {
            TerminationPolicy::Hold if self.is_held() => "; its last outputs are held up to the horizon",
            TerminationPolicy::Violation => "; that violates every requirement that is still undecided",
            _ => "",
        };
        let reason = self.reason.lines().next().unwrap_or_default();
        write!(formatter, "the simulation terminated early: {reason}{consequence}")
    }
}
