//! A regression tree (Breiman et al., "Classification and regression trees", 1984), as nodes or as boxes.

use serde::Deserialize;
use smartcore::linalg::basic::matrix::DenseMatrix;
use smartcore::tree::decision_tree_regressor::{DecisionTreeRegressor, DecisionTreeRegressorParameters};

type Regressor = DecisionTreeRegressor<f64, f64, DenseMatrix<f64>, Vec<f64>>;

/// A node of a regression tree. The layout is smartcore's serialised form, its only access to the nodes.
#[derive(Clone, Copy, Deserialize)]
pub enum RegressionNode {
    /// A split on one coordinate.
    Inner {
        /// The index of the coordinate.
        split_feature: usize,
        /// The threshold.
        split_value: f64,
        /// The index of the child for coordinates up to `split_value`. The other child has the next index.
        true_child: usize,
    },
    /// A node without children.
    Leaf {
        /// The mean target of its training points.
        output: f64,
    },
}

/// The box of the unit cube that one leaf covers, and the tree's prediction there.
#[derive(Clone, Debug)]
pub struct LeafBox {
    pub low: Vec<f64>,
    pub high: Vec<f64>,
    pub prediction: f64,
}

impl LeafBox {
    /// Both bounds are inclusive.
    pub fn contains_point(&self, point: &[f64]) -> bool {
        point.iter().enumerate().all(|(i, value)| (self.low[i]..=self.high[i]).contains(value))
    }
}

/// Fits a tree from `points` to `targets`, and returns its nodes with the root first. Each leaf has at least
/// `min_leaf_size` points and at most `max_depth` splits above it. Returns no nodes if there are too few points.
pub fn fit_regression_tree(
    points: &[Vec<f64>],
    targets: &[f64],
    min_leaf_size: usize,
    max_depth: Option<u16>,
) -> Vec<RegressionNode> {
    let regressor = fit_regressor(points, targets, min_leaf_size, max_depth);
    regressor.map_or_else(Vec::new, |regressor| extract_nodes(&regressor))
}

fn fit_regressor(
    points: &[Vec<f64>],
    targets: &[f64],
    min_leaf_size: usize,
    max_depth: Option<u16>,
) -> Option<Regressor> {
    let matrix = DenseMatrix::from_2d_vec(&points.to_vec()).ok()?;
    let mut parameters =
        DecisionTreeRegressorParameters::default().with_min_samples_leaf(min_leaf_size).with_seed(0);
    // smartcore counts the leaves as a level.
    parameters.max_depth = max_depth.map(|depth| depth + 1);
    Regressor::fit(&matrix, &targets.to_vec(), parameters).ok()
}

fn extract_nodes(regressor: &Regressor) -> Vec<RegressionNode> {
    let json = serde_json::to_value(regressor).expect("a regressor is serialisable");
    Vec::deserialize(&json["tree_regressor"]["nodes"])
        .expect("the pinned version of smartcore has this layout")
}

/// Returns the boxes into which the tree with these `nodes` partitions the unit cube.
pub fn collect_leaf_boxes(nodes: &[RegressionNode], dimension: usize) -> Vec<LeafBox> {
    let mut leaves = Vec::new();
    let mut stack = vec![(0, vec![0.0; dimension], vec![1.0; dimension])];
    while let Some((node_index, low, high)) = stack.pop() {
        match nodes.get(node_index) {
            Some(&RegressionNode::Inner { split_feature, split_value, true_child }) => {
                let mut true_child_high = high.clone();
                true_child_high[split_feature] = split_value;
                let mut false_child_low = low.clone();
                false_child_low[split_feature] = split_value;
                stack.push((true_child, low, true_child_high));
                stack.push((true_child + 1, false_child_low, high));
            }
            Some(&RegressionNode::Leaf { output }) => leaves.push(LeafBox { low, high, prediction: output }),
            None => {}
        }
    }
    leaves
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::surrogate::Rng;

    fn sample_points(count: usize, seed: u64) -> Vec<Vec<f64>> {
        let mut rng = Rng::seed_from_u64(seed);
        (0..count).map(|_| rng.random::<[f64; 3]>().to_vec()).collect()
    }

    fn compute_targets(points: &[Vec<f64>]) -> Vec<f64> {
        points.iter().map(|x| (6.0 * x[0]).sin() + x[1] * x[2]).collect()
    }

    #[test]
    fn leaf_boxes_match_the_predictions_of_smartcore() {
        let training_points = sample_points(80, 1);
        let regressor = fit_regressor(&training_points, &compute_targets(&training_points), 2, None).unwrap();
        let leaves = collect_leaf_boxes(&extract_nodes(&regressor), 3);
        assert!(leaves.len() > 10);

        let test_points = sample_points(300, 2);
        let predictions = regressor.predict(&DenseMatrix::from_2d_vec(&test_points).unwrap()).unwrap();
        for (point, expected) in test_points.iter().zip(predictions) {
            let containing_leaves = leaves.iter().filter(|leaf| leaf.contains_point(point));
            assert_eq!(containing_leaves.map(|leaf| leaf.prediction).collect::<Vec<_>>(), [expected]);
        }
    }

    #[test]
    fn tree_of_depth_two_has_seven_nodes() {
        let points = sample_points(80, 1);
        assert_eq!(fit_regression_tree(&points, &compute_targets(&points), 2, Some(2)).len(), 7);
    }
}
