//! The outputs of the simulated words. One simulation answers the membership query of every prefix of its word.

use std::collections::BTreeMap;

use super::alphabet::InputAlphabet;
use crate::strategy::Round;
use crate::surrogate::{Letter, Symbol, Teacher, Word};

pub struct QueryCache {
    pub alphabet: InputAlphabet,
    /// The outputs of each complete word, by the word's key.
    outputs_by_key: BTreeMap<Vec<u8>, Vec<Symbol>>,
    /// In order of insertion.
    pub simulated_words: Vec<SimulatedWord>,
    /// By requirement index.
    rankings: BTreeMap<usize, WordRanking>,
}

pub struct SimulatedWord {
    pub word: Word,
    pub sample_index: usize,
}

/// The words with the lowest robustness for one requirement.
#[derive(Default)]
struct WordRanking {
    /// The length of `simulated_words` at the last update.
    ranked_count: usize,
    /// Indices into `simulated_words`, in ascending order of robustness.
    word_indices: Vec<usize>,
}

impl QueryCache {
    pub fn new(alphabet: InputAlphabet) -> Self {
        Self {
            alphabet,
            outputs_by_key: BTreeMap::new(),
            simulated_words: Vec::new(),
            rankings: BTreeMap::new(),
        }
    }

    /// Selects the `population_size` words with the lowest robustness for the target requirement. Ties go to the
    /// newer sample, so that the population keeps changing on a plateau.
    pub fn update_population(&mut self, population_size: usize, round: &Round) {
        let ranking = self.rankings.entry(round.requirement).or_default();
        ranking.word_indices.extend(ranking.ranked_count..self.simulated_words.len());
        ranking.ranked_count = self.simulated_words.len();
        let get_robustness =
            |sample_index: usize| round.history.samples[sample_index].robustness[round.requirement];
        ranking.word_indices.sort_by(|&lhs, &rhs| {
            let lhs_sample = self.simulated_words[lhs].sample_index;
            let rhs_sample = self.simulated_words[rhs].sample_index;
            get_robustness(lhs_sample)
                .total_cmp(&get_robustness(rhs_sample))
                .then(rhs_sample.cmp(&lhs_sample))
        });
        ranking.word_indices.truncate(population_size);
    }

    /// Returns the words that [`Self::update_population`] last selected for a requirement, best first.
    pub fn get_population(&self, requirement_index: usize) -> impl Iterator<Item = &Word> {
        self.rankings[&requirement_index].word_indices.iter().map(|&index| &self.simulated_words[index].word)
    }

    /// Stores the `outputs` of a complete `word`. Noise, constraints and time-shifted signal references can make
    /// them contradict the cached outputs of a prefix; the cached ones take precedence.
    pub fn insert_outputs(&mut self, word: &[Letter], mut outputs: Vec<Symbol>) {
        let key = self.alphabet.compute_key(word);
        // One of the two adjacent keys has the longest common prefix.
        let predecessor = self.outputs_by_key.range(..key.clone()).next_back();
        let successor = self.outputs_by_key.range(key.clone()..).next();
        for (adjacent_key, cached_outputs) in predecessor.into_iter().chain(successor) {
            let prefix_length = key.iter().zip(adjacent_key).take_while(|(lhs, rhs)| lhs == rhs).count();
            outputs[..prefix_length].copy_from_slice(&cached_outputs[..prefix_length]);
        }
        self.outputs_by_key.insert(key, outputs);
    }

    /// Returns the output of each letter of `word` up to the last slot, if `word` is a prefix of a cached word.
    pub fn get_outputs(&self, word: &[Letter]) -> Option<&[Symbol]> {
        let key = self.alphabet.compute_key(word);
        let (successor_key, outputs) = self.outputs_by_key.range(key.clone()..).next()?;
        successor_key.starts_with(&key).then(|| &outputs[..key.len()])
    }
}

impl Teacher for QueryCache {
    /// After the last slot, the last output repeats.
    fn get_last_output(&self, word: &[Letter]) -> Option<Symbol> {
        self.get_outputs(word)?.last().copied()
    }
}
