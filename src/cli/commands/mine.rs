//! `falsum mine`.

use std::path::PathBuf;

use crate::analysis::Unknown;
use crate::api::{self, RunOptions};
use crate::cli::interrupts::create_control;
use crate::cli::status::Status;
use crate::cli::study::{StudyOptions, report_study};
use crate::error::Result;
use crate::problem::ProblemSource;

/// Finds the tightest threshold or time bound that the system is not seen to violate
#[derive(clap::Args)]
pub struct Arguments {
    /// A problem file, or the name of a built-in benchmark
    problem: PathBuf,
    /// A name in a requirement, and its range; several give a trade-off front
    #[arg(long, value_name = "NAME=LO..HI", required = true)]
    unknown: Vec<Unknown>,
    /// Mines only this requirement; may be repeated [default: all that use an unknown]
    #[arg(long, value_name = "NAME")]
    requirement: Vec<String>,
    /// Learns from an earlier run's directory or a CSV log, at no cost; may be repeated
    #[arg(long, value_name = "PATH")]
    history: Vec<PathBuf>,
    /// Lets the traces of --history decide verdicts; only if the simulator has not changed since
    #[arg(long, requires = "history")]
    trust_files: bool,
    #[command(flatten)]
    study: StudyOptions,
}

impl Arguments {
    pub fn execute(self) -> Result<Status> {
        let Self { problem, unknown, requirement: requirements, history, trust_files, study } = self;
        let json = study.json;
        let options = RunOptions { requirements, history, trust_files, ..study.into_run_options()? };
        report_study(&api::mine(&ProblemSource::load(problem)?, &unknown, &options, &create_control())?, json)
    }
}
