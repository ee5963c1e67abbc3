//! `--history`: imports the samples of earlier runs and of CSV logs, without using budget.
//!
//! A sample is *verified*, and can be a counterexample, only if this system gave it for an input that is feasible
//! now. Nothing can show that a command, an FMU, a function or a rig is unchanged, so its samples are verified only
//! with `--trust-files`. Every other sample is training data. If it was a counterexample, or violates a requirement
//! now, its input is simulated first.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::state::Session;
use crate::engine::{SimulationFailure, are_distinct_inputs};
use crate::error::Result;
use crate::history::Candidate;
use crate::problem::{Fingerprint, Task};
use crate::report::text::format_count;
use crate::run_directory::{Event, ShrinkJournal, StoredRun, StoredSample};
use crate::signal::{CsvTable, Trace, TraceError};
use crate::stl::Verdict;

/// Imports each of the `sources` into the new run of `session`, and queues the inputs to simulate first.
pub fn import_history(session: &mut Session, sources: &[PathBuf], trust_files: bool) -> Result<()> {
    let mut importer = Importer {
        task: session.search.task().clone(),
        session,
        trust_files,
        verified_keys: HashSet::new(),
        regression_inputs: Vec::new(),
        violations: Vec::new(),
    };
    for source in sources {
        if source.is_dir() { importer.import_run(source) } else { importer.import_log(source) }?;
    }
    importer.enqueue_inputs()
}

struct Importer<'a> {
    session: &'a mut Session,
    task: Arc<Task>,
    trust_files: bool,
    /// A verified sample that two sources have counts once.
    verified_keys: HashSet<SampleKey>,
    /// The decisions of earlier counterexamples that must be simulated again.
    regression_inputs: Vec<Vec<f64>>,
    violations: Vec<UnverifiedViolation>,
}

#[derive(PartialEq, Eq, Hash)]
struct SampleKey {
    /// A hash of the input, and for a noisy system of the seed.
    input_hash: u64,
    /// The number of timestamps of a truncated trace.
    truncated_length: Option<usize>,
}

struct UnverifiedViolation {
    requirement_index: usize,
    robustness: f64,
    decisions: Vec<f64>,
}

/// How the system of an earlier run relates to the current one.
enum SystemMatch {
    Same,
    /// No change is visible, but the system is external.
    Unverifiable,
    /// It has this change.
    Changed(String),
}

/// What is known of an earlier run as a whole.
struct SourceRun<'a> {
    path: &'a Path,
    run: &'a StoredRun,
    system: SystemMatch,
    /// Whether its inputs, parameters and constraints are the current ones.
    has_same_inputs: bool,
}

