//! `falsum shrink`.

use std::path::PathBuf;

use crate::api::{self, ShrinkOptions};
use crate::cli::interrupts::create_control;
use crate::cli::output::{print, print_json};
use crate::cli::status::Status;
use crate::error::Result;

/// Makes a run's counterexamples simpler: fewer jumps, inputs at rest, rounder values
#[derive(clap::Args)]
pub struct Arguments {
    /// The run directory
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// Shrinks only this requirement's counterexample; may be repeated [default: all]
    #[arg(long, value_name = "NAME")]
    requirement: Vec<String>,
    /// The maximum number of new simulations, for all requirements together
    #[arg(long, value_name = "N", default_value_t = ShrinkOptions::default().budget)]
    budget: usize,
    /// Where the problem file is now, if it has moved
    #[arg(long, value_name = "FILE")]
    problem: Option<PathBuf>,
    /// Continues although a file that the simulator may read has changed
    #[arg(long)]
    trust_files: bool,
    /// Prints the result as one JSON object
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn execute(self) -> Result<Status> {
        let Self { directory, requirement: requirements, budget, problem, trust_files, json } = self;
        let result = api::shrink(
            &directory,
            &ShrinkOptions { requirements, budget, problem, trust_files },
            &create_control(),
        )?;
        if json { print_json(&result) } else { print(result.format_summary(&directory)) }?;
        Ok(if result.interrupted { Status::Interrupted } else { Status::Success })
    }
}
