//! The encoding of inputs as words. Decisions are ordered by their onset, the time at which they start to affect
//! the stimulus, and each letter sets the next few.

use rand::seq::SliceRandom;

use crate::strategy::Rng;
use crate::surrogate::{Letter, Word};
use falsum_core::signal::{Interpolation, Space};

/// A letter sets as many decisions as give at most this many combinations of levels, and at least one.
const MAX_LEVEL_COMBINATIONS: usize = 16;
/// Onsets are compared after rounding to a multiple of the horizon divided by this.
const TICKS_PER_HORIZON: f64 = 1e9;

/// One position in a word.
pub struct Slot {
    /// The decisions that the letter at this position sets.
    pub decisions: Vec<SlotDecision>,
    /// Their onset. The slot's output covers the interval up to the next slot's start, which may be empty.
    pub start_time: f64,
}

#[derive(Clone, Copy)]
pub struct SlotDecision {
    pub signal_index: usize,
    decision_index: usize,
    onset: f64,
}

pub struct InputAlphabet {
    level_count: usize,
    pub slots: Vec<Slot>,
    /// For each letter, its level indices as the digits of a number in base `level_count`. The order is random,
    /// so that the search does not depend on the direction of an input.
    codes: Vec<usize>,
}

impl InputAlphabet {
    pub fn new(space: &Space, level_count: usize, rng: &mut Rng) -> Self {
        let to_ticks = |onset: f64| (onset / space.horizon() * TICKS_PER_HORIZON).round() as u64;
        let mut decisions = list_free_decisions(space, rng);
        decisions.retain(|decision| decision.onset <= space.horizon());
        decisions.sort_by_key(|decision| to_ticks(decision.onset));

        let max_slot_width = MAX_LEVEL_COMBINATIONS.ilog(level_count).max(1) as usize;
        let mut slots = Vec::new();
        for group in decisions.chunk_by(|lhs, rhs| to_ticks(lhs.onset) == to_ticks(rhs.onset)) {
            for chunk in group.chunks(max_slot_width) {
                slots.push(Slot { decisions: chunk.to_vec(), start_time: group[0].onset });
            }
        }
        let digit_count = slots.iter().map(|slot| slot.decisions.len()).max().unwrap_or(0);
        let mut codes: Vec<usize> = (0..level_count.pow(digit_count as u32)).collect();
        codes.shuffle(rng);
        Self { level_count, slots, codes }
    }

    pub fn level_count(&self) -> usize {
        self.level_count
    }

    pub fn letter_count(&self) -> usize {
        self.codes.len()
    }

    /// Returns the values in [0, 1] that `letter` assigns to the decisions of a slot.
    pub fn decode_letter(&self, letter: Letter) -> impl Iterator<Item = f64> {
        let code = self.codes[usize::from(letter)];
        let digit_count = self.letter_count().ilog(self.level_count);
        (0..digit_count).map(move |digit| {
            let level_index = code / self.level_count.pow(digit) % self.level_count;
            level_index as f64 / (self.level_count - 1) as f64
        })
    }

    /// Returns the feasible decisions of a `word` that has one letter for each slot.
    pub fn decode_word(&self, word: &[Letter], space: &Space) -> Vec<f64> {
        let mut decisions = vec![0.5; space.dimension()];
        for (slot, &letter) in self.slots.iter().zip(word) {
            for (decision, value) in slot.decisions.iter().zip(self.decode_letter(letter)) {
                decisions[decision.decision_index] = value;
            }
        }
        space.project_to_feasible(&mut decisions);
        decisions
    }

    /// Returns a key that is equal for words that assign the same levels. The key of a prefix is a prefix of the
    /// key. Letters after the last slot are ignored.
    pub fn compute_key(&self, word: &[Letter]) -> Vec<u8> {
        let codes = self.slots.iter().zip(word).map(|(slot, &letter)| {
            let combination_count = self.level_count.pow(slot.decisions.len() as u32);
            (self.codes[usize::from(letter)] % combination_count) as u8
        });
        codes.collect()
    }

    /// Truncates `word`, or repeats its last letter, until it has one letter for each slot.
    pub fn complete_word(&self, mut word: Word) -> Word {
        word.resize(self.slots.len(), word[word.len() - 1]);
        word
    }
}

/// Returns the decisions of the signals that can take more than one value, with the signals in random order.
fn list_free_decisions(space: &Space, rng: &mut Rng) -> Vec<SlotDecision> {
    let mut signals: Vec<_> = (space.iter_decision_blocks().enumerate())
        .filter(|&(index, _)| !space.is_fixed(index) && !space.get_domain(index).range.is_point())
        .collect();
    signals.shuffle(rng);
    let mut decisions = Vec::new();
    for (signal_index, block) in signals {
        for (knot_index, decision_index) in block.enumerate() {
            let onset = compute_onset(space, signal_index, knot_index);
            decisions.push(SlotDecision { signal_index, decision_index, onset });
        }
    }
    decisions
}

/// The onset is 0 for a parameter, and for an input whose switch times are decisions.
fn compute_onset(space: &Space, signal_index: usize, knot_index: usize) -> f64 {
    let Some((_, input)) = space.inputs.get_index(signal_index) else { return 0.0 };
    if space.has_free_switch_times(signal_index) {
        return 0.0;
    }
    // An interpolated knot affects the segment before it. Through the derivatives, a pchip knot affects two.
    let preceding_segment_count = match input.interpolation {
        Interpolation::Constant => 0,
        Interpolation::Linear => 1,
        Interpolation::Pchip => 2,
    };
    input.boundaries[knot_index.saturating_sub(preceding_segment_count)]
}
