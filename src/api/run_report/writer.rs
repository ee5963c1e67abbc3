//! Writes `result.json` and `report.html`.

use std::panic::{self, AssertUnwindSafe};

use super::html::render_report;
use super::summary::RunSummary;
use super::view::RunView;
use crate::error::Result;
use crate::problem::Problem;
use crate::report::Progress;
use crate::report::result::RunResult;
use crate::run_directory::{Manifest, RunDirectory, StoredRun, layout};

/// Writes the report of `run`, whose problem is `problem`.
pub fn write_report(run: &StoredRun, problem: &Problem) -> Result<()> {
    write_html(&RunView::new(run, problem, RunSummary::read(&run.directory))?)
}

/// Writes the report of an open run again. An error becomes a notice.
pub fn refresh_report(directory: &RunDirectory, manifest: &Manifest, problem: &Problem, progress: &Progress) {
    notify_on_failure(progress, &|| write_report(&StoredRun::read_journal(directory, manifest)?, problem));
}

/// Adds the explanations and the coverage to `result`, writes it, and then writes the report. An error in the report
/// becomes a notice.
pub fn write_result_and_report(
    directory: &RunDirectory,
    manifest: &Manifest,
    problem: &Problem,
    result: &mut RunResult,
    progress: &Progress,
) -> Result<()> {
    let run = StoredRun::read_journal(directory, manifest)?;
    let view = RunView::new(&run, problem, Some(RunSummary::from(&*result)))?;
    for (index, requirement) in result.requirements.iter_mut().enumerate() {
        requirement.explanation = view.explain_requirement(index)?;
    }
    result.coverage = view.compute_coverage();
    directory.write_json(layout::RESULT, result)?;
    notify_on_failure(progress, &|| write_html(&view));
    Ok(())
}

fn write_html(view: &RunView) -> Result<()> {
    view.run.directory.write_text(layout::REPORT, &render_report(view)?)
}

/// The caller has a result that may have cost hours, so not even a panic in `write` may lose it.
fn notify_on_failure(progress: &Progress, write: &dyn Fn() -> Result<()>) {
    match panic::catch_unwind(AssertUnwindSafe(write)) {
        Ok(Ok(())) => {}
        Ok(Err(error)) => progress.print_notice(format!("note: the report was not written: {error}")),
        Err(_) => progress.print_notice("note: the report was not written"),
    }
}
