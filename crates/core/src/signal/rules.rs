//! The restrictions of a search space beyond its ranges.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::constraint::Constraint;
use super::domain::Levels;

/// The first sweep of a repair aims this fraction of a constraint's scale inside it, to survive rounding.
const INITIAL_MARGIN: f64 = 1e-13;

/// The margin grows geometrically towards this fraction over the sweeps of a repair.
const FINAL_MARGIN: f64 = 1e-2;

/// The keys of the maps are signal indices, which count the inputs and then the parameters.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Rules {
    /// The signals that have a finite set of values.
    pub levels: BTreeMap<usize, Levels>,
    /// The inputs that are given, on the simulator's timestamps. Each keeps one decision, which has no effect.
    pub fixed_inputs: BTreeMap<usize, Arc<[f64]>>,
    /// For each input whose switching times are searched, the indices of the parameters that hold those times.
    pub switch_parameters: BTreeMap<usize, Range<usize>>,
    /// The limits on the change from each knot to the next, in order of time.
    pub rate_limits: Vec<Constraint>,
    /// The problem's `[constraints]`.
    pub constraints: Vec<Constraint>,
    /// A feasible point, towards which a point is moved if its repair fails.
    pub feasible_point: Vec<f64>,
}

impl Rules {
    pub fn is_empty(&self) -> bool {
        self.levels.is_empty()
            && self.fixed_inputs.is_empty()
            && self.switch_parameters.is_empty()
            && self.iter_all_constraints().next().is_none()
    }

    /// The constraints, then the rate limits.
    pub fn iter_all_constraints(&self) -> impl Iterator<Item = &Constraint> {
        self.constraints.iter().chain(&self.rate_limits)
    }

    /// Whether the `decisions` satisfy all constraints and rate limits.
    pub fn is_satisfied(&self, decisions: &[f64]) -> bool {
        self.iter_all_constraints().all(|constraint| constraint.is_satisfied(decisions))
    }

    /// Projects the `decisions` onto each constraint in turn, for up to `max_sweeps` sweeps. Returns whether they
    /// then satisfy all.
    pub fn repair_point(&self, decisions: &mut [f64], max_sweeps: usize) -> bool {
        if self.is_satisfied(decisions) {
            return true;
        }
        // One pass forward in time satisfies all rate limits, where projections would need many sweeps.
        for rate_limit in &self.rate_limits {
            rate_limit.project_last_term(decisions, INITIAL_MARGIN);
        }
        // A growing margin ends the oscillation between constraints that meet at an acute angle.
        let growth_factor = (FINAL_MARGIN / INITIAL_MARGIN).powf(1.0 / max_sweeps as f64);
        let mut margin = INITIAL_MARGIN;
        for _ in 0..max_sweeps {
            let mut has_moved = false;
            for constraint in self.iter_all_constraints() {
                has_moved |= constraint.project(decisions, margin);
            }
            if !has_moved {
                return true;
            }
            margin *= growth_factor;
        }
        self.is_satisfied(decisions)
    }
}
