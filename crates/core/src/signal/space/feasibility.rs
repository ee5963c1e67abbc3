//! Finding, sampling and projecting onto the feasible points of a search space.

use rand::{Rng, RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::layout::Space;

/// The maximum number of sweeps over all constraints in one repair.
const MAX_SWEEPS: usize = 24;

/// After a failed repair, the point is moved by these fractions towards a feasible point, and repaired again.
const FALLBACK_FRACTIONS: [f64; 5] = [0.02, 0.1, 0.3, 0.6, 0.9];

/// The maximum number of sweeps in each of those repairs.
const MAX_FALLBACK_SWEEPS: usize = 2;

/// The search for a first feasible point makes this many attempts, divided by the number of terms and decisions.
const FEASIBILITY_WORK: usize = 100_000;
const MIN_FEASIBILITY_ATTEMPTS: usize = 8;
const MAX_FEASIBILITY_ATTEMPTS: usize = 400;

/// The attempts double their sweeps within cycles of this length. The last of a cycle starts at a random point.
const ATTEMPT_CYCLE_LENGTH: usize = 4;

/// The maximum number of decisions that rejection sampling draws for one point.
const MAX_DRAWN_DECISIONS: usize = 2_000_000;

/// No point was found that satisfies all constraints.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("no input was found that satisfies the constraint with index {constraint_index} and all others")]
pub struct InfeasibleConstraint {
    /// The index of a constraint that the last attempt violated.
    pub constraint_index: usize,
}

impl Space {
    /// Finds and stores one feasible point, which `project_to_feasible` needs if the space has constraints.
    pub fn find_feasible_point(&mut self) -> Result<(), InfeasibleConstraint> {
        let term_count: usize =
            self.rules.iter_all_constraints().map(|constraint| constraint.terms().len()).sum();
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let mut point = vec![0.5; self.dimension()];
        let attempt_count = (FEASIBILITY_WORK / (term_count + point.len()).max(1))
            .clamp(MIN_FEASIBILITY_ATTEMPTS, MAX_FEASIBILITY_ATTEMPTS);
        for cycle_position in (0..ATTEMPT_CYCLE_LENGTH).cycle().take(attempt_count) {
            if cycle_position == ATTEMPT_CYCLE_LENGTH - 1 {
                point.fill_with(|| rng.random());
            }
            self.snap_to_domains(&mut point);
            if self.rules.repair_point(&mut point, MAX_SWEEPS << cycle_position) {
                self.rules.feasible_point = point;
                return Ok(());
            }
        }
        let violated_index =
            self.rules.constraints.iter().position(|constraint| !constraint.is_satisfied(&point));
        Err(InfeasibleConstraint { constraint_index: violated_index.unwrap_or(0) })
    }

    /// Moves `decisions` to a nearby feasible point. A feasible point is unchanged.
    pub fn project_to_feasible(&self, decisions: &mut [f64]) {
        self.snap_to_domains(decisions);
        if self.rules.repair_point(decisions, MAX_SWEEPS) {
            return;
        }
        let start_point = decisions.to_vec();
        let feasible_point = &self.rules.feasible_point;
        for fraction in FALLBACK_FRACTIONS {
            for ((decision, start), target) in decisions.iter_mut().zip(&start_point).zip(feasible_point) {
                *decision = start + fraction * (target - start);
            }
            self.snap_to_domains(decisions);
            if self.rules.repair_point(decisions, MAX_FALLBACK_SWEEPS) {
                return;
            }
        }
        decisions.copy_from_slice(feasible_point);
    }

    /// A uniformly distributed feasible point; `None` if rejection sampling finds none.
    pub fn sample_feasible_point(&self, rng: &mut impl Rng) -> Option<Vec<f64>> {
        let mut point = vec![0.0; self.dimension()];
        for _ in 0..MAX_DRAWN_DECISIONS / (point.len() + 1) {
            point.fill_with(|| rng.random());
            self.snap_to_domains(&mut point);
            if self.rules.is_satisfied(&point) {
                return Some(point);
            }
        }
        None
    }

    /// Makes the `decisions` satisfy every restriction except the rate limits and constraints.
    fn snap_to_domains(&self, decisions: &mut [f64]) {
        for (signal_index, block) in self.iter_decision_blocks().enumerate() {
            let domain = self.get_domain(signal_index);
            let is_fixed = self.is_fixed(signal_index);
            for decision in &mut decisions[block] {
                *decision = if is_fixed { 0.5 } else { domain.snap_decision(*decision) };
            }
        }
        let parameter_offset = decisions.len() - self.parameters.len();
        for parameter_indices in self.rules.switch_parameters.values() {
            decisions[parameter_offset..][parameter_indices.clone()].sort_by(f64::total_cmp);
        }
    }
}
