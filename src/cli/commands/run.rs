//! `falsum run`.

use std::path::PathBuf;

use crate::api::{self, RunOptions};
use crate::cli::interrupts::create_control;
use crate::cli::search::{OutputOptions, StartOptions};
use crate::cli::status::Status;
use crate::cli::value_parsers::parse_duration;
use crate::engine::Settings;
use crate::error::Result;
use crate::problem::Problem;

/// Searches for inputs that violate a problem's requirements
#[derive(clap::Args)]
pub struct Arguments {
    /// A problem file, or the name of a built-in benchmark
    problem: PathBuf,
    #[command(flatten)]
    start: StartOptions,
    /// The maximum number of simulations, for all requirements together [default: 300]
    #[arg(long, value_name = "N")]
    budget: Option<usize>,
    /// How many simulators run at once
    #[arg(long, value_name = "N", default_value_t = 1)]
    jobs: usize,
    /// Gives a free worker its next input at once; faster for uneven run times, but not repeatable
    #[arg(long = "async")]
    asynchronous: bool,
    /// Starts no simulation after this time, such as 90s, 15m or 8h
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    time_limit: Option<f64>,
    /// For a noisy system: minimises the mean robustness over this many seeds, until the budget is spent
    #[arg(long, value_name = "N", default_value_t = 1)]
    repeats: usize,
    /// With --repeats, how many fresh seeds confirm the input with each requirement's lowest mean
    #[arg(long, value_name = "N", default_value_t = Settings::default().confirmations, requires = "repeats")]
    confirmations: usize,
    /// Lets the traces of --history decide verdicts; only if the simulator has not changed since
    #[arg(long, requires = "history")]
    trust_files: bool,
    /// The run directory [default: a new one under falsum-runs]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    output_options: OutputOptions,
}

impl Arguments {
    pub fn execute(self) -> Result<Status> {
        let mut options = RunOptions {
            jobs: self.jobs,
            out: self.out,
            trust_files: self.trust_files,
            ..self.start.into_run_options(self.budget)?
        };
        options.settings.asynchronous = self.asynchronous;
        options.settings.time_limit = self.time_limit;
        options.settings.repeats = self.repeats;
        options.settings.confirmations = self.confirmations;
        self.output_options.report(&api::run(&Problem::load(self.problem)?, &options, &create_control())?)
    }
}
