//! An evolutionary solver with one individual in each SIMD lane.
//!
//! Each lane keeps its child unless the child is worse. After the first third of the generations, the best
//! child of every second generation also replaces the worst individual.

use rand::RngExt;

use super::mutation::{Bounds, Mutator};
use super::objective::{extract_point, pack_points};
use super::{Objective, Solution, Solver, SolverRequest};
use crate::OptionReader;
use crate::ranking::sort_indices;
use crate::surrogate::Rng;
use falsum_stl::error::Result;
use falsum_stl::expr::{F32x16, LANE_COUNT};

/// After each mutation, a child is mutated again with probability one over this.
const REPEAT_MUTATION_ODDS: u32 = 3;

struct EvolutionOptions {
    /// `breadth`: the initial weight of the objective's margin term.
    margin_weight: f64,
    /// The sample count at which that weight has halved. The margin protects against the errors of a crude
    /// model; later it would pull the search away from narrow basins.
    margin_halving_sample_count: f64,
    /// `effort`: the factor on the generation count.
    compute_scale: f64,
    /// The generation count is this plus `generations_per_variable` for each free variable.
    base_generation_count: usize,
    generations_per_variable: usize,
    max_generation_count: usize,
    /// The limit on generations times grid steps times signals.
    max_work: usize,
    /// `max_work` does not reduce the generation count below this.
    min_generation_count: usize,
}

/// The solver `population`.
pub(super) struct EvolutionarySolver {
    options: EvolutionOptions,
}

impl EvolutionarySolver {
    pub fn new(reader: &mut OptionReader) -> Result<Self> {
        let options = EvolutionOptions {
            margin_weight: reader.read_in_range("breadth", 0.7, 0.0..=1.0)?,
            margin_halving_sample_count: 100.0,
            compute_scale: reader.read_compute_scale()?,
            base_generation_count: 40,
            generations_per_variable: 3,
            max_generation_count: 400,
            max_work: 2_000_000,
            min_generation_count: 30,
        };
        Ok(Self { options })
    }

    pub fn compute_generation_count(&self, objective: &Objective, request: &SolverRequest) -> usize {
        let options = &self.options;
        let layout = &objective.model.layout;
        let affordable_count = options.max_work / (layout.step_count * layout.columns.len());
        let count = (options.base_generation_count
            + options.generations_per_variable * request.free_variables.count())
        .min(options.max_generation_count)
        .min(affordable_count.max(options.min_generation_count));
        (count as f64 * options.compute_scale) as usize
    }
}

impl Solver for EvolutionarySolver {
    fn minimize_objective(
        &self,
        objective: &mut Objective,
        request: &SolverRequest,
        rng: &mut Rng,
    ) -> Vec<Solution> {
        let divisor = 1.0 + request.sample_count as f64 / self.options.margin_halving_sample_count;
        objective.margin_weight = (self.options.margin_weight / divisor) as f32;
        evolve_population(objective, request, self.compute_generation_count(objective, request), rng)
    }
}

/// Returns the population after `generation_count` generations, best first.
pub(super) fn evolve_population(
    objective: &mut Objective,
    request: &SolverRequest,
    generation_count: usize,
    rng: &mut Rng,
) -> Vec<Solution> {
    let blocks = &request.free_variables.blocks;
    let generation_count = if blocks.is_empty() { 0 } else { generation_count };
    let bounds: Vec<Bounds> = std::iter::zip(&request.region.low, &request.region.high)
        .map(|(&low, &high)| Bounds { low: low as f32, high: high as f32 })
        .collect();
    let mut parents = pack_points(request.initial_points);
    for (variable, &Bounds { low, high }) in parents.iter_mut().zip(&bounds) {
        *variable = variable.map_lanes(|value| value.clamp(low, high));
    }
    let mut parent_values = objective.evaluate_batch(&mut parents);
    let mut children = parents.clone();
    for generation in 1..=generation_count {
        children.copy_from_slice(&parents);
        let mutator = Mutator { parents: &parents, bounds: &bounds, blocks };
        for lane in 0..LANE_COUNT {
            loop {
                mutator.mutate_child(&mut children, lane, rng);
                if !rng.random_ratio(1, REPEAT_MUTATION_ODDS) {
                    break;
                }
            }
        }
        let child_values = objective.evaluate_batch(&mut children);
        let replaces_worst = generation > generation_count / 3 && generation % 2 == 0;
        for (lane, survivor) in
            select_survivors(parent_values, child_values, replaces_worst).into_iter().enumerate()
        {
            let Some(child_lane) = survivor else { continue };
            parent_values.0[lane] = child_values.0[child_lane];
            for (parent, child) in parents.iter_mut().zip(&children) {
                parent.0[lane] = child.0[child_lane];
            }
        }
    }
    sort_indices(parent_values.0.map(f64::from))
        .into_iter()
        .map(|lane| Solution {
            decisions: extract_point(&parents, lane),
            value: parent_values.0[lane].into(),
        })
        .collect()
}

/// Returns, for each lane, the lane of the child that replaces its parent, if any.
fn select_survivors(
    parent_values: F32x16,
    child_values: F32x16,
    replaces_worst: bool,
) -> [Option<usize>; LANE_COUNT] {
    let mut survivors =
        std::array::from_fn(|lane| (child_values.0[lane] <= parent_values.0[lane]).then_some(lane));
    if replaces_worst {
        let next_values = parent_values.min(child_values);
        let best_lane =
            (0..LANE_COUNT).min_by(|&lhs, &rhs| child_values.0[lhs].total_cmp(&child_values.0[rhs]));
        let worst_lane =
            (0..LANE_COUNT).max_by(|&lhs, &rhs| next_values.0[lhs].total_cmp(&next_values.0[rhs]));
        if let Some((best_lane, worst_lane)) = best_lane.zip(worst_lane)
            && child_values.0[best_lane] < next_values.0[worst_lane]
        {
            survivors[worst_lane] = Some(best_lane);
        }
    }
    survivors
}
