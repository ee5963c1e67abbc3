//! `falsum check`.

use std::path::PathBuf;

use crate::api;
use crate::cli::interrupts::create_control;
use crate::cli::output::{print_json, print_verdicts};
use crate::cli::status::Status;
use crate::error::Result;
use crate::problem::Problem;

/// Validates a problem, and states each requirement in plain English
#[derive(clap::Args)]
pub struct Arguments {
    /// A problem file, or the name of a built-in benchmark
    problem: PathBuf,
    /// Also tries one simulation, in the middle of the ranges
    #[arg(long)]
    simulate: bool,
    /// Prints the result as one JSON object
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn execute(self) -> Result<Status> {
        let problem = Problem::load(self.problem)?;
        let Some(checked) = api::check(&problem, self.simulate, &create_control())? else {
            return Ok(Status::Interrupted);
        };
        if self.json {
            print_json(&checked)
        } else {
            print_verdicts(&checked.format_summary(&problem.origin))
        }?;
        let has_failed = checked.trial.is_some_and(|trial| trial.failure.is_some());
        Ok(if has_failed { Status::Undecided } else { Status::Success })
    }
}
