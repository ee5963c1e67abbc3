//! The mutations of the evolutionary solver.
//!
//! Most act on a run of consecutive segments of one input, because a system responds to what an input does
//! over an interval.

use std::ops::Range;

use rand::RngExt;
use rand_distr::StandardNormal;

use crate::surrogate::Rng;
use falsum_stl::expr::{F32x16, LANE_COUNT};

#[derive(Clone, Copy, Debug)]
enum Mutation {
    /// Sets the run to its lower or its upper bound.
    SetToBound,
    /// Sets the run to one random level.
    SetToLevel,
    /// Adds one Gaussian offset to the run.
    AddOffset,
    /// Copies the run from another parent.
    Crossover,
    /// Moves the run one segment earlier or later.
    ShiftInTime,
    /// Adds independent Gaussian noise to each variable of the run.
    AddNoise,
    /// Adds a multiple of the difference of two parents to all free variables: the step of differential
    /// evolution (Storn and Price, J. Global Optimization 11, 1997).
    AddDifference,
}

/// One entry is drawn uniformly, so repetitions are weights.
const MUTATION_DISTRIBUTION: [Mutation; 10] = [
    Mutation::SetToBound,
    Mutation::SetToBound,
    Mutation::SetToBound,
    Mutation::SetToLevel,
    Mutation::AddOffset,
    Mutation::AddOffset,
    Mutation::Crossover,
    Mutation::ShiftInTime,
    Mutation::AddNoise,
    Mutation::AddDifference,
];

/// The natural logarithm of the step size is uniform from this to 0.
const MIN_LOG_STEP_SIZE: f32 = -4.0;
/// The standard deviation of a Gaussian step, as a fraction of the variable's range, at step size 1.
const MAX_STEP_DEVIATION: f32 = 0.5;

/// The bounds of one variable.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub low: f32,
    pub high: f32,
}

impl Bounds {
    fn width(self) -> f32 {
        self.high - self.low
    }
}

/// Mutates the children of one generation. Populations are indexed by variable.
pub(super) struct Mutator<'a> {
    pub parents: &'a [F32x16],
    pub bounds: &'a [Bounds],
    /// The free variables of each input, in order of time.
    pub blocks: &'a [Range<usize>],
}

impl Mutator<'_> {
    /// Applies one random mutation to the child in `lane`.
    pub fn mutate_child(&self, children: &mut [F32x16], lane: usize, rng: &mut Rng) {
        let first_donor = rng.random_range(0..LANE_COUNT);
        let second_donor = rng.random_range(0..LANE_COUNT);
        let step_size = (MIN_LOG_STEP_SIZE * rng.random::<f32>()).exp();
        let mutation =
            MUTATION_DISTRIBUTION[rng.random_range(0..MUTATION_DISTRIBUTION.len() as u32) as usize];
        let fraction = rng.random::<f32>();
        let offset = sample_step(step_size, rng);
        let block = &self.blocks[rng.random_range(0..self.blocks.len())];
        let run = sample_run(block, rng);
        let runs =
            if let Mutation::AddDifference = mutation { self.blocks } else { std::slice::from_ref(&run) };
        for run in runs {
            for variable in run.clone() {
                let bounds = self.bounds[variable];
                let parent_values = &self.parents[variable].0;
                let value = &mut children[variable].0[lane];
                let mutated_value = match mutation {
                    Mutation::SetToBound => fraction.round(),
                    Mutation::SetToLevel => bounds.low + fraction * bounds.width(),
                    Mutation::AddOffset => *value + offset * bounds.width(),
                    Mutation::Crossover => parent_values[first_donor],
                    Mutation::ShiftInTime => {
                        let neighbor = if fraction < 0.5 { variable.saturating_sub(1) } else { variable + 1 };
                        self.parents[neighbor.clamp(block.start, block.end - 1)].0[lane]
                    }
                    Mutation::AddNoise => *value + sample_step(step_size, rng) * bounds.width(),
                    Mutation::AddDifference => {
                        *value + fraction * (parent_values[first_donor] - parent_values[second_donor])
                    }
                };
                *value = mutated_value.clamp(bounds.low, bounds.high);
            }
        }
    }
}

fn sample_step(step_size: f32, rng: &mut Rng) -> f32 {
    rng.sample::<f32, _>(StandardNormal) * step_size * MAX_STEP_DEVIATION
}

/// Draws a run of log-uniform length in `block`. It is cut off where it overhangs an end of the block, so that
/// the ends are mutated as often as the middle.
fn sample_run(block: &Range<usize>, rng: &mut Rng) -> Range<usize> {
    let length = ((block.len() + 1) as f32).powf(rng.random()) as usize;
    let end = rng.random_range(1..block.len() + length);
    block.start + end.saturating_sub(length)..block.start + end.min(block.len())
}
