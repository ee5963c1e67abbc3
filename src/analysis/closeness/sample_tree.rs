//! A tree of bounding boxes for nearest-neighbour queries in a window of a trace.
//!
//! It splits by time down to intervals of length tau, and then by value, as a k-d tree does. A query in a wide
//! window thus costs little more than one in a narrow window.

use std::ops::Range;

const MAX_LEAF_SIZE: usize = 16;

/// The sample of another trace that is nearest to a given one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NearestSample {
    /// The maximum over the outputs of the absolute difference, divided by the output's scale.
    pub distance: f64,
    /// The index of the sample in the other trace.
    pub sample_index: usize,
}

pub(super) struct SampleTree {
    /// The outputs of the samples, in row-major order.
    rows: Vec<f64>,
    scales: Vec<f64>,
    /// The sample indices, permuted so that those of each node are contiguous.
    permutation: Vec<usize>,
    /// The root is the first.
    nodes: Vec<SampleNode>,
    /// For each node, the minimum of each output and then the maximum of each.
    boxes: Vec<f64>,
}

struct SampleNode {
    /// Its range of `permutation`.
    members: Range<usize>,
    /// The smallest range that contains its sample indices.
    sample_range: Range<usize>,
    children: Option<[usize; 2]>,
}

impl SampleTree {
    pub fn new(time: &[f64], rows: Vec<f64>, scales: Vec<f64>, tau: f64) -> Self {
        let permutation = (0..time.len()).collect();
        let mut tree = Self { rows, scales, permutation, nodes: Vec::new(), boxes: Vec::new() };
        tree.add_subtree(0..time.len(), time, tau);
        tree
    }

    /// The sample in `window` that is nearest to `row`. The sample at `initial_index` wins a tie.
    pub fn find_nearest(&self, row: &[f64], window: &Range<usize>, initial_index: usize) -> NearestSample {
        let mut best = self.measure_sample(row, initial_index);
        self.search_subtree(0, row, window, &mut best);
        best
    }

    fn get_row(&self, sample_index: usize) -> &[f64] {
        &self.rows[sample_index * self.scales.len()..][..self.scales.len()]
    }

    /// Adds a node for `members` and its descendants, and returns its index.
    fn add_subtree(&mut self, members: Range<usize>, time: &[f64], tau: f64) -> usize {
        let node_index = self.nodes.len();
        let output_count = self.scales.len();
        let mut low = vec![f64::INFINITY; output_count];
        let mut high = vec![f64::NEG_INFINITY; output_count];
        let mut first_index = usize::MAX;
        let mut last_index = 0;
        for &sample_index in &self.permutation[members.clone()] {
            first_index = first_index.min(sample_index);
            last_index = last_index.max(sample_index);
            for (output_index, &value) in self.get_row(sample_index).iter().enumerate() {
                low[output_index] = low[output_index].min(value);
                high[output_index] = high[output_index].max(value);
            }
        }
        self.boxes.extend(low.iter().chain(&high));
        let sample_range = first_index..last_index + 1;
        self.nodes.push(SampleNode { members: members.clone(), sample_range, children: None });
        if members.len() > MAX_LEAF_SIZE {
            // Until the first split by value, the members are sorted by time.
            if time[last_index] - time[first_index] <= tau {
                self.partition_by_widest_output(members.clone(), &low, &high);
            }
            let middle = members.start + members.len() / 2;
            let halves = [members.start..middle, middle..members.end];
            self.nodes[node_index].children = Some(halves.map(|half| self.add_subtree(half, time, tau)));
        }
        node_index
    }

    /// Partitions `members` at the median of the output whose scaled extent from `low` to `high` is largest.
    fn partition_by_widest_output(&mut self, members: Range<usize>, low: &[f64], high: &[f64]) {
        let output_count = self.scales.len();
        let get_extent = |index: usize| (high[index] - low[index]) / self.scales[index];
        let output_index =
            (0..output_count).max_by(|&lhs, &rhs| get_extent(lhs).total_cmp(&get_extent(rhs))).unwrap_or(0);
        let get_value = |sample_index: usize| self.rows[sample_index * output_count + output_index];
        let median_index = members.len() / 2;
        self.permutation[members].select_nth_unstable_by(median_index, |&lhs, &rhs| {
            get_value(lhs).total_cmp(&get_value(rhs)).then(lhs.cmp(&rhs))
        });
    }

    fn compute_box_distance(&self, row: &[f64], low: &[f64], high: &[f64]) -> f64 {
        (0..row.len())
            .map(|index| (low[index] - row[index]).max(row[index] - high[index]) / self.scales[index])
            .fold(0.0, f64::max)
    }

    fn measure_sample(&self, row: &[f64], sample_index: usize) -> NearestSample {
        let sample = self.get_row(sample_index);
        NearestSample { distance: self.compute_box_distance(row, sample, sample), sample_index }
    }

    /// A lower bound of the distance from `row` to the node's samples in `window`.
    fn compute_lower_bound(&self, node_index: usize, row: &[f64], window: &Range<usize>) -> f64 {
        let sample_range = &self.nodes[node_index].sample_range;
        if sample_range.start >= window.end || window.start >= sample_range.end {
            return f64::INFINITY;
        }
        let (low, high) = self.boxes[2 * node_index * row.len()..].split_at(row.len());
        self.compute_box_distance(row, low, high)
    }

    /// Replaces `best` if one of the node's samples in `window` is nearer to `row`.
    fn search_subtree(
        &self,
        node_index: usize,
        row: &[f64],
        window: &Range<usize>,
        best: &mut NearestSample,
    ) {
        let node = &self.nodes[node_index];
        let Some(children) = node.children else {
            for &index in self.permutation[node.members.clone()].iter().filter(|index| window.contains(index))
            {
                let candidate = self.measure_sample(row, index);
                if candidate.distance < best.distance {
                    *best = candidate;
                }
            }
            return;
        };
        let lower_bounds = children.map(|child| self.compute_lower_bound(child, row, window));
        let order = if lower_bounds[1] < lower_bounds[0] { [1, 0] } else { [0, 1] };
        for index in order {
            if lower_bounds[index] < best.distance {
                self.search_subtree(children[index], row, window, best);
            }
        }
    }
}
