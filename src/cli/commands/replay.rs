//! `falsum replay`.

use std::path::PathBuf;

use crate::api;
use crate::cli::interrupts::create_control;
use crate::cli::status::Status;
use crate::cli::verdicts::{JunitOption, report_verdicts};
use crate::error::Result;

/// Simulates each counterexample of a run again, on the system as it is now, and evaluates it
#[derive(clap::Args)]
pub struct Arguments {
    /// The run directory
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// Where the problem file is now, if it has moved
    #[arg(long, value_name = "FILE")]
    problem: Option<PathBuf>,
    /// Prints the verdicts as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    junit: JunitOption,
}

impl Arguments {
    pub fn execute(self) -> Result<Status> {
        let Some(verdicts) = api::replay(&self.directory, self.problem, &create_control())? else {
            return Ok(Status::Interrupted);
        };
        report_verdicts(&verdicts, self.json, &self.junit)
    }
}
