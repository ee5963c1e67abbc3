//! Rules that describe where a requirement is violated or has low robustness.
//!
//! They are the paths of a small classification tree: Breiman et al., "Classification and regression trees", 1984.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ndarray::Array1;

use super::factors::{Factor, FactorTable};
use crate::analysis::rounding::round_to_decimal;
use crate::statistics::{QuantileMethod, compute_quantile};
use crate::surrogate::{RegressionNode, fit_regression_tree};

const MIN_SAMPLES: usize = 30;
const MAX_TREE_DEPTH: u16 = 3;
const MAX_RULES: usize = 3;

/// The minimum number of simulations that meet a rule's conditions.
const MIN_RULE_SUPPORT: usize = 8;

/// The minimum fraction of those that are in the region.
const MIN_RULE_PRECISION: f64 = 0.7;

/// With fewer than `MIN_RULE_SUPPORT` violations, the region is this fraction with the lowest robustness.
const LOW_ROBUSTNESS_FRACTION: f64 = 0.25;

/// Thresholds are rounded to this many decimal digits below the leading digit of the range's width.
const THRESHOLD_DIGITS: i32 = 2;

/// The number of distinct conditions on one factor that the correction for multiple testing assumes.
const CONDITIONS_PER_FACTOR: f64 = 20.0;

/// A rule's corrected p-value must be below `exp(-MIN_LOG_SIGNIFICANCE)`.
const MIN_LOG_SIGNIFICANCE: f64 = 2.0;

/// The simulations that violate a requirement, or else have the lowest robustness, and rules that describe them.
#[derive(Clone, Debug)]
pub struct CriticalRegion {
    /// The robustness up to which a simulation is in the region; `None` if the region consists of the violations.
    pub max_robustness: Option<f64>,
    /// The number of simulations in the region.
    pub inside_count: usize,
    /// The number of all simulations.
    pub sample_count: usize,
    /// By descending number of simulations in the region.
    pub rules: Vec<RegionRule>,
}

/// A conjunction of bounds on factors.
#[derive(Clone, Debug)]
pub struct RegionRule {
    /// The bounds on each factor that has any.
    pub conditions: Vec<(Factor, FactorBounds)>,
    /// The number of simulations that meet the `conditions`.
    pub sample_count: usize,
    /// The number of those that are in the region.
    pub inside_count: usize,
}

/// Bounds on a factor, in the unit of its signal.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FactorBounds {
    /// The exclusive lower bound.
    pub above: Option<f64>,
    /// The inclusive upper bound.
    pub at_most: Option<f64>,
}

impl FactorBounds {
    fn contains(&self, value: f64) -> bool {
        self.above.is_none_or(|low| value > low) && self.at_most.is_none_or(|high| value <= high)
    }
}

/// The bounds on the path to a node, by factor index.
type PathBounds = BTreeMap<usize, FactorBounds>;

/// `None` if `table` has too few simulations, or no rule is significant.
pub fn find_critical_region(table: &FactorTable) -> Option<CriticalRegion> {
    let sample_count = table.sample_count();
    if sample_count < MIN_SAMPLES || table.factors.is_empty() {
        return None;
    }
    let max_robustness =
        compute_quantile(table.robustness.iter().copied(), LOW_ROBUSTNESS_FRACTION, QuantileMethod::Lower)
            .filter(|_| count_true(&table.is_violated) < MIN_RULE_SUPPORT);
    let labels = match max_robustness {
        Some(max_robustness) => table.robustness.mapv(|robustness| robustness <= max_robustness),
        None => table.is_violated.clone(),
    };
    let inside_count = count_true(&labels);

    // For targets of 0 and 1, minimising the squared error minimises the Gini impurity.
    let points: Vec<_> = table.normalized_values.rows().into_iter().map(|row| row.to_vec()).collect();
    let tree = fit_regression_tree(
        &points,
        &labels.mapv(f64::from).to_vec(),
        MIN_RULE_SUPPORT,
        Some(MAX_TREE_DEPTH),
    );
    if tree.is_empty() {
        return None;
    }
    let base_rate = inside_count as f64 / sample_count as f64;
    let mut rules: Vec<RegionRule> = collect_paths(&tree, 0, table, PathBounds::new())
        .iter()
        .map(|path| create_rule(path, table, &labels))
        .filter(|rule| is_significant(rule, base_rate, table.candidate_count))
        .collect();
    rules.sort_by_key(|rule| Reverse(rule.inside_count));
    rules.truncate(MAX_RULES);
    (!rules.is_empty()).then_some(CriticalRegion { max_robustness, inside_count, sample_count, rules })
}

