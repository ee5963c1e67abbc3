//! Selects the counterexamples to shrink, divides the budget, and writes the results.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::oracle::SimulationOracle;
use crate::analysis::{self, Complexity};
use crate::api::control::Control;
use crate::api::options::ResumeOptions;
use crate::api::run_report::refresh_report;
use crate::api::session::{OpenMode, Session};
use crate::api::study::reject_study;
use crate::error::{Error, Result, describe_unknown_name};
use crate::history::Candidate;
use crate::report::explanation::{describe_stimulus, format_explanation};
use crate::report::result::Robustness;
use crate::report::shrunk::{ShrinkResult, ShrunkCounterexample};
use crate::run_directory::{FORMAT, RunDirectoryError, ShrinkJournal, StoredRun, StoredSample, layout};
use crate::signal::Trace;
use crate::stl::{Explanation, Fact};

/// The options of [`shrink`].
#[derive(Clone, Debug)]
pub struct ShrinkOptions {
    /// The requirements whose first counterexample is shrunk; all that have one, if it is empty.
    pub requirements: Vec<String>,
    /// The maximum number of new simulations, for all requirements together.
    pub budget: usize,
    /// The new path of the problem file, if it has moved.
    pub problem: Option<PathBuf>,
    /// Continues although a file or variable that the system may read has changed.
    pub trust_files: bool,
}

impl Default for ShrinkOptions {
    fn default() -> Self {
        Self { requirements: Vec::new(), budget: 100, problem: None, trust_files: false }
    }
}

/// The simulations that one requirement has used.
struct BudgetUse {
    simulation_count: usize,
    is_exhausted: bool,
}

/// The simplest counterexample of a requirement so far.
struct SimplestCounterexample {
    candidate: Candidate,
    trace: Trace,
    explanation: Explanation,
    /// Whether it is simpler than the run's original one.
    is_shrunk: bool,
}

/// The run's first counterexample of each violated requirement, by the requirement's index.
struct OriginalCounterexamples<'a> {
    session: &'a Session,
    candidates: IndexMap<usize, &'a Candidate>,
    samples: Vec<StoredSample<'a>>,
}

/// Searches for simpler counterexamples to the run in `run_directory`. A second call continues from the first.
pub fn shrink(run_directory: &Path, options: &ShrinkOptions, control: &Control) -> Result<ShrinkResult> {
    reject_study(run_directory, "shrink")?;
    let open_options = ResumeOptions {
        problem: options.problem.clone(),
        trust_files: options.trust_files,
        ..ResumeOptions::default()
    };
    let mut session = Session::open(run_directory, OpenMode::Record, &open_options, control)?;
    session.search.commit_results(&mut session.recorder)?;
    let directory = &session.recorder.directory;
    let run = StoredRun::read_journal(directory, &session.manifest)?;
    let originals = OriginalCounterexamples::new(&session, &run)?;
    let target_indices = originals.select_targets(&options.requirements)?;

    let mut oracle = SimulationOracle::new(&session, options.budget, control)?;
    let mut budget_uses = IndexMap::new();
    for (position, &index) in target_indices.iter().enumerate() {
        let start = originals.load_simplest(&oracle.journal, index)?;
        let previous_count = oracle.search.simulation_count();
        let budget = (options.budget - previous_count).div_ceil(target_indices.len() - position);
        oracle.set_target(index, &start.candidate, budget);
        let space = &session.problem.space;
        let end_time = start.find_violation_end().unwrap_or(space.horizon());
        analysis::shrink_counterexample(space, &start.candidate.decisions, end_time, &mut oracle);
        let simulation_count = oracle.search.simulation_count() - previous_count;
        budget_uses.insert(index, BudgetUse { simulation_count, is_exhausted: simulation_count >= budget });
    }
    control.progress.finish();

    let result = ShrinkResult {
        format: FORMAT,
        simulations: oracle.search.simulation_count(),
        failed_simulations: oracle.search.failure_count(),
        interrupted: control.interrupt.is_raised(),
        requirements: originals.write_simplest(&oracle.journal, &budget_uses)?,
    };
    refresh_report(directory, &session.manifest, &session.problem, &control.progress);
    oracle.finish()?;
    Ok(result)
}

impl SimplestCounterexample {
    /// The latest time that the explanation cites.
    fn find_violation_end(&self) -> Option<f64> {
        let get_end_time = |fact: &Fact| if fact.covers_window { fact.time_range[1] } else { fact.time };
        self.explanation.facts.iter().map(get_end_time).reduce(f64::max)
    }
}

