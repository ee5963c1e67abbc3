//! The partition of the unit cube for one requirement, and the remaining steps of its current iteration.
//!
//! In all methods, `points` has the point of every sample of the run, by sample index.

use rand::seq::{IndexedRandom, SliceRandom};

use super::leaf::{LeafSample, PartitionLeaf};
use super::options::PartXOptions;
use crate::strategy::random::LatinHypercube;
use crate::strategy::{Rng, SubregionClass};
use crate::surrogate::ActiveVariables;

/// The number of SIMD batches of uniform points at which a classification evaluates the Gaussian process.
const CLASSIFICATION_BATCH_COUNT: usize = 16;
/// Added to each violating fraction in continued sampling, so that every subregion has a positive weight.
const VIOLATING_FRACTION_OFFSET: f64 = 1e-3;

pub struct Partition {
    pub active_variables: ActiveVariables,
    pub leaves: Vec<PartitionLeaf>,
    /// A leaf at depth `d` is bisected along the decision `split_order[d % split_order.len()]`.
    split_order: Vec<usize>,
    /// `split_order` is shuffled at the first proposal, which provides the random number generator.
    is_shuffled: bool,
    /// A stack: the last step runs first.
    steps: Vec<IterationStep>,
}

enum IterationStep {
    Bisect {
        leaf_index: usize,
    },
    /// Schedules the Latin hypercube and the Bayesian optimisation of a new leaf.
    Initialize {
        leaf_index: usize,
    },
    /// Proposes one point by Bayesian optimisation.
    Optimize {
        leaf_index: usize,
    },
    ProposeUniform {
        point: Vec<f64>,
    },
    /// Schedules the samples of the leaves that are not bisected.
    ContinueSampling,
}

/// A proposal, before its projection onto the feasible set.
pub struct SampledPoint {
    pub point: Vec<f64>,
    /// Whether it was sampled uniformly from a subregion.
    pub is_uniform: bool,
}

impl Partition {
    pub fn new(active_variables: ActiveVariables, dimension: usize) -> Self {
        Self {
            leaves: vec![PartitionLeaf::new_root(&active_variables, dimension)],
            split_order: active_variables.iter().collect(),
            is_shuffled: false,
            steps: vec![IterationStep::Initialize { leaf_index: 0 }],
            active_variables,
        }
    }

    /// Returns the indices of the decisions along which the ancestors of `leaf` were bisected.
    pub fn get_split_decisions(&self, leaf: &PartitionLeaf) -> &[usize] {
        &self.split_order[..leaf.path.len().min(self.split_order.len())]
    }

    /// Adds `sample` to the leaf that contains `point`.
    pub fn insert_sample(&mut self, point: &[f64], sample: LeafSample) {
        let leaf_index = self.leaves.iter().position(|leaf| {
            self.get_split_decisions(leaf).iter().all(|&index| leaf.contains_coordinate(point, index))
        });
        self.leaves[leaf_index.expect("the leaves partition the unit cube")].samples.push(sample);
    }

    /// Runs steps, and starts new iterations, until a step yields a point.
    pub fn propose_point(
        &mut self,
        options: &PartXOptions,
        points: &[Vec<f64>],
        pending: &[Vec<f64>],
        rng: &mut Rng,
    ) -> SampledPoint {
        if !self.is_shuffled {
            self.split_order.shuffle(rng);
            self.is_shuffled = true;
        }
        loop {
            match self.steps.pop() {
                None => self.start_iteration(options, points, rng),
                Some(IterationStep::Bisect { leaf_index }) => self.bisect_leaf(leaf_index, points),
                Some(IterationStep::Initialize { leaf_index }) => {
                    self.initialize_leaf(leaf_index, options, rng)
                }
                Some(IterationStep::ContinueSampling) => self.continue_sampling(options, points, rng),
                Some(IterationStep::ProposeUniform { point }) => {
                    return SampledPoint { point, is_uniform: true };
                }
                Some(IterationStep::Optimize { leaf_index }) => {
                    let leaf = &mut self.leaves[leaf_index];
                    return match leaf.maximize_expected_improvement(
                        &self.active_variables,
                        points,
                        pending,
                        rng,
                    ) {
                        Some(point) => SampledPoint { point, is_uniform: false },
                        None => SampledPoint { point: leaf.sample_point(rng), is_uniform: true },
                    };
                }
            }
        }
    }

