//! Choosing the next input to simulate.

use std::sync::Arc;

use falsum_core::history::{Candidate, Prediction};
use rand::RngExt;

use super::state::Search;
use crate::engine::repeats::NextProposal;
use crate::strategy::{Rng, Round, create_round_rng};

/// The number of times that the strategy is asked for a new input. After that, its last proposal is mutated.
const MAX_STRATEGY_ATTEMPTS: usize = 2;

/// The limit on attempts is the first plus the second for each known input. The last new input of a finite space
/// is then found almost surely.
const BASE_ATTEMPTS: usize = 1_000;
const ATTEMPTS_PER_KNOWN_INPUT: usize = 30;

/// Feasible decisions that are worth simulating.
struct Selection {
    decisions: Vec<f64>,
    /// The target requirement; `None` for queued decisions.
    requirement_index: Option<usize>,
    /// Whether they are the strategy's latest proposal, unmutated, so that its prediction applies.
    has_prediction: bool,
}

impl Search {
    /// Queues `decisions` to be simulated before any proposal of the strategy.
    pub fn enqueue_decisions(&mut self, decisions: Vec<f64>) {
        self.queued_decisions.push_back(decisions);
    }

    /// The next input to simulate, which becomes pending; `None` if no new one is left or needed.
    pub fn propose_candidate(&mut self) -> Option<Candidate> {
        if self.is_exhausted {
            return None;
        }
        let id = self.proposal_count + 1;
        let seed = self.generate_seed(id);
        let candidate =
            match self.repeats.as_ref().map(|repeats| repeats.plan_next_proposal(self.settings.budget)) {
                Some(NextProposal::Wait) => return None,
                Some(NextProposal::Repeat(template)) => {
                    Candidate { id, seed, proposal_seconds: 0.0, ..template }
                }
                Some(NextProposal::NewInput) | None => self.create_candidate(id, seed)?,
            };
        self.add_pending(candidate.clone());
        Some(candidate)
    }

    /// Makes the `recorded` candidate of a journal pending. If new proposals will follow, `should_replay_strategy`
    /// has the strategy propose too, to restore its state. The record takes precedence over its proposal.
    pub fn replay_proposal(&mut self, recorded: Candidate, should_replay_strategy: bool) {
        self.reset_failure_count();
        if should_replay_strategy && recorded.repeat.is_none() {
            self.select_input();
        }
        self.add_pending(recorded);
    }

    /// A simulator's seed of 31 bits, which every language's generator accepts, from a stream that no round uses.
    fn generate_seed(&self, id: usize) -> u64 {
        let mut rng = create_round_rng(self.settings.seed, !(id as u64));
        loop {
            let seed = u64::from(rng.random::<u32>() >> 1);
            if !self.repeats.as_ref().is_some_and(|repeats| repeats.has_used_seed(seed)) {
                return seed;
            }
        }
    }

    fn create_candidate(&mut self, id: usize, new_seed: u64) -> Option<Candidate> {
        let start_seconds = self.settings.clock.read_seconds();
        let Some(Selection { decisions, requirement_index, has_prediction }) = self.select_input() else {
            self.is_exhausted = true;
            return None;
        };
        let proposal_seconds = self.settings.clock.read_seconds() - start_seconds;
        let violating_seed = match requirement_index {
            None => self.violating_seeds.get(&self.task().space.hash_stimulus(&decisions)).copied(),
            Some(_) => None,
        };
        let predicted_trace = self.strategy.prediction().filter(|_| has_prediction);
        Some(Candidate {
            requirement: requirement_index,
            proposal_seconds,
            prediction: predicted_trace.map(|trace| Arc::new(Prediction::new(trace, &self.task().outputs))),
            ..Candidate::new(id, decisions, violating_seed.unwrap_or(new_seed))
        })
    }

    fn add_pending(&mut self, candidate: Candidate) {
        self.proposal_count = candidate.id;
        self.overhead_time += candidate.proposal_seconds;
        self.known_inputs.insert(self.task().space.hash_stimulus(&candidate.decisions));
        if let Some(repeats) = &mut self.repeats {
            repeats.record_proposal(&candidate);
        }
        self.pending.push(candidate);
    }

    fn select_input(&mut self) -> Option<Selection> {
        while let Some(mut decisions) = self.queued_decisions.pop_front() {
            self.task().space.project_to_feasible(&mut decisions);
            if self.is_new_input(&decisions) {
                return Some(Selection { decisions, requirement_index: None, has_prediction: false });
            }
        }
        let compute_cost = |index: usize| self.requirement_states[index].compute_next_cost();
        let requirement_index = self
            .iter_target_indices()
            .min_by(|&lhs, &rhs| compute_cost(lhs).total_cmp(&compute_cost(rhs)))?;
        self.requirement_states[requirement_index].charge_proposal();
        self.select_strategy_input(requirement_index)
    }

    /// The strategy's proposal for a requirement or, if that is a duplicate, a mutation of it.
    fn select_strategy_input(&mut self, requirement_index: usize) -> Option<Selection> {
        let space = &self.history.task.space;
        let must_be_distinct = self.repeats.is_none() && self.needs_counterexample(requirement_index);
        let mut pending: Vec<Vec<f64>> =
            self.pending.iter().map(|candidate| candidate.decisions.clone()).collect();
        pending.dedup();
        let rng = create_round_rng(self.settings.seed, self.proposal_count as u64);
        let mut round =
            Round { history: &self.history, requirement: requirement_index, pending: &pending, rng };
        let mut decisions = Vec::new();
        for attempt_index in 0..BASE_ATTEMPTS + ATTEMPTS_PER_KNOWN_INPUT * self.known_inputs.len() {
            let is_strategy_attempt = attempt_index < MAX_STRATEGY_ATTEMPTS;
            if is_strategy_attempt {
                decisions = self.strategy.propose(&mut round);
                decisions.resize(space.dimension(), 0.5);
            } else {
                mutate_decisions(&mut decisions, attempt_index + 1 - MAX_STRATEGY_ATTEMPTS, &mut round.rng);
            }
            space.project_to_feasible(&mut decisions);
            if self.is_new_input(&decisions)
                && (!must_be_distinct || self.requirement_states[requirement_index].is_distinct(&decisions))
            {
                let requirement_index = Some(requirement_index);
                return Some(Selection { decisions, requirement_index, has_prediction: is_strategy_attempt });
            }
        }
        None
    }

    /// Whether simulating `decisions` can give a new trace.
    fn is_new_input(&self, decisions: &[f64]) -> bool {
        self.settings.noisy || !self.known_inputs.contains(&self.task().space.hash_stimulus(decisions))
    }
}

/// Resamples a random decision `mutation_count` times, or as many times as there are decisions.
fn mutate_decisions(decisions: &mut [f64], mutation_count: usize, rng: &mut Rng) {
    for _ in 0..mutation_count.min(decisions.len()) {
        let decision_index = rng.random_range(0..decisions.len());
        decisions[decision_index] = rng.random();
    }
}