impl<'a> OriginalCounterexamples<'a> {
    fn new(session: &'a Session, run: &'a StoredRun) -> Result<Self> {
        let states = session.search.requirement_states().iter().enumerate();
        let candidates =
            states.filter_map(|(index, state)| Some((index, &state.counterexamples.first()?.candidate)));
        Ok(Self {
            session,
            candidates: candidates.collect(),
            samples: run.list_verified_samples(&session.problem)?,
        })
    }

    /// The indices of the requirements with the `requested_names`; of all violated ones if there are none.
    fn select_targets(&self, requested_names: &[String]) -> Result<Vec<usize>> {
        let path = &self.session.recorder.directory.path;
        let names = &self.session.manifest.requirements;
        for name in requested_names {
            let index = names.iter().position(|known| known == name);
            let index =
                index.ok_or_else(|| Error::file(path, describe_unknown_name("requirement", name, names)))?;
            if !self.candidates.contains_key(&index) {
                return Err(Error::file(path, format!("the run has no counterexample to `{name}`")));
            }
        }
        if self.candidates.is_empty() {
            return Err(Error::file(path, "the run has no counterexample to shrink"));
        }
        let is_requested =
            |index: &usize| requested_names.is_empty() || requested_names.contains(&names[*index]);
        Ok(self.candidates.keys().copied().filter(is_requested).collect())
    }

    /// The simplest counterexample of the violated requirement at `index`, from `shrink_journal` or the run.
    fn load_simplest(&self, shrink_journal: &ShrinkJournal, index: usize) -> Result<SimplestCounterexample> {
        let path = &self.session.recorder.directory.path;
        let original = self.candidates[&index];
        let shrunk = shrink_journal.find_simplest(&self.session.problem.space, index, &original.decisions);
        let candidate = shrunk.map_or(original, |attempt| &attempt.candidate);
        let trace = match shrunk {
            Some(attempt) => shrink_journal.journal.load_trace(&attempt.outcome)?,
            None => self.load_original_trace(index)?,
        };
        let trace =
            trace.ok_or_else(|| RunDirectoryError::MissingSimulation { id: candidate.id }.with_path(path))?;
        let formula = &self.session.search.task().requirements[index];
        let explanation = formula.explain(&trace).map_err(|error| Error::file(path, error))?;
        Ok(SimplestCounterexample {
            candidate: candidate.clone(),
            trace,
            explanation,
            is_shrunk: shrunk.is_some(),
        })
    }

    fn load_original_trace(&self, index: usize) -> Result<Option<Trace>> {
        let original = self.candidates[&index];
        let sample = self.samples.iter().find(|sample| {
            sample.candidate.decisions == original.decisions
                && sample.candidate.seed == original.seed
                && sample.outcome.violates(index)
        });
        sample.map_or(Ok(None), |sample| self.session.recorder.journal.load_trace(sample.outcome))
    }

    /// Writes every shrunk counterexample, as the simulations for one requirement may have simplified that of another.
    /// Returns the results of the requirements in `budget_uses`.
    fn write_simplest(
        &self,
        shrink_journal: &ShrinkJournal,
        budget_uses: &IndexMap<usize, BudgetUse>,
    ) -> Result<Vec<ShrunkCounterexample>> {
        let task = self.session.search.task();
        let names = &self.session.manifest.requirements;
        let file_stems = layout::create_file_stems(names);
        let mut results = Vec::new();
        for (&index, original) in &self.candidates {
            let simplest = self.load_simplest(shrink_journal, index)?;
            let decisions = &simplest.candidate.decisions;
            let mut path = layout::format_counterexample_path(&file_stems[index], 0);
            if simplest.is_shrunk {
                path = layout::format_shrunk_path(&file_stems[index]);
                let trace = task.space.create_stimulus(decisions).add_input_rows(&simplest.trace);
                self.session.recorder.directory.write_trace(&path, &trace)?;
            }
            results.extend(budget_uses.get(&index).map(|budget_use| ShrunkCounterexample {
                name: names[index].clone(),
                counterexample: path,
                robustness: Robustness(simplest.explanation.evaluation.robustness()),
                simulations: budget_use.simulation_count,
                budget_spent: budget_use.is_exhausted,
                before: Complexity::from_decisions(&task.space, &original.decisions),
                after: Complexity::from_decisions(&task.space, decisions),
                inputs: describe_stimulus(&task.space, decisions),
                explanation: format_explanation(
                    &task.requirements[index],
                    &simplest.trace,
                    &simplest.explanation,
                ),
            }));
        }
        Ok(results)
    }
}