impl Importer<'_> {
    fn import_log(&mut self, path: &Path) -> Result<()> {
        let table = CsvTable::read(path)?;
        let task = self.task.clone();
        let required_signals =
            task.iter_signal_names().filter(|name| table.has_column(name) || !task.space.is_implied(name));
        let (time, columns) = table.to_trace(required_signals)?.into_parts();
        let time_from_zero = time.iter().map(|timestamp| timestamp - time[0]).collect();
        let trace = Trace::new(time_from_zero, columns).map_err(|error| table.create_error(error))?;
        let decisions = task.space.fit_decisions(&trace);
        let trace = adapt_trace(&task, trace, &decisions).map_err(|error| table.create_error(error))?;
        self.import_sample(path, Candidate::from_import(decisions, 0), Ok(trace), false)
    }

    fn import_run(&mut self, path: &Path) -> Result<()> {
        let run = StoredRun::read(path, None)?;
        let source = SourceRun {
            path,
            run: &run,
            system: self.compare_system(&run.manifest.fingerprint),
            has_same_inputs: run.manifest.fingerprint.has_inputs_of(&self.session.manifest.fingerprint),
        };
        let previous_count = self.session.recorder.imported_count;
        let mut counterexamples = vec![Vec::new(); run.manifest.requirements.len()];
        let mut errors = Vec::new();
        for sample in run.list_samples() {
            let was_counterexample = collect_counterexample(&run, &sample, &mut counterexamples);
            errors.extend(self.import_stored_sample(&source, &sample, was_counterexample)?);
        }
        if !matches!(source.system, SystemMatch::Same) && source.has_same_inputs {
            self.add_shrunk_inputs(&run, &counterexamples)?;
        }
        let imported_count = self.session.recorder.imported_count - previous_count;
        self.session.recorder.progress.print_notice(describe_import(&source, imported_count, &errors));
        Ok(())
    }

    fn compare_system(&self, recorded: &Fingerprint) -> SystemMatch {
        let current = &self.session.manifest.fingerprint;
        if let Some(change) = recorded.describe_changed_setting(current) {
            SystemMatch::Changed(change)
        } else if self.trust_files {
            SystemMatch::Same
        } else if let Some(name) = recorded.list_changed_files(current).next() {
            SystemMatch::Changed(format!("the file `{name}` has changed"))
        } else if self.session.problem.simulator.is_built_in() {
            SystemMatch::Same
        } else {
            SystemMatch::Unverifiable
        }
    }

    /// Returns the reason if the trace of `sample` is unusable.
    fn import_stored_sample(
        &mut self,
        source: &SourceRun,
        sample: &StoredSample,
        was_counterexample: bool,
    ) -> Result<Option<TraceError>> {
        let task = self.task.clone();
        let seed = sample.candidate.seed;
        let mut decisions = sample.candidate.decisions.clone();
        decisions.resize(task.space.dimension(), 0.5);
        task.space.project_to_feasible(&mut decisions);
        let trace = match source.run.journal.load_result(sample.outcome)? {
            Ok(trace) => trace,
            Err(failure) => {
                // A failure shows a region to avoid. It is never verified, as its cause may be gone.
                if sample.is_verified()
                    && source.has_same_inputs
                    && !matches!(source.system, SystemMatch::Changed(_))
                {
                    self.import_sample(
                        source.path,
                        Candidate::from_import(decisions, seed),
                        Err(failure),
                        false,
                    )?;
                }
                return Ok(None);
            }
        };
        let is_unchanged = source.has_same_inputs && decisions == sample.candidate.decisions;
        if !is_unchanged && !task.space.matches_inputs(&decisions, &trace) {
            decisions = task.space.fit_decisions(&trace);
        }
        // If the inputs are declared differently, only the trace shows what the simulator was given.
        let shows_all_inputs =
            trace.columns().len() == task.iter_signal_names().count() && trace.time() == task.space.time;
        let is_verified = sample.is_verified()
            && matches!(source.system, SystemMatch::Same)
            && (source.has_same_inputs || shows_all_inputs)
            && task.space.matches_inputs(&decisions, &trace);
        if was_counterexample && !is_verified {
            self.regression_inputs.push(decisions.clone());
        }
        match adapt_trace(&task, trace, &decisions) {
            Ok(trace) => self.import_sample(
                source.path,
                Candidate::from_import(decisions, seed),
                Ok(trace),
                is_verified,
            )?,
            Err(error) => return Ok(Some(error)),
        }
        Ok(None)
    }

    /// A shrunk counterexample is another input, and may still violate after a fix that the original does not.
    fn add_shrunk_inputs(&mut self, run: &StoredRun, counterexamples: &[Vec<Vec<f64>>]) -> Result<()> {
        let space = &self.task.space;
        let Some(journal) = ShrinkJournal::read(&run.directory, space, counterexamples.len())? else {
            return Ok(());
        };
        for (index, inputs) in counterexamples.iter().enumerate() {
            let shrunk = inputs.first().and_then(|original| journal.find_simplest(space, index, original));
            self.regression_inputs.extend(shrunk.map(|attempt| attempt.candidate.decisions.clone()));
        }
        Ok(())
    }

    fn import_sample(
        &mut self,
        source: &Path,
        candidate: Candidate,
        result: Result<Trace, SimulationFailure>,
        is_verified: bool,
    ) -> Result<()> {
        if is_verified && !self.verified_keys.insert(self.create_key(&candidate, result.as_ref().ok())) {
            return Ok(());
        }
        let Session { search, recorder, .. } = &mut *self.session;
        let simulation = search.import_sample(candidate, result, is_verified);
        let decisions = &simulation.candidate.decisions;
        let outcome = recorder.journal.append_trace(&simulation)?;
        for (requirement_index, evaluation) in outcome.evaluations.iter().enumerate() {
            if let Some(evaluation) =
                evaluation.filter(|evaluation| !is_verified && evaluation.verdict == Verdict::Violated)
            {
                let robustness = evaluation.robustness;
                self.violations.push(UnverifiedViolation {
                    requirement_index,
                    robustness,
                    decisions: decisions.clone(),
                });
            }
        }
        recorder.journal.append_event(&Event::Imported {
            source: source.display().to_string(),
            is_verified,
            decisions: decisions.clone(),
            seed: simulation.candidate.seed,
            outcome,
        })?;
        recorder.add_import(search, &simulation, is_verified)
    }

    fn create_key(&self, candidate: &Candidate, trace: Option<&Trace>) -> SampleKey {
        let seed = if self.session.problem.is_noisy { candidate.seed } else { 0 };
        SampleKey {
            input_hash: self.task.space.hash_stimulus(&candidate.decisions) ^ seed,
            truncated_length: trace.filter(|trace| trace.is_truncated()).map(|trace| trace.time().len()),
        }
    }

    /// Queues the earlier counterexamples, then the worst unverified violation of each unfalsified requirement.
    fn enqueue_inputs(mut self) -> Result<()> {
        let Session { search, recorder, .. } = self.session;
        let mut covered_requirements = HashSet::new();
        self.violations.sort_by(|lhs, rhs| lhs.robustness.total_cmp(&rhs.robustness));
        self.violations.retain(|violation| {
            covered_requirements.insert(violation.requirement_index)
                && !search.requirement_states()[violation.requirement_index].is_violated()
        });
        let violating_inputs = self.violations.into_iter().map(|violation| violation.decisions);
        for decisions in self.regression_inputs.into_iter().chain(violating_inputs) {
            recorder.journal.append_event(&Event::Queued { decisions: decisions.clone() })?;
            search.enqueue_decisions(decisions);
        }
        Ok(())
    }
}

