//! Bounded model checking: finds a complete word on which the outputs of a Mealy machine violate a requirement.
//!
//! Each interval is represented by two samples: the predicates at its start, and at its midpoint their negations
//! if they change. The search is depth first over sequences of outputs, each with the set of states that it can
//! lead to. It backtracks if the requirement holds even when every later literal is false wherever the machine
//! can make it false. The result is exact unless the search reaches [`MAX_WORK`].

use std::collections::HashSet;
use std::ops::Range;

use indexmap::IndexMap;

use super::alphabet::Slot;
use super::outputs::{OutputAlphabet, PredicateSegment, map_slots_to_intervals};
use crate::surrogate::{Letter, MealyMachine, Symbol, Word};
use falsum_stl::stl::{Buffers, Formula, Lattice, Literal, Plan};

/// The work limit of one check. Following a transition is one unit of work.
const MAX_WORK: usize = 100_000;
/// The number of evaluations of one operator at one sample that count as one unit of work.
const EVALUATIONS_PER_WORK_UNIT: usize = 4;

/// The truth values that a predicate can have at one sample.
#[derive(Clone, Copy, Default, PartialEq)]
struct TruthSet {
    has_false: bool,
    has_true: bool,
}

impl TruthSet {
    fn insert(&mut self, value: bool) {
        self.has_false |= !value;
        self.has_true |= value;
    }

    fn contains(self, value: bool) -> bool {
        if value { self.has_true } else { self.has_false }
    }
}

/// The transition by which the search reached a state.
#[derive(Clone, Copy, Default)]
struct Predecessor {
    state: usize,
    letter: Letter,
}

/// The states that one sequence of outputs can lead to.
type StateSet = IndexMap<usize, Predecessor>;

/// One output of a slot, and the states after it.
struct OutputBranch {
    symbol: Symbol,
    states: StateSet,
}

/// The state of the depth-first search at one slot.
struct SearchFrame {
    /// The states before the slot.
    states: StateSet,
    untried_branches: Vec<OutputBranch>,
}

struct ModelChecker<'a> {
    machine: &'a MealyMachine,
    outputs: &'a OutputAlphabet,
    /// For each predicate of the formula, its index among the segments of a symbol.
    segment_indices: Vec<usize>,
    plan: Plan,
    buffers: Buffers<f64>,
    /// Indexed by `sample_index * predicate_count + predicate_index`.
    truth_sets: Vec<TruthSet>,
    work_count: usize,
}

/// Returns a word with one letter for each of `slots` on which `machine` violates `formula`, if one is found.
pub fn find_violation(
    machine: &MealyMachine,
    formula: &Formula,
    slots: &[Slot],
    outputs: &OutputAlphabet,
) -> Option<Word> {
    let boundaries = &outputs.interval_boundaries;
    let timestamps: Vec<f64> = (boundaries.array_windows())
        .flat_map(|&[start, end]| [start, start.midpoint(end)])
        .chain(boundaries.last().copied())
        .collect();
    let segment_indices: Vec<usize> = (formula.predicates().iter())
        .map(|predicate| outputs.get_segment_index(&predicate.text))
        .collect::<Option<_>>()?;
    let mut checker = ModelChecker {
        machine,
        outputs,
        truth_sets: vec![TruthSet::default(); 2 * outputs.interval_count() * segment_indices.len()],
        segment_indices,
        plan: Plan::new(formula, &timestamps),
        buffers: Buffers::default(),
        work_count: 0,
    };
    let slot_intervals: Vec<Option<usize>> = map_slots_to_intervals(slots).collect();
    checker.allow_reachable_symbols(&slot_intervals);
    checker.search_depth_first(&slot_intervals)
}

