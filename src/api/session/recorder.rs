//! The observer that writes a run's journal, counterexamples and failed inputs, and builds its result.

use indexmap::IndexSet;

use crate::engine::{Observer, Search, StopReason};
use crate::error::{Error, Result};
use crate::history::{Candidate, Simulation};
use crate::problem::Task;
use crate::report::Progress;
use crate::report::expectation::Expectation;
use crate::report::result::{FailedSimulation, RequirementResult, Robustness, RunResult};
use crate::report::text::format_number;
use crate::report::verdict::{SearchVerdict, VerdictCounts};
use crate::run_directory::{Event, FORMAT, Journal, Manifest, RunDirectory, SystemTracker, layout};
use crate::signal::{Space, Trace};

/// Later failures get no notice.
const MAX_ANNOUNCED_FAILURES: usize = 3;

const MAX_REQUIREMENTS_IN_PROGRESS_LINE: usize = 20;

pub struct Recorder {
    pub directory: RunDirectory,
    pub journal: Journal,
    pub tracker: SystemTracker,
    pub progress: Progress,
    /// If it is set, nothing is written to the directory.
    pub is_read_only: bool,
    /// The number of samples from `--history`.
    pub imported_count: usize,
    /// The simulations up to this count get no notice, as an earlier process gave it.
    pub announced_count: usize,
    requirements: Vec<RequirementRecord>,
    failures: Vec<FailedSimulation>,
    stopped_early_count: usize,
}

/// What the result says of a requirement, apart from what the search holds.
struct RequirementRecord {
    name: String,
    file_stem: String,
    counterexample_paths: Vec<String>,
    /// The indices of the premises that have not held on any trace.
    unheld_triggers: Vec<usize>,
    verdict_counts: VerdictCounts,
}

impl Recorder {
    pub fn new(
        directory: RunDirectory,
        journal: Journal,
        tracker: SystemTracker,
        progress: Progress,
        manifest: &Manifest,
        task: &Task,
    ) -> Self {
        let file_stems = layout::create_file_stems(&manifest.requirements);
        let requirements = file_stems.into_iter().enumerate().map(|(index, file_stem)| RequirementRecord {
            name: manifest.requirements[index].clone(),
            file_stem,
            counterexample_paths: Vec::new(),
            unheld_triggers: (0..task.requirements[index].triggers().count()).collect(),
            verdict_counts: VerdictCounts::default(),
        });
        Self {
            directory,
            journal,
            tracker,
            progress,
            is_read_only: false,
            imported_count: 0,
            announced_count: 0,
            requirements: requirements.collect(),
            failures: Vec::new(),
            stopped_early_count: 0,
        }
    }

    /// `held_triggers` has the indices of a requirement and of a premise that the journal records as held.
    pub fn remove_held_triggers(&mut self, held_triggers: &IndexSet<(usize, usize)>) {
        for (index, record) in self.requirements.iter_mut().enumerate() {
            record.unheld_triggers.retain(|&trigger| !held_triggers.contains(&(index, trigger)));
        }
    }

    /// Counts a sample that `search` has just imported.
    pub fn add_import(&mut self, search: &Search, simulation: &Simulation, is_verified: bool) -> Result<()> {
        self.imported_count += 1;
        if is_verified { self.add_verified_sample(search, simulation) } else { Ok(()) }
    }

    fn add_verified_sample(&mut self, search: &Search, simulation: &Simulation) -> Result<()> {
        for index in 0..self.requirements.len() {
            let verdict = simulation.evaluations[index].map(|evaluation| evaluation.verdict);
            self.requirements[index].verdict_counts.add_simulation(
                verdict,
                simulation.is_truncated(),
                simulation.candidate.is_imported(),
            );
            if let Some(trace) = &simulation.trace {
                self.update_triggers(search, index, trace)?;
                self.save_new_counterexample(search, index, &simulation.candidate, trace)?;
            }
        }
        Ok(())
    }

    fn update_triggers(&mut self, search: &Search, index: usize, trace: &Trace) -> Result<()> {
        if search.requirement_states()[index].is_violated() {
            return Ok(());
        }
        let formula = &search.task().requirements[index];
        let unheld_triggers = &mut self.requirements[index].unheld_triggers;
        for trigger in
            unheld_triggers.extract_if(.., |trigger| formula.has_trigger_held(*trigger, trace) == Ok(true))
        {
            if !self.is_read_only {
                self.journal.append_event(&Event::TriggerHeld { requirement: index, trigger })?;
            }
        }
        Ok(())
    }

    /// Writes `trace` if `search` has just taken it as a counterexample of the requirement at `index`.
    fn save_new_counterexample(
        &mut self,
        search: &Search,
        index: usize,
        candidate: &Candidate,
        trace: &Trace,
    ) -> Result<()> {
        let record = &mut self.requirements[index];
        let saved_count = record.counterexample_paths.len();
        let Some(counterexample) = search.requirement_states()[index].counterexamples.get(saved_count) else {
            return Ok(());
        };
        let path = layout::format_counterexample_path(&record.file_stem, saved_count);
        // A restored search may commit a batch in another order, so an existing file is replaced.
        if !self.is_read_only {
            let stimulus = search.task().space.create_stimulus(&candidate.decisions);
            self.directory.write_trace(&path, &stimulus.add_input_rows(trace))?;
        }
        record.counterexample_paths.push(path);
        if search.simulation_count() > self.announced_count && search.get_stop_reason().is_none() {
            let robustness = format_number(counterexample.robustness);
            self.progress.print_notice(format!(
                "simulation {} violates {} ({robustness})",
                search.simulation_count(),
                record.name
            ));
        }
        Ok(())
    }

