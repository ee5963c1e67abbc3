//! Searches the decisions for the highest or lowest probability of a violation.
//!
//! The cross-entropy method (Rubinstein, "The cross-entropy method for combinatorial and continuous optimization",
//! 1999) moves a normal distribution towards the elite of each generation, whose inputs are all simulated with the
//! same seeds. The finalists of several such searches then race by successive halving (Karnin, Koren and Somekh,
//! ICML 2013). A local search around the winner has more seeds for each input, to distinguish small probabilities.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::HashSet;

use indexmap::IndexMap;
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;
use statrs::statistics::Statistics;

use super::sampling::SeedStream;
use crate::engine::{SampleEvaluation, SampleInput, Sampler};
use crate::error::Result;
use crate::signal::Space;
use crate::stl::Verdict;

const GLOBAL_PHASE: SearchPhase = SearchPhase { initial_deviation: 0.35, max_generations: 24 };
const LOCAL_PHASE: SearchPhase = SearchPhase { initial_deviation: 0.08, max_generations: 12 };

/// Each of the two races gets the budget over the divisor, and each phase `PHASE_TO_RACE_RATIO` times that.
const RACE_BUDGET_DIVISOR: usize = 10;
const PHASE_TO_RACE_RATIO: usize = 4;

/// The population size is the base plus so many for each decision, up to the maximum. A small budget lowers it, so
/// that each input still gets several seeds.
const BASE_POPULATION_SIZE: usize = 16;
const POPULATION_PER_DECISION: usize = 4;
const MIN_POPULATION_SIZE: usize = 2;
const MAX_POPULATION_SIZE: usize = 96;

/// The elite is the population over this.
const ELITE_DIVISOR: usize = 4;

/// The number of inputs that each search enters into a race.
const FINALIST_COUNT: usize = 4;

/// The number of generations is reduced until each input gets this many seeds on average.
const MIN_SEEDS_PER_INPUT: usize = 8;

/// Once each input gets this many seeds on average, further budget goes to more starts, to escape a local optimum.
const TARGET_SEEDS_PER_INPUT: usize = 32;
const MAX_STARTS: usize = 8;

/// The maximum number of seeds for one input in one ranking.
const MAX_SEEDS_PER_INPUT: usize = 1 << 20;

/// Generations get budget in proportion to consecutive integers, from their count over this.
const FIRST_WEIGHT_DIVISOR: usize = 4;

/// The weight of the previous generation's distribution in the next.
const SMOOTHING_WEIGHT: f64 = 0.3;

#[derive(Clone, Copy)]
struct SearchPhase {
    initial_deviation: f64,
    max_generations: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SearchDirection {
    Maximize,
    Minimize,
}

/// A lower score is better.
#[derive(Clone, Copy)]
struct InputScore {
    /// The number of simulations without the verdict that the search seeks.
    miss_count: usize,
    /// The mean robustness, negated when minimising.
    tie_breaker: f64,
}

impl InputScore {
    /// The score of an input that sampling did not reach.
    const WORST: Self = Self { miss_count: usize::MAX, tie_breaker: 0.0 };

    fn new(direction: SearchDirection, evaluations: &[SampleEvaluation]) -> Self {
        let (target_verdict, sign) = match direction {
            SearchDirection::Maximize => (Verdict::Violated, 1.0),
            SearchDirection::Minimize => (Verdict::Satisfied, -1.0),
        };
        let robustness = evaluations.iter().map(|evaluation| evaluation.robustness);
        Self {
            miss_count: evaluations.iter().filter(|evaluation| evaluation.verdict != target_verdict).count(),
            // The mean of no values is NaN, which `min` replaces.
            tie_breaker: (sign * robustness.filter(|value| value.is_finite()).mean()).min(f64::INFINITY),
        }
    }

    fn total_cmp(&self, other: &Self) -> Ordering {
        self.miss_count.cmp(&other.miss_count).then(self.tie_breaker.total_cmp(&other.tie_breaker))
    }
}

/// An independent normal distribution for each decision.
struct DiagonalNormal {
    means: Vec<f64>,
    deviations: Vec<f64>,
}

impl DiagonalNormal {
    fn sample_point(&self, rng: &mut impl Rng) -> Vec<f64> {
        let marginals = self.means.iter().zip(&self.deviations);
        marginals.map(|(mean, deviation)| mean + deviation * rng.sample::<f64, _>(StandardNormal)).collect()
    }

    fn move_towards(&mut self, elite: &[Vec<f64>]) {
        for (index, (mean, deviation)) in self.means.iter_mut().zip(&mut self.deviations).enumerate() {
            // The deviation is taken about the previous mean, so that it does not collapse while the mean moves.
            let previous_mean = *mean;
            let steps = elite.iter().map(|decisions| decisions[index] - previous_mean);
            *mean += (1.0 - SMOOTHING_WEIGHT) * steps.clone().mean();
            *deviation = SMOOTHING_WEIGHT * *deviation + (1.0 - SMOOTHING_WEIGHT) * steps.quadratic_mean();
        }
    }
}

struct ChoiceSearch<'a, 'task> {
    sampler: &'a mut Sampler<'task>,
    requirement_index: usize,
    direction: SearchDirection,
    seed: u64,
    population_size: usize,
    round_index: usize,
}

impl ChoiceSearch<'_, '_> {
    fn create_next_stream(&mut self) -> SeedStream {
        self.round_index += 1;
        SeedStream::for_search(self.seed, self.round_index)
    }

