//! Continues a study.

use std::path::Path;

use super::conform::resume_conformance;
use super::mine::resume_mining;
use super::results::FinishedStudy;
use crate::api::control::Control;
use crate::api::options::ResumeOptions;
use crate::error::{Error, Result};
use crate::run_directory::{StoredRun, Study};
use crate::system::Function;

/// Continues the run of [`mine`](crate::api::mine) or [`conform`](crate::api::conform) in `run_directory`.
/// `functions` is empty, or has an entry for each of its systems.
pub fn resume_study(
    run_directory: &Path,
    options: &ResumeOptions,
    functions: &[Option<Function>],
    control: &Control,
) -> Result<FinishedStudy> {
    let run = StoredRun::read(run_directory, options.problem.as_deref())?;
    let message = match (&run.manifest.study, functions) {
        (Some(Study::Mining { unknowns, .. }), [] | [_]) => {
            let control = Control { function: functions.first().cloned().flatten(), ..control.clone() };
            return resume_mining(&run, unknowns, options, &control);
        }
        (Some(Study::Conformance(settings)), [] | [_, _]) => {
            return resume_conformance(&run, settings, options, functions, control);
        }
        (Some(Study::Mining { .. }), _) => "this is a run of `mine`",
        (Some(Study::Conformance(_)), _) => "this is a run of `conform`",
        (None, _) => "this is not a run of `mine` or `conform`",
    };
    Err(Error::file(run_directory, message))
}
