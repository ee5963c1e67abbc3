//! `falsum reach`.

use std::path::PathBuf;

use crate::api::{self, ReachOptions};
use crate::cli::interrupts::create_control;
use crate::cli::output::{print_json, print_verdicts};
use crate::cli::status::Status;
use crate::error::Result;
use crate::problem::Problem;

/// Decides whether a linear hybrid or max-plus model violates a requirement within a number of jumps
#[derive(clap::Args)]
pub struct Arguments {
    /// A problem file whose system is a `model`
    problem: PathBuf,
    /// The maximum number of jumps in a run; a tick of difference equations counts as one
    #[arg(long, value_name = "K")]
    depth: usize,
    /// Checks only this requirement; may be repeated [default: all]
    #[arg(long, value_name = "NAME")]
    requirement: Vec<String>,
    /// A requirement is undecided after this many paths and linear programs
    #[arg(long, value_name = "N", default_value_t = ReachOptions::default().limit)]
    limit: usize,
    /// The run directory for the witnesses, if there are any [default: a new one under falsum-runs]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Prints the result as one JSON object
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn execute(self) -> Result<Status> {
        let Self { problem, depth, requirement: requirements, limit, out, json } = self;
        let options = ReachOptions { requirements, depth, limit, out };
        let Some(result) = api::reach(&Problem::load(problem)?, &options, &create_control())? else {
            return Ok(Status::Interrupted);
        };
        if json { print_json(&result) } else { print_verdicts(&result.format_summary()) }?;
        Ok(result.combine_verdicts().into())
    }
}
