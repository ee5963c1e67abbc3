//! The result of sampling for one requirement.

use crate::engine::SampleEvaluation;
use crate::signal::Stimulus;
use crate::stl::Verdict;

#[derive(Clone, Debug)]
pub(crate) struct ProbabilityMeasurement {
    pub interval: [f64; 2],
    /// `None` if there was no simulation.
    pub estimate: Option<f64>,
    /// The simulations from which the `interval` is computed.
    pub counts: VerdictCounts,
    /// Whether the confidence level holds for any number of simulations, and not only asymptotically.
    pub is_exact: bool,
    /// Whether the `interval` is as narrow as requested.
    pub is_precise: bool,
    pub first_violation: Option<ViolatingInput>,
}

/// A simulation that violated a requirement, and that its `seed` and `stimulus` reproduce.
#[derive(Clone, Debug)]
pub(crate) struct ViolatingInput {
    pub seed: u64,
    pub stimulus: Stimulus,
    /// `None` if the input was fixed.
    pub decisions: Option<Vec<f64>>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct VerdictCounts {
    pub total: usize,
    pub violated: usize,
    /// The simulations that failed or were inconclusive.
    pub undecided: usize,
}

impl VerdictCounts {
    pub(super) fn from_evaluations(evaluations: &[SampleEvaluation]) -> Self {
        let mut counts = Self::default();
        for evaluation in evaluations {
            counts.add_verdict(evaluation.verdict);
        }
        counts
    }

    pub(super) fn add_verdict(&mut self, verdict: Verdict) {
        self.total += 1;
        self.violated += usize::from(verdict == Verdict::Violated);
        self.undecided += usize::from(verdict == Verdict::Inconclusive);
    }

    pub(super) fn count_unsatisfied(self) -> usize {
        self.violated + self.undecided
    }

    pub(super) fn compute_violated_fraction(self) -> Option<f64> {
        (self.total > 0).then(|| self.violated as f64 / self.total as f64)
    }
}
