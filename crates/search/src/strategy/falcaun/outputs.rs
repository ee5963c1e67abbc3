//! The encoding of traces as output symbols. The start times of the slots divide the horizon into intervals, and
//! a symbol describes every predicate of the requirements on one interval.

use std::collections::HashMap;
use std::ops::Range;

use indexmap::{IndexMap, IndexSet};

use super::alphabet::Slot;
use crate::surrogate::Symbol;
use falsum_core::signal::{Trace, compute_time_tolerance};
use falsum_core::task::Task;

/// The output of a slot that has the same start time as the next one.
const SILENT_SYMBOL: Symbol = 0;
/// The output of a simulation that gave no trace.
pub const FAILURE_SYMBOL: Symbol = 1;
/// The symbols from this one on describe predicates.
const FIRST_PREDICATE_SYMBOL: Symbol = 2;

/// The truth value of one predicate on one interval.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PredicateSegment {
    pub initial_value: bool,
    /// Whether the predicate has the opposite value at any sample of the interval.
    pub has_change: bool,
}

/// The first occurrence of a predicate in the task.
struct PredicateLocation {
    requirement_index: usize,
    predicate_index: usize,
}

pub struct DiscretizedSample {
    pub sample_index: usize,
    /// One symbol for each interval. Empty if the simulation failed.
    symbols: Vec<Symbol>,
}

pub struct OutputAlphabet {
    /// The distinct predicates of all requirements, by their text.
    predicates: IndexMap<String, PredicateLocation>,
    /// The start time of each interval, followed by the horizon.
    pub interval_boundaries: Vec<f64>,
    /// For each symbol from [`FIRST_PREDICATE_SYMBOL`] on, one segment for each of `predicates`.
    symbol_table: IndexSet<Vec<PredicateSegment>>,
    /// The first sample of each input, by the input's hash.
    samples: HashMap<u64, DiscretizedSample>,
}

impl OutputAlphabet {
    pub fn new(task: &Task, slots: &[Slot]) -> Self {
        let mut predicates = IndexMap::new();
        for (requirement_index, formula) in task.requirements.iter().enumerate() {
            for (predicate_index, predicate) in formula.predicates().iter().enumerate() {
                let location = PredicateLocation { requirement_index, predicate_index };
                predicates.entry(predicate.text.clone()).or_insert(location);
            }
        }
        let mut interval_boundaries: Vec<f64> = slots.iter().map(|slot| slot.start_time).collect();
        interval_boundaries.dedup();
        interval_boundaries.push(task.space.horizon());
        Self { predicates, interval_boundaries, symbol_table: IndexSet::new(), samples: HashMap::new() }
    }

    pub fn interval_count(&self) -> usize {
        self.interval_boundaries.len() - 1
    }

    /// Returns the text of each predicate, in the order of a symbol's segments.
    pub fn list_predicates(&self) -> impl Iterator<Item = &String> {
        self.predicates.keys()
    }

    /// Returns the index, among a symbol's segments, of the predicate with this `text`.
    pub fn get_segment_index(&self, text: &str) -> Option<usize> {
        self.predicates.get_index_of(text)
    }

    /// Returns one segment for each predicate, or `None` for [`SILENT_SYMBOL`] and [`FAILURE_SYMBOL`].
    pub fn get_segments(&self, symbol: Symbol) -> Option<&[PredicateSegment]> {
        Some(&self.symbol_table[symbol.checked_sub(FIRST_PREDICATE_SYMBOL)? as usize])
    }

    pub fn get_sample(&self, input_hash: u64) -> Option<&DiscretizedSample> {
        self.samples.get(&input_hash)
    }

    /// Stores the symbols of a sample, unless an earlier sample has the same input.
    pub fn record_sample(
        &mut self,
        task: &Task,
        sample_index: usize,
        decisions: &[f64],
        trace: Option<&Trace>,
    ) {
        let symbols = trace.map_or_else(Vec::new, |trace| self.discretize_trace(task, trace));
        self.samples
            .entry(task.space.hash_stimulus(decisions))
            .or_insert(DiscretizedSample { sample_index, symbols });
    }

    /// Returns one symbol for each interval, and adds the new ones to the symbol table.
    fn discretize_trace(&mut self, task: &Task, trace: &Trace) -> Vec<Symbol> {
        let evaluators: Vec<_> =
            task.requirements.iter().map(|formula| formula.create_truth_evaluator(trace)).collect();
        let truth_signals: Vec<Vec<bool>> = (self.predicates.values())
            .map(|location| evaluators[location.requirement_index](location.predicate_index))
            .collect();
        let timestamps = trace.time();
        let start_times = &self.interval_boundaries[..self.interval_count()];
        let start_indices = start_times.iter().map(|&time| find_first_sample(timestamps, time));
        let boundary_indices: Vec<usize> = start_indices.chain([timestamps.len()]).collect();
        let symbols = boundary_indices.array_windows().map(|&[start, end]| {
            let segments =
                truth_signals.iter().map(|truths| PredicateSegment::from_samples(truths, start..end));
            let (table_index, _) = self.symbol_table.insert_full(segments.collect());
            FIRST_PREDICATE_SYMBOL + table_index as Symbol
        });
        symbols.collect()
    }
}

impl PredicateSegment {
    /// `sample_range` may be empty, but must start at an index of `truths`.
    fn from_samples(truths: &[bool], sample_range: Range<usize>) -> Self {
        let initial_value = truths[sample_range.start];
        Self { initial_value, has_change: truths[sample_range].contains(&!initial_value) }
    }
}

impl DiscretizedSample {
    /// Returns the output of each of `slots`.
    pub fn to_slot_symbols(&self, slots: &[Slot]) -> Vec<Symbol> {
        let symbols = map_slots_to_intervals(slots).map(|interval_index| match interval_index {
            Some(index) => self.symbols.get(index).copied().unwrap_or(FAILURE_SYMBOL),
            None => SILENT_SYMBOL,
        });
        symbols.collect()
    }
}

/// Returns the index of the first of `timestamps` at or after `time`, or the last index if there is none.
fn find_first_sample(timestamps: &[f64], time: f64) -> usize {
    let min_timestamp = time - compute_time_tolerance(timestamps, time);
    timestamps.partition_point(|&timestamp| timestamp < min_timestamp).min(timestamps.len() - 1)
}

/// For each of `slots`, returns the index of the interval that its output describes. Of the slots with the same
/// start time, only the last has one.
pub fn map_slots_to_intervals(slots: &[Slot]) -> impl Iterator<Item = Option<usize>> {
    let groups = slots.chunk_by(|lhs, rhs| lhs.start_time == rhs.start_time);
    groups.enumerate().flat_map(|(interval_index, group)| {
        std::iter::repeat_n(None, group.len() - 1).chain([Some(interval_index)])
    })
}
