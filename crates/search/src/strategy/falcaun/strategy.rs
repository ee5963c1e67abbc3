//! The implementation of [`Strategy`] for `falcaun`.

use super::alphabet::InputAlphabet;
use super::dot::format_machine;
use super::options::{FalcaunOptions, MAX_LEVELS};
use super::outputs::OutputAlphabet;
use super::session::{LearningSession, SessionContext};
use crate::strategy::random::sample_uniform;
use crate::strategy::{ByProducts, Options, Rng, Round, Strategy, create_round_rng};
use falsum_core::history::History;
use falsum_core::signal::Trace;
use falsum_stl::error::Result;

struct Falcaun {
    options: FalcaunOptions,
    outputs: OutputAlphabet,
    /// `None` until the first proposal, which provides the random number generator.
    session: Option<LearningSession>,
    /// For each requirement, whether a sample has a negative robustness.
    is_falsified: Vec<bool>,
}

pub fn create_strategy(overrides: &Options, history: &History) -> Result<Box<dyn Strategy>> {
    let options = FalcaunOptions::from_overrides(overrides)?;
    // The start times of the slots depend on neither the number of levels nor the seed.
    let alphabet = InputAlphabet::new(&history.task.space, 2, &mut create_round_rng(0, 0));
    let outputs = OutputAlphabet::new(&history.task, &alphabet.slots);
    let is_falsified = vec![false; history.task.requirements.len()];
    Ok(Box::new(Falcaun { options, outputs, session: None, is_falsified }))
}

impl Strategy for Falcaun {
    fn observe(&mut self, history: &History, trace: Option<&Trace>) {
        let sample_index = history.samples.len() - 1;
        let sample = &history.samples[sample_index];
        self.outputs.record_sample(&history.task, sample_index, &sample.decisions, trace);
        for (is_falsified, &robustness) in self.is_falsified.iter_mut().zip(&sample.robustness) {
            *is_falsified |= robustness < 0.0;
        }
    }

    fn propose(&mut self, round: &mut Round) -> Vec<f64> {
        let context = SessionContext {
            options: &self.options,
            outputs: &self.outputs,
            is_falsified: &self.is_falsified,
        };
        let session =
            self.session.get_or_insert_with(|| LearningSession::new(self.options.initial_level_count, round));
        while !session.alphabet().slots.is_empty() {
            if let Some(decisions) = session.propose_decisions(context, round) {
                return decisions;
            }
            // No new word was found, so halve the spacing of the levels, unless pending words may lead to more.
            let level_count = 2 * session.alphabet().level_count() - 1;
            if level_count > MAX_LEVELS || session.has_pending_words() {
                break;
            }
            *session = LearningSession::new(level_count, round);
        }
        sample_uniform(round.history.task.space.dimension(), &mut round.rng)
    }

    fn by_products(&self, history: &History, _: &mut Rng) -> ByProducts {
        let Some(session) = &self.session else { return ByProducts::default() };
        let dot =
            format_machine(session.hypothesis(), session.alphabet(), &self.outputs, &history.task.space);
        ByProducts { files: vec![("machine.dot", dot)], ..ByProducts::default() }
    }
}