impl ModelChecker<'_> {
    /// Adds to the truth sets every output that the machine can give on each interval.
    fn allow_reachable_symbols(&mut self, slot_intervals: &[Option<usize>]) {
        let mut reachable_states = HashSet::from([0]);
        for &interval_index in slot_intervals {
            let transitions = reachable_states.iter().flat_map(|&state| &self.machine.transitions[state]);
            let (next_states, symbols): (HashSet<usize>, HashSet<Symbol>) =
                transitions.map(|transition| (transition.next_state, transition.output)).unzip();
            reachable_states = next_states;
            for symbol in symbols {
                self.allow_symbol(interval_index, symbol);
            }
        }
    }

    fn search_depth_first(&mut self, slot_intervals: &[Option<usize>]) -> Option<Word> {
        let unconstrained_sets = self.truth_sets.clone();
        let initial_states = StateSet::from([(0, Predecessor::default())]);
        let mut stack = vec![self.expand_states(initial_states, slot_intervals[0])];
        while self.work_count < MAX_WORK {
            let slot_index = stack.len().checked_sub(1)?;
            let interval_index = slot_intervals[slot_index];
            let range = self.get_truth_set_range(interval_index);
            let Some(branch) = stack[slot_index].untried_branches.pop() else {
                self.truth_sets[range.clone()].copy_from_slice(&unconstrained_sets[range]);
                stack.pop();
                continue;
            };
            self.truth_sets[range.clone()].fill(TruthSet::default());
            self.allow_symbol(interval_index, branch.symbol);
            let is_last_slot = slot_index + 1 == slot_intervals.len();
            // If the output was the only possible one, the previous evaluation still applies.
            let is_constrained = self.truth_sets[range.clone()] != unconstrained_sets[range];
            if (slot_index == 0 || is_last_slot || is_constrained) && !self.can_violate() {
                continue;
            }
            if is_last_slot {
                return Some(reconstruct_word(&stack, &branch.states));
            }
            stack.push(self.expand_states(branch.states, slot_intervals[slot_index + 1]));
        }
        None
    }

    /// Groups the successors of `states` by the segments that their output gives to the formula's predicates.
    /// If the slot has an interval, outputs without segments are dropped.
    fn expand_states(&mut self, states: StateSet, interval_index: Option<usize>) -> SearchFrame {
        let mut successors_by_symbol = IndexMap::<Symbol, StateSet>::new();
        for &state in states.keys() {
            for (letter_index, transition) in self.machine.transitions[state].iter().enumerate() {
                let successors = successors_by_symbol.entry(transition.output).or_default();
                successors
                    .entry(transition.next_state)
                    .or_insert(Predecessor { state, letter: letter_index as Letter });
                self.work_count += 1;
            }
        }
        let mut branches = IndexMap::<Vec<PredicateSegment>, OutputBranch>::new();
        for (symbol, successors) in successors_by_symbol {
            let formula_segments = match (interval_index, self.outputs.get_segments(symbol)) {
                (None, _) => Vec::new(),
                (Some(_), Some(segments)) => {
                    self.segment_indices.iter().map(|&index| segments[index]).collect()
                }
                (Some(_), None) => continue,
            };
            let branch =
                branches.entry(formula_segments).or_insert(OutputBranch { symbol, states: StateSet::new() });
            branch.states.extend(successors);
        }
        SearchFrame { states, untried_branches: branches.into_values().collect() }
    }

    /// Returns the indices of the truth sets of an interval's two samples.
    fn get_truth_set_range(&self, interval_index: Option<usize>) -> Range<usize> {
        let length = 2 * self.segment_indices.len();
        interval_index.map_or(0..0, |index| index * length..(index + 1) * length)
    }

    /// Adds the truth values of `symbol` to the truth sets of an interval, if there is one.
    fn allow_symbol(&mut self, interval_index: Option<usize>, symbol: Symbol) {
        let Some(interval_index) = interval_index else { return };
        let Some(segments) = self.outputs.get_segments(symbol) else { return };
        let predicate_count = self.segment_indices.len();
        let start_offset = 2 * interval_index * predicate_count;
        let midpoint_offset = start_offset + predicate_count;
        for (predicate_index, &segment_index) in self.segment_indices.iter().enumerate() {
            let PredicateSegment { initial_value, has_change } = segments[segment_index];
            self.truth_sets[start_offset + predicate_index].insert(initial_value);
            self.truth_sets[midpoint_offset + predicate_index].insert(initial_value != has_change);
        }
    }

    /// Returns whether the formula is false when each literal is false wherever the truth sets allow it.
    fn can_violate(&mut self) -> bool {
        let predicate_count = self.segment_indices.len();
        // The sample at the horizon repeats this one.
        let last_sample_index = 2 * self.outputs.interval_count() - 1;
        self.work_count += last_sample_index * self.plan.steps.len() / EVALUATIONS_PER_WORK_UNIT;
        let evaluate_literal = |literal: Literal, sample_range: Range<usize>, values: &mut Vec<f64>| {
            values.extend(sample_range.map(|sample_index| {
                let offset = sample_index.min(last_sample_index) * predicate_count;
                let can_be_false = self.truth_sets[offset + literal.predicate].contains(literal.negated);
                if can_be_false { -1.0 } else { 1.0 }
            }));
        };
        self.plan.evaluate(&mut self.buffers, f64::TOP, evaluate_literal)[0] < 0.0
    }
}

/// Returns a word that passes through the states of each frame of `stack`, and ends in one of `final_states`.
fn reconstruct_word(stack: &[SearchFrame], final_states: &StateSet) -> Word {
    let (_, mut predecessor) = final_states.first().expect("a branch has at least one state");
    let mut word = Word::new();
    for frame in stack.iter().rev() {
        word.push(predecessor.letter);
        predecessor = &frame.states[&predecessor.state];
    }
    word.reverse();
    word
}