/// Adds the decisions of `sample` to the `counterexamples` of each requirement for which `run` kept it as one, and
/// returns whether there is any.
fn collect_counterexample(
    run: &StoredRun,
    sample: &StoredSample,
    counterexamples: &mut [Vec<Vec<f64>>],
) -> bool {
    let decisions = &sample.candidate.decisions;
    let mut is_counterexample = false;
    for (index, inputs) in counterexamples.iter_mut().enumerate() {
        if sample.is_verified()
            && sample.outcome.violates(index)
            && inputs.len() < run.manifest.settings.counterexamples
            && inputs.iter().all(|other| are_distinct_inputs(other, decisions))
        {
            inputs.push(decisions.clone());
            is_counterexample = true;
        }
    }
    is_counterexample
}

/// `trace` up to the horizon, with the signals of `task`. The inputs that it lacks are computed from `decisions`.
fn adapt_trace(task: &Task, trace: Trace, decisions: &[f64]) -> Result<Trace, TraceError> {
    let stimulus = task.space.create_stimulus(decisions);
    let is_needed = |name: &&String| task.outputs.contains(name) || trace.signal(name).is_some();
    let signal_names: Vec<String> = task.iter_signal_names().filter(is_needed).cloned().collect();
    let trace = stimulus.fit_to_horizon(trace.select_signals(&signal_names)?, task.early_termination);
    stimulus.join_outputs(trace)
}

/// `errors` has one entry for each skipped sample.
fn describe_import(source: &SourceRun, imported_count: usize, errors: &[TraceError]) -> String {
    let mut text = format!("{}: imported {}", source.path.display(), format_count(imported_count, "sample"));
    if let Some(error) = errors.first() {
        text += &format!(" and skipped {}, as {error}", errors.len());
    }
    let reason = match &source.system {
        SystemMatch::Same => return text,
        SystemMatch::Unverifiable => "without --trust-files the system may have changed",
        SystemMatch::Changed(change) => change,
    };
    format!("{text}; {reason}, so they are training data only, and its counterexamples are simulated first")
}
