//! Why a formula has its verdict on a trace: the comparisons and times that decide it.

use std::ops::Range;

use super::evaluation::Evaluation;
use super::formula::NodeId;

/// The result of [`Formula::explain`](super::Formula::explain).
#[derive(Clone, Debug)]
pub struct Explanation {
    /// The evaluation that is explained.
    pub evaluation: Evaluation,
    /// The causes of a violation, in the formula's order. For any other verdict, only the nearest miss.
    pub facts: Vec<Fact>,
    /// The formula as a tree, in preorder.
    pub subformulas: Vec<Subformula>,
}

/// The result of one comparison at one time.
#[derive(Clone, Debug)]
pub struct Fact {
    /// The index in [`Formula::predicates`](super::Formula::predicates).
    pub predicate: usize,
    /// The time, which may be between two samples.
    pub time: f64,
    /// The index of the sample in force at `time`.
    pub sample_index: usize,
    /// The values of the comparison's left and right side at `time`.
    pub side_values: [f64; 2],
    /// Whether the comparison holds.
    pub holds: bool,
    /// Whether the requirement needs the comparison to hold, rather than to fail.
    pub is_expected_to_hold: bool,
    /// Whether it is part of an implication's premise.
    pub is_premise: bool,
    /// The first and last evaluated time around `time` at which it has the same result and the same role.
    pub time_range: [f64; 2],
    /// The samples in force during `time_range`.
    pub sample_range: Range<usize>,
    /// Whether `time_range` is a whole window, all of which the verdict depends on.
    pub covers_window: bool,
    /// Whether this is the closest of several alternatives that all failed.
    pub is_closest_alternative: bool,
    /// Whether the formula's robustness is this comparison's margin.
    pub is_deciding: bool,
}

/// One node of the formula's tree.
#[derive(Clone, Debug)]
pub struct Subformula {
    /// The node in the formula.
    pub node: NodeId,
    /// The distance from the root.
    pub depth: usize,
    /// If the subformula leads to a fact, the index of the sample in force at that time.
    pub sample_index: Option<usize>,
    /// If that time is between two samples, the subformula's value there, which may differ from that at the sample.
    pub value_between_samples: Option<TimedRobustness>,
    /// Whether it is on the path to the deciding fact.
    pub is_deciding: bool,
    /// The samples in force while the verdict depends on it.
    pub read_range: Range<usize>,
    /// The number of its operands that the tree omits.
    pub omitted_count: usize,
}

/// A subformula's value at one time.
#[derive(Clone, Copy, Debug)]
pub struct TimedRobustness {
    /// The time in seconds.
    pub time: f64,
    /// The bound of robustness that the explanation follows.
    pub robustness: f64,
    /// Whether the subformula holds, according to that bound.
    pub holds: bool,
}

impl Explanation {
    /// The fact to report first: an unmet obligation rather than its premise.
    pub fn find_main_fact(&self) -> Option<&Fact> {
        self.facts.iter().max_by_key(|fact| (!fact.is_premise, fact.is_deciding))
    }
}
