//! `falsum init`.

use std::path::PathBuf;

use crate::api;
use crate::cli::output::print;
use crate::cli::status::Status;
use crate::error::Result;
use crate::report::shell::{format_command, format_operand};

/// Writes a problem file and a small simulator to start from
#[derive(clap::Args)]
pub struct Arguments {
    /// Where to write them [default: the current directory]
    #[arg(value_name = "DIR")]
    directory: Option<PathBuf>,
    /// Writes a problem for this FMU instead
    #[arg(long, value_name = "FILE")]
    fmu: Option<PathBuf>,
}

impl Arguments {
    pub fn execute(self) -> Result<Status> {
        let files = api::init(&self.directory.unwrap_or_default(), self.fmu.as_deref())?;
        files.iter().try_for_each(|file| print(format_args!("wrote {}\n", file.display())))?;
        let problem = format_operand(&files[0]);
        let check = format_command(&["check", &problem, "--simulate"]);
        let run = format_command(&["run", &problem]);
        print(format_args!("next:\n  {check}\n  {run}\n"))?;
        Ok(Status::Success)
    }
}
