//! Black-box checking with one input alphabet: selects the next word to simulate, and learns from the results.

use super::alphabet::InputAlphabet;
use super::cache::{QueryCache, SimulatedWord};
use super::genetic::{generate_corner_words, generate_offspring};
use super::model_checker::find_violation;
use super::options::FalcaunOptions;
use super::outputs::{FAILURE_SYMBOL, OutputAlphabet};
use crate::strategy::Round;
use crate::surrogate::{Learner, MealyMachine, MembershipQuery, Word};

/// In one proposal, the learner and the equivalence test may each try this many words that need no simulation.
const MAX_WORD_ATTEMPTS: usize = 200;
/// A hypothesis is checked against at most this many requirements, starting from the target requirement.
const MAX_CHECKED_REQUIREMENTS: usize = 64;

/// The state of the strategy that is shared by all sessions.
#[derive(Clone, Copy)]
pub struct SessionContext<'a> {
    pub options: &'a FalcaunOptions,
    pub outputs: &'a OutputAlphabet,
    /// By requirement index.
    pub is_falsified: &'a [bool],
}

pub struct LearningSession {
    cache: QueryCache,
    learner: Learner,
    /// The proposed words that are not in the cache yet.
    pending_words: Vec<PendingWord>,
    /// A stack of the indices of the requirements that the hypothesis has not been checked against.
    unchecked_requirements: Vec<usize>,
    /// A word on which the hypothesis may differ from the system. It is kept until the learner has processed it.
    refinement_word: Option<Word>,
    /// The corner cases that the equivalence test has not tried.
    corner_words: Vec<Word>,
    proposal_count: usize,
    /// The number of proposals that count towards [`FalcaunOptions::max_query_fraction`].
    query_count: usize,
}

struct PendingWord {
    word: Word,
    input_hash: u64,
}

/// The result of requesting a word that was not in the cache.
enum WordStatus {
    /// Its input had been simulated already, so it is now in the cache.
    Cached,
    /// Its input is being simulated.
    Pending,
    /// Its input must be proposed.
    New { decisions: Vec<f64> },
}

impl LearningSession {
    pub fn new(level_count: usize, Round { history, rng, .. }: &mut Round) -> Self {
        let alphabet = InputAlphabet::new(&history.task.space, level_count, rng);
        Self {
            learner: Learner::new(alphabet.letter_count()),
            corner_words: generate_corner_words(&alphabet, rng),
            cache: QueryCache::new(alphabet),
            pending_words: Vec::new(),
            unchecked_requirements: Vec::new(),
            refinement_word: None,
            proposal_count: 0,
            query_count: 0,
        }
    }

    pub fn alphabet(&self) -> &InputAlphabet {
        &self.cache.alphabet
    }

    pub fn hypothesis(&self) -> &MealyMachine {
        self.learner.hypothesis()
    }

    pub fn has_pending_words(&self) -> bool {
        !self.pending_words.is_empty()
    }

    /// Returns the decisions of a membership query if the learner is within its quota, and otherwise those of an
    /// equivalence test. Returns `None` if neither finds a new input.
    pub fn propose_decisions(&mut self, context: SessionContext, round: &mut Round) -> Option<Vec<f64>> {
        self.collect_finished_words(context.outputs, round);
        self.proposal_count += 1;
        let max_query_fraction = context.options.max_query_fraction;
        let is_within_quota = (self.query_count as f64) < max_query_fraction * self.proposal_count as f64;
        if is_within_quota && let Some(decisions) = self.propose_query(context, round) {
            self.query_count += 1;
            return Some(decisions);
        }
        if let Some(decisions) = self.propose_test(context, round) {
            return Some(decisions);
        }
        // The equivalence test has no new word, so a positive quota no longer limits the learner.
        self.propose_query(context, round).filter(|_| max_query_fraction > 0.0)
    }

    /// Returns the decisions of the next new word of the equivalence test.
    fn propose_test(&mut self, context: SessionContext, round: &mut Round) -> Option<Vec<f64>> {
        for duplicate_count in 0..MAX_WORD_ATTEMPTS + self.corner_words.len() {
            let word = self.corner_words.pop().unwrap_or_else(|| {
                self.cache.update_population(context.options.population_size, round);
                let population: Vec<&Word> = self.cache.get_population(round.requirement).collect();
                generate_offspring(
                    &population,
                    self.alphabet(),
                    context.options,
                    duplicate_count,
                    &mut round.rng,
                )
            });
            if self.cache.get_outputs(&word).is_none()
                && let WordStatus::New { decisions } = self.request_word(word, context.outputs, round)
            {
                return Some(decisions);
            }
        }
        None
    }

