//! Tree search over the formula: Zhang, Lyu, Arcaini, Ma, Hasuo and Zhao, "Effective hybrid system falsification
//! using Monte Carlo tree search guided by QB-robustness", CAV 2021.
//!
//! A path from the formula's root to a predicate defines a robustness in that predicate's unit alone. UCB1
//! selects a path, and the playout continues that path's CMA-ES for some generations.

use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use super::optimizer::{CmaEs, CmaEsOptions, CmaEsProgress, OptimizerDriver};
use super::{Options, Rng, Round, Strategy, options};
use falsum_core::history::History;
use falsum_core::signal::Trace;
use falsum_stl::error::Result;
use falsum_stl::stl::{FocusedFormula, Formula};

const PLAYOUT_OPTIONS: CmaEsOptions = CmaEsOptions { population_growth_factor: 1, ..CmaEsOptions::DEFAULT };

#[derive(Serialize, Deserialize)]
struct ForeseeOptions {
    /// The weight of the exploration term of UCB1.
    #[serde(rename = "exploration")]
    exploration_weight: f64,
    #[serde(rename = "generations")]
    generations_per_playout: usize,
}

const DEFAULT_OPTIONS: ForeseeOptions =
    ForeseeOptions { exploration_weight: 0.2, generations_per_playout: 10 };

struct Foresee {
    options: ForeseeOptions,
    /// One for each requirement.
    trees: Vec<MctsTree>,
}

#[derive(Default)]
struct MctsTree {
    root: MctsNode,
    leaves: Vec<MctsLeaf>,
    playout: Option<Playout>,
}

/// A path from the formula's root to one of its operators or predicates.
#[derive(Clone, Default)]
struct MctsNode {
    /// One for each operand. Empty until the node is visited.
    children: Vec<MctsNode>,
    /// For a visited predicate, its index in [`MctsTree::leaves`].
    leaf_index: Option<usize>,
    visit_count: usize,
    /// The maximum over the playouts below this node.
    max_reward: f64,
}

/// The search along one path from the formula's root to a predicate.
struct MctsLeaf {
    /// The operand index at each level.
    path: Vec<usize>,
    focus: FocusedFormula,
    driver: OptimizerDriver<CmaEs>,
    /// The maximum of 0 and the finite robustness values so far.
    max_robustness: f64,
}

struct Playout {
    leaf_index: usize,
    /// The counters of the leaf's optimiser when the playout started.
    start: CmaEsProgress,
}

pub(super) fn create_strategy(overrides: &Options, history: &History) -> Result<Box<dyn Strategy>> {
    let options = options::apply_overrides(DEFAULT_OPTIONS, overrides)?;
    options::check_range("exploration", options.exploration_weight, 0.0, 100.0)?;
    options::check_range("generations", options.generations_per_playout, 1, 100_000)?;
    let trees = history.task.requirements.iter().map(|_| MctsTree::default()).collect();
    Ok(Box::new(Foresee { options, trees }))
}

impl MctsNode {
    /// Returns the index of the child with the highest upper confidence bound. Ties are broken at random.
    fn select_child(&self, exploration_weight: f64, rng: &mut Rng) -> usize {
        let children = self.children.iter();
        let bounds: Vec<f64> =
            children.map(|child| child.compute_upper_bound(self.visit_count, exploration_weight)).collect();
        let max_bound = bounds.iter().copied().fold(0.0, f64::max);
        let tied_indices: Vec<usize> = (0..bounds.len()).filter(|&i| bounds[i] == max_bound).collect();
        *tied_indices.choose(rng).expect("upper confidence bounds are non-negative")
    }

    fn compute_upper_bound(&self, parent_visit_count: usize, exploration_weight: f64) -> f64 {
        if self.visit_count == 0 {
            return f64::INFINITY;
        }
        let exploration = (2.0 * (parent_visit_count as f64).ln() / self.visit_count as f64).sqrt();
        self.max_reward + exploration_weight * exploration
    }

    fn backpropagate_reward(&mut self, path: &[usize], reward: f64) {
        self.visit_count += 1;
        self.max_reward = self.max_reward.max(reward);
        if let [child_index, remaining_path @ ..] = path {
            self.children[*child_index].backpropagate_reward(remaining_path, reward);
        }
    }
}

