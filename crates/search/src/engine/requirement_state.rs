//! The results so far for one requirement, and its priority for the next proposal.

use falsum_core::history::{Candidate, Simulation};

/// Two counterexamples are distinct if the root mean square distance of their decisions is at least this.
const MIN_COUNTEREXAMPLE_DISTANCE: f64 = 0.05;

/// The scheduling cost of a proposal for a requirement that is nearly violated. It is up to 1 more for others.
const MIN_PROPOSAL_COST: f64 = 0.25;

/// What a search has found for one requirement.
#[derive(Clone, Debug, Default)]
pub struct RequirementState {
    /// The simulation with the lowest robustness. At equal robustness, a violation takes precedence.
    pub best: Option<EvaluatedCandidate>,
    /// The distinct violations, in the order in which they were found.
    pub counterexamples: Vec<EvaluatedCandidate>,
    /// The mean absolute value of the finite robustness values, and their number.
    mean_magnitude: f64,
    finite_count: usize,
    /// The total scheduling cost of the proposals for this requirement.
    accumulated_cost: f64,
}

/// A simulated candidate and its robustness for one requirement.
#[derive(Clone, Debug)]
pub struct EvaluatedCandidate {
    /// The input.
    pub candidate: Candidate,
    /// The robustness of its trace.
    pub robustness: f64,
    /// The number of simulations of the run up to and including this one.
    pub simulation_count: usize,
}

impl RequirementState {
    /// Whether there is a counterexample.
    pub fn is_violated(&self) -> bool {
        !self.counterexamples.is_empty()
    }

    /// Records the result of `simulation` for this requirement, whose index is `requirement_index`.
    pub(super) fn record_simulation(
        &mut self,
        simulation: &Simulation,
        requirement_index: usize,
        simulation_count: usize,
        max_counterexamples: usize,
    ) {
        let Some(evaluation) = simulation.evaluations[requirement_index] else { return };
        let candidate = &simulation.candidate;
        let robustness = evaluation.robustness();
        let is_violation = simulation.violates_requirement(requirement_index);
        let create_record =
            || EvaluatedCandidate { candidate: candidate.clone(), robustness, simulation_count };
        let is_lowest = self.best.as_ref().is_none_or(|best| robustness < best.robustness);
        if is_lowest || (is_violation && !self.is_violated()) {
            self.best = Some(create_record());
        }
        if is_violation
            && self.counterexamples.len() < max_counterexamples
            && self.is_distinct(&candidate.decisions)
        {
            self.counterexamples.push(create_record());
        }
        if robustness.is_finite() {
            self.finite_count += 1;
            self.mean_magnitude += (robustness.abs() - self.mean_magnitude) / self.finite_count as f64;
        }
    }

    /// Whether `decisions` are distinct from every counterexample so far.
    pub(super) fn is_distinct(&self, decisions: &[f64]) -> bool {
        self.counterexamples
            .iter()
            .all(|counterexample| are_distinct_inputs(&counterexample.candidate.decisions, decisions))
    }

    /// The accumulated cost after one more proposal. The requirement with the lowest gets that proposal.
    pub(super) fn compute_next_cost(&self) -> f64 {
        // The ratio of the lowest robustness to the mean magnitude is independent of the requirement's unit.
        let relative_robustness = match &self.best {
            Some(best) if self.mean_magnitude > 0.0 => {
                (best.robustness / self.mean_magnitude).clamp(0.0, 1.0)
            }
            _ => 1.0,
        };
        self.accumulated_cost + MIN_PROPOSAL_COST + relative_robustness
    }

    pub(super) fn charge_proposal(&mut self) {
        self.accumulated_cost = self.compute_next_cost();
    }
}

/// Whether two inputs are far enough apart to count as two counterexamples.
pub fn are_distinct_inputs(lhs: &[f64], rhs: &[f64]) -> bool {
    let squared_distance: f64 = lhs.iter().zip(rhs).map(|(lhs, rhs)| (lhs - rhs).powi(2)).sum();
    squared_distance >= MIN_COUNTEREXAMPLE_DISTANCE * MIN_COUNTEREXAMPLE_DISTANCE * lhs.len() as f64
}
