//! Queries on the verified samples of a stored run.

use super::summary::{RequirementSummary, RunSummary};
use crate::analysis::{self, Coverage};
use crate::engine::StopReason;
use crate::error::Result;
use crate::problem::Problem;
use crate::report::explanation::explain_verdict;
use crate::report::verdict::VerdictCounts;
use crate::run_directory::{Journal, StoredEvaluation, StoredOutcome, StoredRun, StoredSample};
use crate::signal::Trace;
use crate::stl::Formula;

/// Each `index` below is that of a requirement in the run's manifest.
pub struct RunView<'a> {
    pub run: &'a StoredRun,
    pub problem: &'a Problem,
    /// The verified samples, imported ones included.
    pub samples: Vec<StoredSample<'a>>,
    /// `None` unless the result is as new as the journal.
    summary: Option<RunSummary>,
}

impl<'a> RunView<'a> {
    pub fn new(run: &'a StoredRun, problem: &'a Problem, summary: Option<RunSummary>) -> Result<Self> {
        let samples = run.list_verified_samples(problem)?;
        let mut view = Self { run, problem, samples, summary: None };
        view.summary = summary.filter(|summary| {
            summary.simulation_count == view.list_simulated().count()
                && summary.requirements.len() == view.requirement_count()
        });
        Ok(view)
    }

    pub fn requirement_count(&self) -> usize {
        self.run.manifest.requirements.len()
    }

    pub fn get_formula(&self, index: usize) -> &'a Formula {
        &self.problem.requirements[&self.run.manifest.requirements[index]].formula
    }

    pub fn get_summary(&self, index: usize) -> Option<&RequirementSummary> {
        Some(&self.summary.as_ref()?.requirements[index])
    }

    /// `None` if the run has not ended.
    pub fn stop_reason(&self) -> Option<StopReason> {
        self.summary.as_ref()?.stop_reason
    }

    /// The samples that the run simulated itself.
    pub fn list_simulated(&self) -> impl Iterator<Item = &StoredSample<'a>> {
        self.samples.iter().filter(|sample| !sample.is_imported())
    }

    /// The samples on which the requirement could be evaluated.
    pub fn list_evaluated(
        &self,
        index: usize,
    ) -> impl Iterator<Item = (&StoredSample<'a>, StoredEvaluation)> {
        self.samples.iter().filter_map(move |sample| Some((sample, sample.outcome.evaluations[index]?)))
    }

    /// The decisions of each sample that has a trace.
    pub fn list_traced_inputs(&self) -> Vec<&[f64]> {
        let traced = self.samples.iter().filter(|sample| sample.outcome.trace.is_some());
        traced.map(|sample| &sample.candidate.decisions[..]).collect()
    }

    /// The requirement's first counterexample.
    pub fn find_counterexample(&self, index: usize) -> Option<&StoredSample<'a>> {
        // Asynchronous workers may be committed in another order than the journal shows; the result has the count.
        let recorded_count = self.get_summary(index).map_or(0, |summary| summary.simulation_count);
        let violations = self.samples.iter().filter(|sample| sample.outcome.violates(index));
        violations.min_by_key(|sample| sample.simulation_count().abs_diff(recorded_count))
    }

    /// The requirement's first counterexample, or else the sample with its lowest robustness.
    pub fn find_representative(&self, index: usize) -> Option<&StoredSample<'a>> {
        self.find_counterexample(index).or_else(|| {
            let lowest = self
                .list_evaluated(index)
                .min_by(|(_, lhs), (_, rhs)| lhs.robustness.total_cmp(&rhs.robustness));
            lowest.map(|(sample, _)| sample)
        })
    }

    /// The trace of an `outcome` of `journal`, if it has every input and output of the problem.
    pub fn load_trace(&self, journal: &Journal, outcome: &StoredOutcome) -> Result<Option<Trace>> {
        let mut signal_names = self.problem.space.inputs.keys().chain(&self.problem.outputs);
        Ok(journal.load_trace(outcome)?.filter(|trace| signal_names.all(|name| trace.signal(name).is_some())))
    }

    /// Sentences on what violated the requirement, or else on its nearest miss.
    pub fn explain_requirement(&self, index: usize) -> Result<Vec<String>> {
        let Some(sample) = self.find_representative(index) else { return Ok(Vec::new()) };
        let trace = self.load_trace(&self.run.journal, sample.outcome)?;
        Ok(trace.map_or_else(Vec::new, |trace| explain_verdict(self.get_formula(index), &trace)))
    }

    pub fn compute_coverage(&self) -> Vec<Coverage> {
        analysis::compute_coverage(&self.problem.space, &self.list_traced_inputs())
    }

    pub fn count_verdicts(&self, index: usize) -> VerdictCounts {
        let mut counts = VerdictCounts::default();
        for sample in &self.samples {
            counts.add_simulation(
                sample.outcome.get_verdict(index),
                sample.outcome.is_truncated(),
                sample.is_imported(),
            );
        }
        counts
    }

    /// The texts of the requirement's premises that have held on no trace.
    pub fn list_unheld_triggers(&self, index: usize) -> Result<Vec<String>> {
        if let Some(summary) = self.get_summary(index) {
            return Ok(summary.triggers_never_held.clone());
        }
        let formula = self.get_formula(index);
        let held_triggers = self.run.list_held_triggers();
        let mut triggers: Vec<(usize, &str)> = formula.triggers().enumerate().collect();
        triggers.retain(|(trigger, _)| !held_triggers.contains(&(index, *trigger)));
        // Only in the last batch can a premise have held without an event in the journal.
        for sample in self.samples.iter().rev().take(self.run.manifest.jobs) {
            if !triggers.is_empty()
                && let Some(trace) = self.run.journal.load_trace(sample.outcome)?
            {
                triggers.retain(|(trigger, _)| formula.has_trigger_held(*trigger, &trace) != Ok(true));
            }
        }
        Ok(triggers.into_iter().map(|(_, text)| text.into()).collect())
    }
}