    /// Returns the decisions of the learner's next membership query, unless it has none or that one is pending.
    fn propose_query(&mut self, context: SessionContext, round: &Round) -> Option<Vec<f64>> {
        for _ in 0..MAX_WORD_ATTEMPTS {
            match self.refine_hypothesis(context, round) {
                Ok(true) => {}
                Ok(false) => return None,
                Err(MembershipQuery(word)) => match self.request_word(word, context.outputs, round) {
                    WordStatus::Cached => {}
                    WordStatus::Pending => return None,
                    WordStatus::New { decisions } => return Some(decisions),
                },
            }
        }
        None
    }

    /// Moves the words that are no longer being simulated into the cache. A word that the engine rejected
    /// counts as a failed simulation.
    fn collect_finished_words(&mut self, outputs: &OutputAlphabet, round: &Round) {
        let space = &round.history.task.space;
        let pending_hashes: Vec<u64> =
            round.pending.iter().map(|decisions| space.hash_stimulus(decisions)).collect();
        for pending in std::mem::take(&mut self.pending_words) {
            if pending_hashes.contains(&pending.input_hash) {
                self.pending_words.push(pending);
            } else if !self.cache_if_simulated(&pending.word, pending.input_hash, outputs) {
                self.cache.insert_outputs(&pending.word, vec![FAILURE_SYMBOL; pending.word.len()]);
            }
        }
    }

    /// Adds `word` to the cache if its input has been simulated, and returns whether it has.
    fn cache_if_simulated(&mut self, word: &Word, input_hash: u64, outputs: &OutputAlphabet) -> bool {
        let Some(sample) = outputs.get_sample(input_hash) else { return false };
        self.cache.insert_outputs(word, sample.to_slot_symbols(&self.cache.alphabet.slots));
        self.cache
            .simulated_words
            .push(SimulatedWord { word: word.clone(), sample_index: sample.sample_index });
        true
    }

    fn request_word(&mut self, word: Word, outputs: &OutputAlphabet, round: &Round) -> WordStatus {
        let space = &round.history.task.space;
        let word = self.alphabet().complete_word(word);
        let decisions = self.alphabet().decode_word(&word, space);
        let input_hash = space.hash_stimulus(&decisions);
        if self.cache_if_simulated(&word, input_hash, outputs) {
            WordStatus::Cached
        } else if self.pending_words.iter().any(|pending| pending.input_hash == input_hash) {
            WordStatus::Pending
        } else {
            self.pending_words.push(PendingWord { word, input_hash });
            WordStatus::New { decisions }
        }
    }

    /// Gives the learner one word on which the hypothesis may be wrong, and returns whether there was one.
    fn refine_hypothesis(&mut self, context: SessionContext, round: &Round) -> Result<bool, MembershipQuery> {
        if self.learner.close_transitions(&self.cache)? {
            self.schedule_checks(round.requirement, context.is_falsified);
        }
        if self.refinement_word.is_none() {
            self.refinement_word = self
                .check_requirements(context.outputs, round)
                .or_else(|| self.find_mispredicted_word(context.options.population_size, round));
        }
        let Some(word) = &self.refinement_word else { return Ok(false) };
        self.learner.process_counterexample(word, &self.cache)?;
        self.refinement_word = None;
        Ok(true)
    }

    /// Schedules the target requirement for model checking, and then the unfalsified ones in cyclic order.
    fn schedule_checks(&mut self, target_index: usize, is_falsified: &[bool]) {
        self.unchecked_requirements = (target_index..is_falsified.len())
            .chain(0..target_index)
            .filter(|&index| index == target_index || !is_falsified[index])
            .take(MAX_CHECKED_REQUIREMENTS)
            .collect();
        self.unchecked_requirements.reverse();
    }

    /// Model-checks the scheduled requirements until the hypothesis violates one, and returns the violating word.
    fn check_requirements(&mut self, outputs: &OutputAlphabet, round: &Round) -> Option<Word> {
        while let Some(requirement_index) = self.unchecked_requirements.pop() {
            let formula = &round.history.task.requirements[requirement_index];
            if let Some(word) = find_violation(self.hypothesis(), formula, &self.alphabet().slots, outputs) {
                return Some(word);
            }
        }
        None
    }

    /// Returns a word whose cached outputs differ from those of the hypothesis. Searches the population, and then
    /// the newest `population_size` words.
    fn find_mispredicted_word(&mut self, population_size: usize, round: &Round) -> Option<Word> {
        self.cache.update_population(population_size, round);
        let newest = self.cache.simulated_words.iter().rev().take(population_size);
        let mut words =
            self.cache.get_population(round.requirement).chain(newest.map(|simulated| &simulated.word));
        words.find(|word| self.is_mispredicted(word)).cloned()
    }

    fn is_mispredicted(&self, word: &Word) -> bool {
        let predicted = self.hypothesis().run_word(word).map(|transition| transition.output);
        self.cache.get_outputs(word).is_some_and(|outputs| predicted.ne(outputs.iter().copied()))
    }
}