impl MctsLeaf {
    fn new(formula: &Formula, path: Vec<usize>, dimension: usize) -> Self {
        let driver = OptimizerDriver::new(CmaEs::new(dimension, PLAYOUT_OPTIONS, None));
        Self { focus: formula.focus_on_path(&path), path, driver, max_robustness: 0.0 }
    }

    /// Returns the relative decrease from the maximum robustness to the minimum, in [0, 1].
    fn compute_reward(&self) -> f64 {
        if self.max_robustness > 0.0 {
            (1.0 - self.driver.optimizer.min_value / self.max_robustness).clamp(0.0, 1.0)
        } else {
            0.0
        }
    }

    /// Returns the objective along this path, or infinity if the simulation failed or it is undefined.
    fn evaluate_objective(&self, history: &History, formula: &Formula, trace: Option<&Trace>) -> f64 {
        let Some(trace) = trace else { return f64::INFINITY };
        let evaluation = self.focus.evaluate(trace);
        evaluation.map_or(f64::INFINITY, |evaluation| history.compute_objective(formula, trace, evaluation))
    }
}

impl MctsTree {
    /// Returns the leaf index of the current playout. If that has run for `max_generations` or its optimiser
    /// has restarted, backpropagates its reward and returns `None`.
    fn continue_playout(&mut self, max_generations: usize, rng: &mut Rng) -> Option<usize> {
        let playout = self.playout.as_ref()?;
        let leaf = &mut self.leaves[playout.leaf_index];
        leaf.driver.flush_results(rng);
        let progress = leaf.driver.optimizer.progress;
        if progress.generation_count < playout.start.generation_count + max_generations
            && progress.restart_count == playout.start.restart_count
        {
            return Some(playout.leaf_index);
        }
        self.root.backpropagate_reward(&leaf.path, leaf.compute_reward());
        None
    }

    /// Selects a leaf by UCB1, starts a playout there, and returns the leaf index.
    fn start_playout(
        &mut self,
        formula: &Formula,
        dimension: usize,
        exploration_weight: f64,
        rng: &mut Rng,
    ) -> usize {
        let mut node = &mut self.root;
        let mut path = Vec::new();
        let mut operands = formula.nodes()[formula.root()].operands();
        while !operands.is_empty() {
            node.children.resize(operands.len(), MctsNode::default());
            let child_index = node.select_child(exploration_weight, rng);
            path.push(child_index);
            node = &mut node.children[child_index];
            operands = formula.nodes()[operands[child_index]].operands();
        }
        let leaf_index = *node.leaf_index.get_or_insert_with(|| {
            self.leaves.push(MctsLeaf::new(formula, path, dimension));
            self.leaves.len() - 1
        });
        self.playout = Some(Playout { leaf_index, start: self.leaves[leaf_index].driver.optimizer.progress });
        leaf_index
    }
}

impl Strategy for Foresee {
    fn observe(&mut self, history: &History, trace: Option<&Trace>) {
        let Some(sample) = history.samples.last() else { return };
        let input_hash = history.task.space.hash_stimulus(&sample.decisions);
        for (tree, formula) in self.trees.iter_mut().zip(&history.task.requirements) {
            let active_index = tree.playout.as_ref().map(|playout| playout.leaf_index);
            for (leaf_index, leaf) in tree.leaves.iter_mut().enumerate() {
                if active_index != Some(leaf_index) && !leaf.driver.is_pending(input_hash) {
                    continue;
                }
                let robustness = leaf.evaluate_objective(history, formula, trace);
                if robustness.is_finite() {
                    leaf.max_robustness = leaf.max_robustness.max(robustness);
                }
                leaf.driver.observe_sample(input_hash, &sample.decisions, robustness);
            }
        }
    }

    fn propose(&mut self, Round { history, requirement, rng, .. }: &mut Round) -> Vec<f64> {
        let space = &history.task.space;
        let formula = &history.task.requirements[*requirement];
        let tree = &mut self.trees[*requirement];
        let leaf_index = match tree.continue_playout(self.options.generations_per_playout, rng) {
            Some(leaf_index) => leaf_index,
            None => tree.start_playout(formula, space.dimension(), self.options.exploration_weight, rng),
        };
        tree.leaves[leaf_index].driver.propose_decisions(space, rng)
    }
}