    fn add_failure(&mut self, search: &Search, candidate: &Candidate, message: &str) -> Result<()> {
        let id = candidate.id;
        let input = layout::format_failure_path(id);
        if !self.is_read_only && !self.directory.path.join(&input).exists() {
            self.directory.write_trace(&input, &create_input_trace(&search.task().space, candidate)?)?;
        }
        let is_new_message = self.failures.last().is_none_or(|last| last.message != message);
        if search.simulation_count() > self.announced_count
            && is_new_message
            && self.failures.len() < MAX_ANNOUNCED_FAILURES
        {
            self.progress.print_notice(format!("simulation {id} failed: {message}"));
        }
        self.failures.push(FailedSimulation { simulation: id, message: message.into(), input });
        Ok(())
    }

    pub fn show_progress(&self, search: &Search) {
        self.progress.update(search.simulation_count(), search.settings().budget, || {
            self.format_lowest_robustness(search)
        });
    }

    fn format_lowest_robustness(&self, search: &Search) -> String {
        let unfalsified = search
            .requirement_states()
            .iter()
            .zip(&self.requirements)
            .filter(|(state, _)| !state.is_violated());
        let entries: Vec<String> = unfalsified
            .filter_map(|(state, record)| {
                Some(format!("{} {}", record.name, format_number(state.best.as_ref()?.robustness)))
            })
            .take(MAX_REQUIREMENTS_IN_PROGRESS_LINE)
            .collect();
        if entries.is_empty() { String::new() } else { format!("lowest robustness: {}", entries.join(", ")) }
    }

    /// In a run with repeats, writes the input with the lowest mean robustness of each requirement.
    pub fn write_incumbents(&self, search: &Search) -> Result<()> {
        for (index, record) in self.requirements.iter().enumerate() {
            if let Some(incumbent) = search.get_repeat_incumbent(index) {
                let input = create_input_trace(&search.task().space, &incumbent.candidate)?;
                self.directory.write_trace(&layout::format_incumbent_path(&record.file_stem), &input)?;
            }
        }
        Ok(())
    }

    /// The result so far, without explanations, coverage and the strategy's files.
    pub fn create_result(&self, search: &Search, stop_reason: Option<StopReason>) -> RunResult {
        let requirements: Vec<RequirementResult> = (0..self.requirements.len())
            .map(|index| self.create_requirement_result(search, index, stop_reason))
            .collect();
        RunResult {
            format: FORMAT,
            verdict: SearchVerdict::combine(requirements.iter().map(|requirement| requirement.verdict)),
            strategy: search.settings().strategy.clone(),
            seed: search.settings().seed,
            simulations: search.simulation_count(),
            failed_simulations: search.failure_count(),
            stopped_early: self.stopped_early_count,
            early_terminations: search.early_termination_count(),
            imported: self.imported_count,
            stop_reason,
            requirements,
            failures: self.failures.clone(),
            coverage: Vec::new(),
            files: Vec::new(),
        }
    }

    fn create_requirement_result(
        &self,
        search: &Search,
        index: usize,
        stop_reason: Option<StopReason>,
    ) -> RequirementResult {
        let record = &self.requirements[index];
        let state = &search.requirement_states()[index];
        let counterexample = state.counterexamples.first();
        let is_unfalsified = counterexample.is_none() && state.best.is_some();
        let triggers = search.task().requirements[index].triggers().enumerate();
        let unheld_triggers =
            triggers.filter(|(trigger, _)| is_unfalsified && record.unheld_triggers.contains(trigger));
        let (verdict, remark) = record.verdict_counts.decide_verdict(stop_reason);
        RequirementResult {
            name: record.name.clone(),
            verdict,
            remark,
            robustness: counterexample.or(state.best.as_ref()).map(|finding| Robustness(finding.robustness)),
            simulations: counterexample.map_or(search.simulation_count(), |finding| finding.simulation_count),
            counterexample: record.counterexample_paths.first().cloned(),
            counterexamples: record.counterexample_paths.clone(),
            triggers_never_held: unheld_triggers.map(|(_, text)| text.into()).collect(),
            inconclusive_traces: record.verdict_counts.inconclusive_count(),
            undecided_simulations: record.verdict_counts.undecided_count(),
            explanation: Vec::new(),
            expectation: search.get_repeat_incumbent(index).map(|incumbent| {
                Expectation::new(layout::format_incumbent_path(&record.file_stem), &incumbent.confirmations)
            }),
            volume: None,
        }
    }
}

/// The inputs and parameters of `candidate`, as a trace.
pub fn create_input_trace(space: &Space, candidate: &Candidate) -> Result<Trace> {
    space
        .create_stimulus(&candidate.decisions)
        .into_trace()
        .map_err(|error| Error::Argument(error.to_string()))
}

impl Observer for Recorder {
    fn on_proposed(&mut self, candidate: &Candidate) -> Result<()> {
        self.journal.append_event(&Event::Proposed(candidate.clone()))
    }

    fn on_finished(&mut self, simulation: &Simulation) -> Result<()> {
        // The simulator's logs must be known before the journal has a trace, as a kill may come in between.
        let tracked = self.tracker.record_simulation();
        self.journal.append_simulation(simulation).and(tracked)
    }

    fn on_committed(&mut self, search: &Search, simulation: &Simulation) -> Result<()> {
        if let Some(message) = &simulation.failure {
            self.add_failure(search, &simulation.candidate, message)?;
        }
        self.stopped_early_count += usize::from(simulation.is_stopped_early());
        self.add_verified_sample(search, simulation)?;
        self.show_progress(search);
        Ok(())
    }
}
