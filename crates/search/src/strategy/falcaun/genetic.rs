//! The words of the equivalence test: corner cases first, then a genetic search for low robustness.

use rand::RngExt;
use rand::seq::SliceRandom;

use super::alphabet::InputAlphabet;
use super::options::FalcaunOptions;
use crate::strategy::Rng;
use crate::surrogate::{Letter, Word};

const MAX_CORNER_WORDS: usize = 256;

/// Returns, in random order, words that repeat one letter in their first half and one in their second half.
pub fn generate_corner_words(alphabet: &InputAlphabet, rng: &mut Rng) -> Vec<Word> {
    let letter_count = alphabet.letter_count();
    let word_length = alphabet.slots.len();
    let mut pair_indices: Vec<usize> = (0..letter_count * letter_count).collect();
    pair_indices.shuffle(rng);
    let words = pair_indices.into_iter().take(MAX_CORNER_WORDS).map(|pair_index| {
        let mut word = vec![(pair_index / letter_count) as Letter; word_length.div_ceil(2)];
        word.resize(word_length, (pair_index % letter_count) as Letter);
        word
    });
    words.collect()
}

/// Returns an offspring of `population`, which is sorted best first, by uniform crossover and mutation. While the
/// population is not full, returns a uniform random word. The mutation probability increases with
/// `duplicate_count`, the number of words that were just rejected as duplicates.
pub fn generate_offspring(
    population: &[&Word],
    alphabet: &InputAlphabet,
    options: &FalcaunOptions,
    duplicate_count: usize,
    rng: &mut Rng,
) -> Word {
    if population.len() < options.population_size {
        return alphabet.slots.iter().map(|_| sample_letter(alphabet, rng)).collect();
    }
    let first_parent = select_parent(population, rng);
    let second_parent = select_parent(population, rng);
    let has_crossover = rng.random_bool(options.crossover_probability);
    let extra_probability = duplicate_count as f64 / (2 * first_parent.len()) as f64;
    let mutation_probability = (options.mutation_probability + extra_probability).min(1.0);
    let letters = first_parent.iter().zip(second_parent).map(|(&first_letter, &second_letter)| {
        if rng.random_bool(mutation_probability) {
            sample_letter(alphabet, rng)
        } else if has_crossover && rng.random() {
            second_letter
        } else {
            first_letter
        }
    });
    letters.collect()
}

/// Binary tournament selection.
fn select_parent<'a>(population: &[&'a Word], rng: &mut Rng) -> &'a Word {
    let first_rank = rng.random_range(0..population.len());
    let second_rank = rng.random_range(0..population.len());
    population[first_rank.min(second_rank)]
}

fn sample_letter(alphabet: &InputAlphabet, rng: &mut Rng) -> Letter {
    rng.random_range(0..alphabet.letter_count()) as Letter
}
