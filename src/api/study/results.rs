//! Runs the search of a study, and writes its results.

use std::path::{Path, PathBuf};

use super::conformance_result::compute_conformance;
use super::mining_result::compute_mining_result;
use super::stored::StudyView;
use crate::api::control::Control;
use crate::api::options::ResumeOptions;
use crate::api::session::{OpenMode, Session};
use crate::engine::StopReason;
use crate::error::{Error, Result};
use crate::report::result::FailedSimulation;
use crate::report::study::{StudyResult, StudySummary};
use crate::run_directory::{ConformanceSettings, StoredRun, Study, SystemJournal, layout};

/// The state of a study after its search has stopped.
#[derive(Clone, Debug)]
pub struct FinishedStudy {
    /// The run directory.
    pub folder: PathBuf,
    /// The content of `result.json`.
    pub result: StudyResult,
}

/// Searches until the run stops, and writes the results. It also writes them before it returns a simulator's error.
pub fn run_study(session: Session, control: &Control) -> Result<FinishedStudy> {
    let directory = session.recorder.directory.clone();
    let finish = |stop_reason| {
        let result = write_results(&directory.path, None, stop_reason)?;
        directory.write_json(layout::RESULT, &result)?;
        Ok(FinishedStudy { folder: directory.path.clone(), result })
    };
    match session.run_search(control) {
        Ok(finished) => finish(finished.result.stop_reason),
        Err(error @ Error::Simulator(_)) => finish(Some(StopReason::SimulatorFailing)).and(Err(error)),
        Err(error) => Err(error),
    }
}

/// Computes the result of the study in `run_directory`, and writes its traces and its report. `stop_reason` is needed
/// if the journal does not imply it, as after an interrupt.
pub fn write_results(
    run_directory: &Path,
    problem_file: Option<&Path>,
    stop_reason: Option<StopReason>,
) -> Result<StudyResult> {
    let options = ResumeOptions { problem: problem_file.map(PathBuf::from), ..ResumeOptions::default() };
    let Session { problem, manifest, mut search, mut recorder } =
        Session::open(run_directory, OpenMode::Read, &options, &Control::default())?;
    search.commit_results(&mut recorder)?;
    let run = StoredRun::read_journal(&recorder.directory, &manifest)?;
    let mut summary: StudySummary =
        recorder.create_result(&search, stop_reason.or(search.get_stop_reason())).into();
    if let Some(Study::Conformance(settings)) = &manifest.study {
        redact_failures(&mut summary.failures, &run, settings)?;
    }
    let view =
        StudyView { run: &run, problem: &problem, samples: run.list_verified_samples(&problem)?, summary };
    let rendered = match manifest.study.as_ref().expect("the caller has checked that the run is a study") {
        Study::Mining { unknowns, .. } => compute_mining_result(&view, unknowns)?,
        Study::Conformance(settings) => compute_conformance(&view, settings)?,
    };
    run.directory.write_text(layout::REPORT, &rendered.html)?;
    Ok(rendered.result)
}

/// Removes the command lines of both systems, which the journal of an earlier version quotes, from the `failures`.
fn redact_failures(
    failures: &mut [FailedSimulation],
    run: &StoredRun,
    settings: &ConformanceSettings,
) -> Result<()> {
    if failures.is_empty() {
        return Ok(());
    }
    for (side, source) in settings.systems.iter().enumerate() {
        let simulator = SystemJournal::read_problem(&run.directory, side, source)?.simulator;
        for failure in &mut *failures {
            failure.message = simulator.redact(&failure.message);
        }
    }
    Ok(())
}