    fn start_iteration(&mut self, options: &PartXOptions, points: &[Vec<f64>], rng: &mut Rng) {
        self.classify_leaves(options, points, rng);
        let mut leaf_indices: Vec<usize> =
            (0..self.leaves.len()).filter(|&index| self.can_bisect(&self.leaves[index], options)).collect();
        self.sort_by_descending_robustness(&mut leaf_indices);
        self.steps.push(IterationStep::ContinueSampling);
        self.steps.extend(leaf_indices.into_iter().map(|leaf_index| IterationStep::Bisect { leaf_index }));
    }

    fn bisect_leaf(&mut self, leaf_index: usize, points: &[Vec<f64>]) {
        let leaf = &mut self.leaves[leaf_index];
        let decision_index = self.split_order[leaf.path.len() % self.split_order.len()];
        let upper_half = leaf.split_off_upper_half(decision_index, points);
        self.leaves.push(upper_half);
        let mut half_indices = [leaf_index, self.leaves.len() - 1];
        self.sort_by_descending_robustness(&mut half_indices);
        self.steps.extend(half_indices.map(|leaf_index| IterationStep::Initialize { leaf_index }));
    }

    fn initialize_leaf(&mut self, leaf_index: usize, options: &PartXOptions, rng: &mut Rng) {
        for _ in 0..options.optimization_step_count {
            self.steps.push(IterationStep::Optimize { leaf_index });
        }
        let leaf = &self.leaves[leaf_index];
        let missing_count = options.initial_sample_count.saturating_sub(leaf.samples.len());
        let mut design = LatinHypercube::new(leaf.region.low.len(), missing_count);
        for _ in 0..missing_count {
            self.steps.push(IterationStep::ProposeUniform {
                point: leaf.region.denormalize_point(design.sample_point(rng)),
            });
        }
    }

    fn continue_sampling(&mut self, options: &PartXOptions, points: &[Vec<f64>], rng: &mut Rng) {
        self.classify_leaves(options, points, rng);
        let leaves: Vec<&PartitionLeaf> =
            self.leaves.iter().filter(|leaf| !self.can_bisect(leaf, options)).collect();
        for _ in 0..options.continued_sample_count {
            let selection = leaves.choose_weighted(rng, |leaf| {
                leaf.compute_volume() * (leaf.violating_fraction + VIOLATING_FRACTION_OFFSET)
            });
            if let Ok(leaf) = selection {
                self.steps.push(IterationStep::ProposeUniform { point: leaf.sample_point(rng) });
            }
        }
    }

    fn classify_leaves(&mut self, options: &PartXOptions, points: &[Vec<f64>], rng: &mut Rng) {
        let z_score = options.compute_z_score();
        for leaf in self.leaves.iter_mut().filter(|leaf| leaf.has_unclassified_samples()) {
            leaf.classify_region(&self.active_variables, points, z_score, CLASSIFICATION_BATCH_COUNT, rng);
        }
    }

    /// Returns whether `leaf` is open, has all its initial samples, and is wide enough to bisect.
    fn can_bisect(&self, leaf: &PartitionLeaf, options: &PartXOptions) -> bool {
        let Some(cycle_count) = leaf.path.len().checked_div(self.split_order.len()) else { return false };
        let half_side_length = 0.5f64.powi(cycle_count as i32 + 1);
        leaf.class == SubregionClass::Open
            && leaf.samples.len() >= options.initial_sample_count
            && half_side_length >= options.min_side_length
    }

    /// With this order, the leaf with the lowest robustness is at the top of the stack of steps.
    fn sort_by_descending_robustness(&self, leaf_indices: &mut [usize]) {
        leaf_indices.sort_by(|&lhs, &rhs| {
            self.leaves[rhs].compute_min_robustness().total_cmp(&self.leaves[lhs].compute_min_robustness())
        });
    }
}
