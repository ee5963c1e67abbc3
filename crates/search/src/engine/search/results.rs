//! Evaluating, committing and importing the results of simulations.

use std::borrow::Cow;
use std::mem;

use falsum_core::history::{Candidate, Simulation};
use falsum_core::signal::Trace;
use falsum_stl::stl::Verdict;

use super::state::Search;
use crate::engine::failure::SimulationFailure;
use crate::engine::failure_counter::FailureExtent;
use crate::engine::repeats::SampleResult;
use crate::engine::simulation::get_termination_failure;

impl Search {
    /// Evaluates the `result` of a pending `candidate`: its trace, or why it has none. It counts
    /// once `commit_results` is called.
    pub fn finish_simulation(
        &mut self,
        candidate: Candidate,
        result: Result<Trace, SimulationFailure>,
        seconds: f64,
    ) -> &Simulation {
        self.pending.retain(|pending| pending.id != candidate.id);
        self.simulator_time += seconds;
        let simulation = self.evaluate_result(candidate, result, seconds);
        self.uncommitted.push_mut(simulation)
    }

    /// Imports a sample without using budget. If it `is_verified`, meaning that this system gave it for these
    /// decisions, a violation is a counterexample. Otherwise the sample is only passed to the strategy.
    pub fn import_sample(
        &mut self,
        candidate: Candidate,
        result: Result<Trace, SimulationFailure>,
        is_verified: bool,
    ) -> Simulation {
        let simulation = self.evaluate_result(candidate, result, 0.0);
        let stimulus_hash = self.task().space.hash_stimulus(&simulation.candidate.decisions);
        if is_verified {
            // The input of a truncated trace that leaves something open is worth simulating again.
            let is_incomplete = simulation.is_truncated()
                && (self.settings.needs_complete_traces || has_inconclusive_verdict(&simulation));
            if !is_incomplete {
                self.known_inputs.insert(stimulus_hash);
            }
            self.update_requirement_states(&simulation);
        } else if self.settings.noisy
            && self.repeats.is_none()
            && (0..self.requirement_states.len()).any(|index| simulation.violates_requirement(index))
        {
            self.violating_seeds.insert(stimulus_hash, simulation.candidate.seed);
        }
        self.add_sample(&simulation, is_verified);
        simulation
    }

    /// Removes the uncommitted simulations, and returns them in order of id.
    pub(in crate::engine) fn take_uncommitted(&mut self) -> Vec<Simulation> {
        self.uncommitted.sort_by_key(|simulation| simulation.candidate.id);
        mem::take(&mut self.uncommitted)
    }

    pub(in crate::engine) fn commit_simulation(&mut self, simulation: &Simulation) {
        self.committed_count += 1;
        self.early_termination_count += usize::from(simulation.is_terminated_early());
        match simulation.failure.clone() {
            None => self.failures.record_success(),
            Some(message) if self.is_total_failure(simulation) => {
                self.failures.record_failure(message, FailureExtent::Total);
            }
            Some(message) => self.failures.record_failure(message, FailureExtent::Partial),
        }
        self.add_sample(simulation, true);
        self.update_requirement_states(simulation);
    }

    fn evaluate_result(
        &mut self,
        candidate: Candidate,
        result: Result<Trace, SimulationFailure>,
        seconds: f64,
    ) -> Simulation {
        let start_seconds = self.settings.clock.read_seconds();
        let formulas = &self.task().requirements;
        let mut simulation = Simulation {
            candidate,
            trace: None,
            evaluations: vec![None; formulas.len()],
            failure: None,
            seconds,
        };
        match result {
            Err(failure) => simulation.failure = Some(failure.to_string()),
            Ok(trace) => {
                for (formula, slot) in formulas.iter().zip(&mut simulation.evaluations) {
                    match formula.judge(&trace) {
                        Ok(evaluation) => *slot = Some(evaluation),
                        Err(error) => _ = simulation.failure.get_or_insert_with(|| error.to_string()),
                    }
                }
                if simulation.failure.is_none() && has_inconclusive_verdict(&simulation) {
                    simulation.failure = get_termination_failure(&trace);
                }
                simulation.trace = Some(trace);
            }
        }
        self.overhead_time += self.settings.clock.read_seconds() - start_seconds;
        simulation
    }

    /// Whether `simulation` has failed for every target requirement.
    fn is_total_failure(&self, simulation: &Simulation) -> bool {
        simulation.failure.is_some()
            && self.iter_target_indices().all(|index| simulation.evaluations[index].is_none())
    }

    fn update_requirement_states(&mut self, simulation: &Simulation) {
        for (requirement_index, state) in self.requirement_states.iter_mut().enumerate() {
            state.record_simulation(
                simulation,
                requirement_index,
                self.committed_count,
                self.settings.counterexamples,
            );
        }
    }

    /// Adds `simulation` to the history and has the strategy observe it, unless it awaits its other repeats.
    fn add_sample(&mut self, simulation: &Simulation, is_verified: bool) {
        let start_seconds = self.settings.clock.read_seconds();
        let objectives = self.compute_objectives(simulation);
        let is_total_failure = self.repeats.is_none() && self.is_total_failure(simulation);
        let result = match &mut self.repeats {
            Some(repeats) => repeats.record_simulation(simulation, objectives),
            None => Some(SampleResult { objectives, trace: simulation.trace.as_ref().map(Cow::Borrowed) }),
        };
        if let Some(SampleResult { objectives, trace }) = result {
            self.history.add_sample(simulation.candidate.decisions.clone(), objectives, trace.as_deref());
            let sample = self.history.samples.last_mut().expect("a sample was just added");
            sample.is_failed |= is_total_failure;
            sample.is_verified = is_verified;
            self.strategy.observe(&self.history, trace.as_deref());
        }
        self.overhead_time += self.settings.clock.read_seconds() - start_seconds;
    }

    /// The objective for each requirement; infinite if it could not be evaluated.
    fn compute_objectives(&self, simulation: &Simulation) -> Vec<f64> {
        let evaluations = self.task().requirements.iter().zip(&simulation.evaluations);
        let objectives = evaluations.map(|(formula, evaluation)| match (&simulation.trace, evaluation) {
            (Some(trace), Some(evaluation)) => self.history.compute_objective(formula, trace, *evaluation),
            _ => f64::INFINITY,
        });
        objectives.collect()
    }
}

fn has_inconclusive_verdict(simulation: &Simulation) -> bool {
    simulation.evaluations.iter().flatten().any(|evaluation| evaluation.verdict == Verdict::Inconclusive)
}
