//! Minimises robustness over a reachable set by mixed-integer linear programming, after Raman et al.,
//! "Model predictive control with signal temporal logic specifications", CDC 2014.
//!
//! The outermost minimum is split into subproblems, which are solved in order of their lower bounds until none
//! can improve on the best solution.

use rand::RngExt;

use super::circuit::Circuit;
use super::evolution::{EvolutionarySolver, evolve_population};
use super::subproblem::{Subproblem, split_circuit};
use super::zonotope::compute_reachable_set;
use super::{Objective, Region, Solution, Solver, SolverRequest};
use crate::OptionReader;
use crate::parallel::map_parallel;
use crate::ranking::sort_indices;
use crate::surrogate::Rng;
use falsum_stl::error::Result;

/// The number of subproblems that are solved in parallel. It is fixed, so that the result does not depend on
/// the machine.
const BATCH_SIZE: usize = 4;
/// The total work limit suffices for at least this many batches.
const MIN_BATCH_COUNT: usize = 4;

struct MilpOptions {
    /// The limit on branch-and-bound nodes, each weighted by the size of its subproblem. It is proportional
    /// to `effort`.
    max_work: usize,
    /// The generations of the evolutionary solver that provide the initial upper bound.
    warm_start_generation_count: usize,
}

/// The solver `milp`. It falls back on the evolutionary solver if the objective is not piecewise linear.
pub(super) struct MilpSolver {
    options: MilpOptions,
    fallback: EvolutionarySolver,
}

impl MilpSolver {
    pub fn new(reader: &mut OptionReader) -> Result<Self> {
        let options = MilpOptions {
            max_work: (5e5 * reader.read_compute_scale()?) as usize,
            warm_start_generation_count: 10,
        };
        Ok(Self { options, fallback: EvolutionarySolver::new(reader)? })
    }
}

impl Solver for MilpSolver {
    fn minimize_objective(
        &self,
        objective: &mut Objective,
        request: &SolverRequest,
        rng: &mut Rng,
    ) -> Vec<Solution> {
        if objective.formula.timing.is_some() {
            return self.fallback.minimize_objective(objective, request, rng);
        }
        let warm_start = evolve_population(objective, request, self.options.warm_start_generation_count, rng)
            .swap_remove(0);
        if let Some(solution) = solve_milp(objective, request.region, warm_start, self.options.max_work, rng)
        {
            return vec![solution];
        }
        let generation_count = self.fallback.compute_generation_count(objective, request);
        evolve_population(objective, request, generation_count, rng)
    }
}

/// Improves on `warm_start`. If `max_work` suffices, the result is the optimum. Returns `None` if `objective`
/// cannot be written as a MILP.
pub(super) fn solve_milp(
    objective: &mut Objective,
    region: &Region,
    warm_start: Solution,
    max_work: usize,
    rng: &mut Rng,
) -> Option<Solution> {
    let zonotopes = compute_reachable_set(objective.encoder, objective.model, region)?;
    let circuits: Vec<Circuit> =
        zonotopes.iter().map(|zonotope| Circuit::new(objective, zonotope)).collect::<Option<_>>()?;
    // The simplex method leaves an irrelevant factor at its lower bound. Random signs remove that bias.
    let signs: Vec<f64> = (0..region.dimension()).map(|_| if rng.random() { 1.0 } else { -1.0 }).collect();
    let subproblems: Vec<Subproblem> =
        circuits.iter().enumerate().flat_map(|(index, circuit)| split_circuit(index, circuit)).collect();
    // The last entry has the lowest bound.
    let mut queue: Vec<&Subproblem> =
        sort_indices(subproblems.iter().map(|subproblem| -subproblem.lower_bound))
            .into_iter()
            .map(|index| &subproblems[index])
            .collect();

    let mut best = warm_start;
    let mut cutoff = best.value;
    let mut remaining_work = max_work;
    while remaining_work > 0 {
        queue.retain(|subproblem| subproblem.lower_bound < cutoff);
        let batch = queue.split_off(queue.len().saturating_sub(BATCH_SIZE));
        if batch.is_empty() {
            break;
        }
        let work_limit = remaining_work.min(max_work / MIN_BATCH_COUNT).div_ceil(BATCH_SIZE);
        let results = map_parallel(batch.len(), |index| {
            batch[index].solve_below(&circuits[batch[index].circuit_index], &signs, cutoff, work_limit)
        });
        for (subproblem, result) in batch.iter().zip(results) {
            remaining_work = remaining_work.saturating_sub(result.used_work);
            let Some(factors) = result.factors else { continue };
            cutoff = cutoff.min(circuits[subproblem.circuit_index].evaluate_at(&factors));
            let normalized_point = factors.iter().map(|factor| (factor + 1.0) / 2.0);
            let decisions = zonotopes[subproblem.circuit_index].region.denormalize_point(normalized_point);
            // The linearised observables are not exact, so the surrogate itself ranks the solutions.
            let value = objective.evaluate_points(std::slice::from_ref(&decisions)).0[0].into();
            if value < best.value {
                best = Solution { decisions, value };
            }
        }
    }
    Some(best)
}
