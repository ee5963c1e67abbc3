//! Simulates the counterexamples of a run again.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::control::Control;
use super::monitor::evaluate_trace;
use super::options::ResumeOptions;
use super::session::{OpenMode, Session};
use super::study::reject_study;
use crate::engine;
use crate::error::{Error, Result};
use crate::history::Candidate;
use crate::problem::Task;
use crate::report::result::{Robustness, TraceVerdict, TraceVerdicts};
use crate::report::text::format_number;
use crate::run_directory::{FORMAT, ShrinkJournal, layout};
use crate::signal::Trace;
use crate::stl::Verdict;
use crate::system::{Fault, System};

/// A counterexample as the run recorded it.
struct Counterexample {
    requirement_index: usize,
    candidate: Candidate,
    robustness: f64,
    /// The path of its CSV file from the run directory.
    path: String,
}

/// Simulates each counterexample of the run in `run_directory`, shrunk ones included, on the system as it is now,
/// and evaluates its requirement. The result is `None` after an interrupt. `problem_file` is the new path of the
/// run's problem, if it has moved.
pub fn replay(
    run_directory: &Path,
    problem_file: Option<PathBuf>,
    control: &Control,
) -> Result<Option<TraceVerdicts>> {
    reject_study(run_directory, "replay")?;
    let options = ResumeOptions { problem: problem_file, ..ResumeOptions::default() };
    let mut session = Session::open(run_directory, OpenMode::Read, &options, control)?;
    session.manifest.check_location()?;
    session.search.commit_results(&mut session.recorder)?;
    let task = session.search.task();

    // An input may be a counterexample of several requirements, and is simulated once.
    let mut groups = IndexMap::<_, Vec<Counterexample>>::new();
    for counterexample in list_counterexamples(&session)? {
        let key =
            (task.space.hash_stimulus(&counterexample.candidate.decisions), counterexample.candidate.seed);
        groups.entry(key).or_default().push(counterexample);
    }
    let mut system = session.problem.simulator.create_system(&control.create_context());
    let mut verdicts = vec![Vec::new(); task.requirements.len()];
    for (group_index, group) in groups.values().enumerate() {
        control.progress.update(group_index, groups.len(), String::new);
        let outcome = match simulate_group(system.as_mut(), task, group) {
            Err(Fault::CannotStart(message)) => return Err(Error::Simulator(message)),
            Err(Fault::Interrupted) => return Ok(None),
            outcome => outcome,
        };
        for counterexample in group {
            let name = &session.manifest.requirements[counterexample.requirement_index];
            verdicts[counterexample.requirement_index].push(evaluate_replay(
                name,
                task,
                counterexample,
                &outcome,
            ));
        }
    }
    control.progress.finish();
    Ok(Some(TraceVerdicts { format: FORMAT, requirements: verdicts.concat() }))
}

fn list_counterexamples(session: &Session) -> Result<Vec<Counterexample>> {
    let space = &session.problem.space;
    let file_stems = layout::create_file_stems(&session.manifest.requirements);
    let shrink_journal = ShrinkJournal::read(&session.recorder.directory, space, file_stems.len())?;
    let mut counterexamples = Vec::new();
    for (requirement_index, state) in session.search.requirement_states().iter().enumerate() {
        let file_stem = &file_stems[requirement_index];
        counterexamples.extend(state.counterexamples.iter().enumerate().map(|(index, finding)| {
            Counterexample {
                requirement_index,
                candidate: finding.candidate.clone(),
                robustness: finding.robustness,
                path: layout::format_counterexample_path(file_stem, index),
            }
        }));
        if let Some(journal) = &shrink_journal
            && let Some(original) = state.counterexamples.first()
            && let Some(shrunk) =
                journal.find_simplest(space, requirement_index, &original.candidate.decisions)
            && let Some(evaluation) = shrunk.outcome.evaluations[requirement_index]
        {
            counterexamples.push(Counterexample {
                requirement_index,
                candidate: shrunk.candidate.clone(),
                robustness: evaluation.robustness,
                path: layout::format_shrunk_path(file_stem),
            });
        }
    }
    Ok(counterexamples)
}

/// Simulates the input that all of `group` share. It stops early once the trace reproduces each recorded robustness.
fn simulate_group(system: &mut dyn System, task: &Task, group: &[Counterexample]) -> Result<Trace, Fault> {
    let reproduces_record = |trace: &Trace| {
        group.iter().all(|counterexample| {
            task.requirements[counterexample.requirement_index].judge(trace).is_ok_and(|evaluation| {
                evaluation.verdict == Verdict::Violated && evaluation.upper == counterexample.robustness
            })
        })
    };
    let candidate = &group[0].candidate;
    let stimulus = task.space.create_stimulus(&candidate.decisions);
    engine::simulate_until(
        system,
        stimulus,
        &task.outputs,
        task.early_termination,
        candidate.seed,
        &reproduces_record,
    )
}

/// `outcome` is the new trace for `counterexample`, or the simulator's error.
fn evaluate_replay(
    name: &str,
    task: &Task,
    counterexample: &Counterexample,
    outcome: &Result<Trace, Fault>,
) -> TraceVerdict {
    let formula = &task.requirements[counterexample.requirement_index];
    let mut result = match outcome {
        Ok(trace) => evaluate_trace(name, formula, trace)
            .unwrap_or_else(|error| describe_failure(name, &error.to_string())),
        Err(error) => describe_failure(name, &error.to_string()),
    };
    if result.robustness != Some(Robustness(counterexample.robustness)) {
        result
            .remark
            .get_or_insert_with(|| format!("the run recorded {}", format_number(counterexample.robustness)));
    }
    TraceVerdict { counterexample: Some(counterexample.path.clone()), ..result }
}

fn describe_failure(name: &str, message: &str) -> TraceVerdict {
    TraceVerdict {
        name: name.into(),
        verdict: Verdict::Inconclusive,
        robustness: None,
        time_robustness: None,
        counterexample: None,
        remark: Some(format!("the simulation failed: {message}")),
        triggers_never_held: Vec::new(),
        explanation: Vec::new(),
    }
}