fn count_true(labels: &Array1<bool>) -> usize {
    labels.iter().filter(|&&label| label).count()
}

/// The label that all leaves under the node predict; `None` if they disagree.
fn find_common_label(tree: &[RegressionNode], node_index: usize) -> Option<bool> {
    match tree[node_index] {
        RegressionNode::Leaf { output } => Some(output >= 0.5),
        RegressionNode::Inner { true_child, .. } => find_common_label(tree, true_child)
            .filter(|&label| find_common_label(tree, true_child + 1) == Some(label)),
    }
}

/// The bounds of each maximal subtree under the node that is in the region. `path` leads to the node.
fn collect_paths(
    tree: &[RegressionNode],
    node_index: usize,
    table: &FactorTable,
    path: PathBounds,
) -> Vec<PathBounds> {
    match (find_common_label(tree, node_index), tree[node_index]) {
        (Some(true), _) => vec![path],
        (None, RegressionNode::Inner { split_feature, split_value, true_child }) => {
            let range = table.factors[split_feature].range;
            let exponent = range.width().log10().floor() as i32 - THRESHOLD_DIGITS;
            let threshold = round_to_decimal(range.denormalize(split_value), 1.0, exponent);
            let mut left_path = path.clone();
            left_path.entry(split_feature).or_default().at_most = Some(threshold);
            let mut right_path = path;
            right_path.entry(split_feature).or_default().above = Some(threshold);
            let mut paths = collect_paths(tree, true_child, table, left_path);
            paths.extend(collect_paths(tree, true_child + 1, table, right_path));
            paths
        }
        _ => Vec::new(),
    }
}

/// Counts the simulations against the rounded thresholds of `path`.
fn create_rule(path: &PathBounds, table: &FactorTable, labels: &Array1<bool>) -> RegionRule {
    let meets_conditions = |&row_index: &usize| {
        path.iter().all(|(&index, bounds)| {
            bounds
                .contains(table.factors[index].range.denormalize(table.normalized_values[(row_index, index)]))
        })
    };
    let matching_labels: Array1<bool> =
        (0..labels.len()).filter(meets_conditions).map(|row_index| labels[row_index]).collect();
    RegionRule {
        conditions: path.iter().map(|(&index, &bounds)| (table.factors[index].clone(), bounds)).collect(),
        sample_count: matching_labels.len(),
        inside_count: count_true(&matching_labels),
    }
}

/// Whether the rule's precision is unlikely under `base_rate`, by Chernoff's bound with Bonferroni's correction.
fn is_significant(rule: &RegionRule, base_rate: f64, factor_count: usize) -> bool {
    let precision = rule.inside_count as f64 / rule.sample_count as f64;
    let relative_entropy = |p: f64, q: f64| if p > 0.0 { p * (p / q).ln() } else { 0.0 };
    let divergence =
        relative_entropy(precision, base_rate) + relative_entropy(1.0 - precision, 1.0 - base_rate);
    let log_rule_count = rule.conditions.len() as f64 * (CONDITIONS_PER_FACTOR * factor_count as f64).ln();
    rule.sample_count >= MIN_RULE_SUPPORT
        && precision >= MIN_RULE_PRECISION
        && precision > base_rate
        && rule.sample_count as f64 * divergence > log_rule_count + MIN_LOG_SIGNIFICANCE
}
