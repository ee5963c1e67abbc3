//! Collects the content of a run's `report.html`, and has [`RunReportBuilder`] render it.

use super::commands::{get_problem_argument, list_run_commands, list_trace_command};
use super::view::RunView;
use crate::analysis::Observation;
use crate::engine::StopReason;
use crate::error::Result;
use crate::history::Candidate;
use crate::report::result::FailedSimulation;
use crate::report::run::{RequirementOverview, RunOverview, RunReportBuilder, TraceView};
use crate::report::terminal::describe_stop_reason;
use crate::report::text::format_count;
use crate::run_directory::{
    Journal, SampleOrigin, ShrinkJournal, StoredEvaluation, StoredOutcome, StoredSample, layout,
};
use crate::stl::Verdict;

pub fn render_report(view: &RunView) -> Result<String> {
    let builder = SectionBuilder {
        view,
        shrink_journal: ShrinkJournal::read(
            &view.run.directory,
            &view.problem.space,
            view.requirement_count(),
        )?,
        file_stems: layout::create_file_stems(&view.run.manifest.requirements),
    };
    let mut report = RunReportBuilder::new(create_overview(view));
    let mut indices: Vec<usize> = (0..view.requirement_count()).collect();
    indices.sort_by_cached_key(|&index| view.find_counterexample(index).is_none());
    for index in indices {
        report.add_requirement(builder.create_section(index)?);
    }
    Ok(report.render_html())
}

fn create_overview<'a>(view: &RunView<'a>) -> RunOverview<'a> {
    let failures = list_failures(view);
    RunOverview {
        title: get_problem_argument(view),
        problem: view.problem,
        facts: list_facts(view, failures.len()),
        simulation_count: view.list_simulated().count(),
        failures,
        coverage: view.compute_coverage(),
        trace_count: view.list_traced_inputs().len(),
        requirement_count: view.requirement_count(),
        commands: list_run_commands(view),
    }
}

fn list_failures(view: &RunView) -> Vec<FailedSimulation> {
    let failures = view.samples.iter().filter_map(|sample| {
        let SampleOrigin::Simulated { id, .. } = sample.origin else { return None };
        let message = view.problem.simulator.redact(sample.outcome.failure.as_ref()?);
        Some(FailedSimulation { simulation: id, message, input: layout::format_failure_path(id) })
    });
    failures.collect()
}

/// How the run was configured and how it ended, in a few words each.
fn list_facts(view: &RunView, failure_count: usize) -> Vec<String> {
    let settings = &view.run.manifest.settings;
    let simulations = format_count(view.list_simulated().count(), "simulation");
    let mut facts = vec![format!("{simulations} of a budget of {}", settings.budget)];
    let stopped_count = view.list_simulated().filter(|sample| sample.outcome.is_stopped_early()).count();
    let terminated_count =
        view.list_simulated().filter(|sample| sample.outcome.is_terminated_early()).count();
    for (count, label) in
        [(failure_count, "failed"), (stopped_count, "stopped early"), (terminated_count, "terminated early")]
    {
        facts.extend((count > 0).then(|| format!("{count} {label}")));
    }
    match view.stop_reason() {
        None => facts.push("the run has not ended".into()),
        // The title says that.
        Some(StopReason::AllViolated) => {}
        reason => facts.push(describe_stop_reason(reason).into()),
    }
    facts.push(format!("strategy {}, seed {}", settings.strategy, settings.seed));
    facts.push(format!("falsum {}", view.run.manifest.version));
    facts
}

/// Creates the section of each requirement. `index` is that of a requirement in the run's manifest.
struct SectionBuilder<'a> {
    view: &'a RunView<'a>,
    shrink_journal: Option<ShrinkJournal>,
    file_stems: Vec<String>,
}

impl SectionBuilder<'_> {
    fn create_section(&self, index: usize) -> Result<RequirementOverview<'_>> {
        let view = self.view;
        let counterexample = view.find_counterexample(index);
        let representative = view.find_representative(index);
        let mut original = None;
        if let Some(sample) = representative {
            let path = counterexample.map(|_| layout::format_counterexample_path(&self.file_stems[index], 0));
            original =
                self.load_trace_view(index, &view.run.journal, &sample.candidate, sample.outcome, path)?;
        }
        let shrunk = counterexample.map_or(Ok(None), |sample| self.load_shrunk_view(index, sample))?;
        let is_unfalsified = counterexample.is_none() && representative.is_some();
        let first_seeds = view.list_evaluated(index).filter(|(sample, _)| sample.candidate.repeat.is_none());
        let counts = view.count_verdicts(index);
        let (verdict, remark) = counts.decide_verdict(view.stop_reason());
        let summary = view.get_summary(index);
        Ok(RequirementOverview {
            name: &view.run.manifest.requirements[index],
            verdict,
            remark,
            observations: view
                .list_evaluated(index)
                .map(|(sample, evaluation)| {
                    (sample.simulation_count(), create_observation(sample, evaluation))
                })
                .collect(),
            independent_observations: first_seeds
                .map(|(sample, evaluation)| create_observation(sample, evaluation))
                .collect(),
            simulation_number: representative.map_or(0, StoredSample::simulation_count),
            triggers_never_held: if is_unfalsified { view.list_unheld_triggers(index)? } else { Vec::new() },
            inconclusive_trace_count: counts.inconclusive_count(),
            commands: shrunk
                .as_ref()
                .or(original.as_ref())
                .map_or_else(Vec::new, |shown| list_trace_command(view, shown)),
            main_trace: original,
            volume: summary.and_then(|summary| summary.volume.as_ref()),
            expectation: summary.and_then(|summary| summary.expectation.as_ref()),
            shrunk_trace: shrunk,
        })
    }

    fn load_shrunk_view(&self, index: usize, counterexample: &StoredSample) -> Result<Option<TraceView<'_>>> {
        let Some(shrink_journal) = &self.shrink_journal else { return Ok(None) };
        let original = &counterexample.candidate.decisions;
        let Some(attempt) = shrink_journal.find_simplest(&self.view.problem.space, index, original) else {
            return Ok(None);
        };
        let path = layout::format_shrunk_path(&self.file_stems[index]);
        self.load_trace_view(index, &shrink_journal.journal, &attempt.candidate, &attempt.outcome, Some(path))
    }

    /// `csv_path` is the file in the run directory that holds the trace, if there is one.
    fn load_trace_view<'a>(
        &'a self,
        index: usize,
        journal: &Journal,
        candidate: &'a Candidate,
        outcome: &StoredOutcome,
        csv_path: Option<String>,
    ) -> Result<Option<TraceView<'a>>> {
        let trace = self.view.load_trace(journal, outcome)?;
        Ok(trace.and_then(|trace| {
            TraceView::new(self.view.problem, self.view.get_formula(index), candidate, trace, csv_path)
        }))
    }
}

fn create_observation<'a>(sample: &'a StoredSample, evaluation: StoredEvaluation) -> Observation<'a> {
    Observation {
        decisions: &sample.candidate.decisions,
        robustness: evaluation.robustness,
        is_violated: evaluation.verdict == Verdict::Violated,
    }
}
