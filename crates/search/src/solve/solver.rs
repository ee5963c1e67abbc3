//! The interface of a solver.

use super::{Objective, Region};
use crate::surrogate::{ActiveVariables, Rng};

/// Minimises an [`Objective`] in a region.
///
/// # Lifecycle
///
/// The solver's row in the registry creates it from the options, and it has no other state. Each round that
/// searches a surrogate calls [`Self::minimize_objective`] once. A solver stops at a work count and never at a
/// time, so that runs are reproducible.
///
/// # Example
///
/// ```
/// use falsum_search::solve::{Objective, Solution, Solver, SolverRequest};
/// use falsum_search::surrogate::Rng;
///
/// /// Only ranks the initial points.
/// struct BestInitialPoint;
///
/// impl Solver for BestInitialPoint {
///     fn minimize_objective(&self, objective: &mut Objective, request: &SolverRequest, _: &mut Rng) -> Vec<Solution> {
///         let points: Vec<_> = request.initial_points.iter().map(|point| request.region.clamp_point(point)).collect();
///         let values = objective.evaluate_points(&points).0.map(f64::from);
///         let mut solutions: Vec<_> =
///             points.into_iter().zip(values).map(|(decisions, value)| Solution { decisions, value }).collect();
///         solutions.sort_by(|lhs, rhs| lhs.value.total_cmp(&rhs.value));
///         solutions
///     }
/// }
/// ```
pub trait Solver: Send {
    /// Returns solutions in `request.region`, best first. The first that has not been simulated is proposed.
    fn minimize_objective(
        &self,
        objective: &mut Objective,
        request: &SolverRequest,
        rng: &mut Rng,
    ) -> Vec<Solution>;
}

/// Where a solver searches, and from which points.
pub struct SolverRequest<'a> {
    /// The bounds of the variables.
    pub region: &'a Region,
    /// The variables that are worth changing.
    pub free_variables: &'a ActiveVariables,
    /// At least one point, and at most one for each SIMD lane. They may lie outside `region`.
    pub initial_points: &'a [Vec<f64>],
    /// The number of samples in the run so far.
    pub sample_count: usize,
}

/// A decision vector with its objective value.
#[derive(Clone, Debug)]
pub struct Solution {
    /// The decision vector.
    pub decisions: Vec<f64>,
    /// The objective value.
    pub value: f64,
}