    /// Sorts `inputs`, best first, by their scores on as many new seeds as `budget` allows.
    fn rank_inputs(&mut self, inputs: Vec<Vec<f64>>, budget: usize) -> Result<Vec<Vec<f64>>> {
        let space = &self.sampler.task.space;
        let seed_count = (budget / inputs.len()).min(MAX_SEEDS_PER_INPUT);
        let stream = self.create_next_stream();
        let distinct_inputs: IndexMap<u64, &Vec<f64>> =
            inputs.iter().map(|decisions| (space.hash_stimulus(decisions), decisions)).collect();
        if seed_count == 0 || distinct_inputs.len() == 1 {
            return Ok(inputs);
        }
        let stimuli: Vec<_> =
            distinct_inputs.values().map(|decisions| space.create_stimulus(decisions)).collect();
        let evaluations =
            self.sampler.sample_range(0..stimuli.len() * seed_count, &[self.requirement_index], |index| {
                let (seed, _) = stream.derive_randomness(index % seed_count);
                Ok(SampleInput {
                    stimulus: Cow::Borrowed(&stimuli[index / seed_count]),
                    seed,
                    noise_means: &[],
                    may_stop: false,
                })
            })?;
        let scores = evaluations.chunks_exact(seed_count).map(|chunk| InputScore::new(self.direction, chunk));
        let scores: IndexMap<u64, InputScore> = distinct_inputs.keys().copied().zip(scores).collect();
        let mut scored_inputs: Vec<_> = inputs
            .into_iter()
            .map(|decisions| {
                (*scores.get(&space.hash_stimulus(&decisions)).unwrap_or(&InputScore::WORST), decisions)
            })
            .collect();
        scored_inputs.sort_by(|(lhs, _), (rhs, _)| lhs.total_cmp(rhs));
        Ok(scored_inputs.into_iter().map(|(_, decisions)| decisions).collect())
    }

    /// Runs the cross-entropy method from `centre` within `budget`. Returns the best input and the mean of each of
    /// the last generations: with noisy scores, the mean tends to be the better of the two.
    fn find_finalists(&mut self, centre: &[f64], phase: SearchPhase, budget: usize) -> Result<Vec<Vec<f64>>> {
        let space = &self.sampler.task.space;
        let (_, mut rng) = self.create_next_stream().derive_randomness(0);
        let generation_count =
            (budget / (MIN_SEEDS_PER_INPUT * self.population_size)).clamp(1, phase.max_generations);
        // The inputs of later generations differ less, so they get more seeds.
        let first_weight = generation_count.div_ceil(FIRST_WEIGHT_DIVISOR);
        let weights = first_weight..first_weight + generation_count;
        let budget_per_weight = budget / weights.clone().sum::<usize>();
        let mut distribution = DiagonalNormal {
            means: centre.to_vec(),
            deviations: vec![phase.initial_deviation; centre.len()],
        };
        let mut candidates = Vec::new();
        for weight in weights {
            let population = (0..self.population_size)
                .map(|_| project_point(space, distribution.sample_point(&mut rng)))
                .collect();
            let mut ranked_inputs = self.rank_inputs(population, budget_per_weight * weight)?;
            distribution.move_towards(&ranked_inputs[..self.population_size.div_ceil(ELITE_DIVISOR)]);
            candidates.push(project_point(space, distribution.means.clone()));
            candidates.push(ranked_inputs.swap_remove(0));
        }
        Ok(candidates.into_iter().rev().take(FINALIST_COUNT).collect())
    }

    /// The best of the `inputs`, by successive halving within `budget`.
    fn race_inputs(&mut self, mut inputs: Vec<Vec<f64>>, budget: usize) -> Result<Vec<f64>> {
        let mut hashes = HashSet::new();
        inputs.retain(|decisions| hashes.insert(self.sampler.task.space.hash_stimulus(decisions)));
        let round_count = inputs.len().next_power_of_two().ilog2() as usize;
        for _ in 0..round_count {
            inputs = self.rank_inputs(inputs, budget / round_count)?;
            inputs.truncate(inputs.len().div_ceil(2));
        }
        Ok(inputs.swap_remove(0))
    }
}

fn project_point(space: &Space, mut decisions: Vec<f64>) -> Vec<f64> {
    space.project_to_feasible(&mut decisions);
    decisions
}

/// The best feasible decisions in `direction` that are found within `budget` simulations.
pub(crate) fn search_choices(
    sampler: &mut Sampler,
    requirement_index: usize,
    direction: SearchDirection,
    budget: usize,
    seed: u64,
) -> Result<Vec<f64>> {
    let dimension = sampler.task.space.dimension();
    let race_budget = budget / RACE_BUDGET_DIVISOR;
    let phase_budget = PHASE_TO_RACE_RATIO * race_budget;
    let population_size = (BASE_POPULATION_SIZE + POPULATION_PER_DECISION * dimension)
        .min((phase_budget / 2).isqrt())
        .clamp(MIN_POPULATION_SIZE, MAX_POPULATION_SIZE);
    let target_start_budget = GLOBAL_PHASE.max_generations * population_size * TARGET_SEEDS_PER_INPUT;
    let start_count = (phase_budget / target_start_budget).clamp(1, MAX_STARTS);

    let mut search =
        ChoiceSearch { sampler, requirement_index, direction, seed, population_size, round_index: 0 };
    let centre = vec![0.5; dimension];
    let mut finalists = Vec::new();
    for _ in 0..start_count {
        finalists.extend(search.find_finalists(&centre, GLOBAL_PHASE, phase_budget / start_count)?);
    }
    let winner = search.race_inputs(finalists, race_budget)?;
    let mut local_finalists = search.find_finalists(&winner, LOCAL_PHASE, phase_budget)?;
    local_finalists.insert(0, winner);
    search.race_inputs(local_finalists, race_budget)
}
