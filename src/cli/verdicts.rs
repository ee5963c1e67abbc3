//! Output of verdicts on traces, and the option that writes JUnit XML.

use std::fs;
use std::path::PathBuf;

use super::output::{print_json, print_verdicts};
use super::status::Status;
use crate::error::{Error, Result};
use crate::report::result::TraceVerdicts;
use crate::report::{junit, terminal};

#[derive(clap::Args)]
pub struct JunitOption {
    /// Also writes the result as JUnit XML, for a CI server
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

impl JunitOption {
    pub fn is_requested(&self) -> bool {
        self.junit.is_some()
    }

    pub fn write(&self, xml: impl FnOnce() -> String) -> Result<()> {
        let Some(path) = &self.junit else { return Ok(()) };
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(path, xml()))
            .map_err(Error::io(path))
    }
}

pub fn report_verdicts(verdicts: &TraceVerdicts, json: bool, junit_option: &JunitOption) -> Result<Status> {
    if json { print_json(verdicts) } else { print_verdicts(&terminal::format_trace_verdicts(verdicts)) }?;
    write_junit_and_get_status(verdicts, junit_option)
}

pub fn write_junit_and_get_status(verdicts: &TraceVerdicts, junit_option: &JunitOption) -> Result<Status> {
    junit_option.write(|| junit::render_trace_verdicts(verdicts))?;
    Ok(verdicts.combine_verdicts().into())
}
