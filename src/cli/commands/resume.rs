//! `falsum resume`.

use std::path::PathBuf;

use crate::api::{self, ResumeOptions};
use crate::cli::interrupts::create_control;
use crate::cli::search::OutputOptions;
use crate::cli::status::Status;
use crate::cli::study;
use crate::cli::value_parsers::parse_duration;
use crate::error::{Error, Result};

/// Continues a run that was stopped, or gives it a larger budget
#[derive(clap::Args)]
pub struct Arguments {
    /// The run directory
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// The new total of simulations
    #[arg(long, value_name = "N")]
    budget: Option<usize>,
    /// How many simulators run at once [default: as before]
    #[arg(long, value_name = "N")]
    jobs: Option<usize>,
    /// Starts no simulation after this time from now [default: as before]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    time_limit: Option<f64>,
    /// Where the problem file is now, if it has moved
    #[arg(long, value_name = "FILE")]
    problem: Option<PathBuf>,
    /// Continues although a file that the simulator may read has changed
    #[arg(long)]
    trust_files: bool,
    #[command(flatten)]
    output_options: OutputOptions,
}

impl Arguments {
    pub fn execute(self) -> Result<Status> {
        let Self { directory, budget, jobs, time_limit, problem, trust_files, output_options } = self;
        let options = ResumeOptions { budget, jobs, time_limit, problem, trust_files };
        if api::is_study(&directory) {
            if output_options.needs_verdicts() {
                return Err(Error::file(
                    directory,
                    "a run of `mine` or `conform` takes no --expect and no --junit",
                ));
            }
            return study::report_study(
                &api::resume_study(&directory, &options, &[], &create_control())?,
                output_options.json,
            );
        }
        output_options.report(&api::resume(&directory, &options, &create_control())?)
    }
}
