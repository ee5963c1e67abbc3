//! The options and the output that `mine` and `conform` share.

use std::io::{self, Write};
use std::path::PathBuf;

use super::output::{print_json, print_verdicts};
use super::search::format_strategy_help;
use super::status::Status;
use super::value_parsers::parse_duration;
use crate::api::{FinishedStudy, RunOptions};
use crate::engine::{Settings, StopReason};
use crate::error::Result;
use crate::report::shell::format_resume_hint;
use crate::strategy;

#[derive(clap::Args)]
pub struct StudyOptions {
    /// The maximum number of simulations; for `conform`, of both systems together
    #[arg(long, value_name = "N", default_value_t = Settings::default().budget)]
    budget: usize,
    #[arg(long, value_name = "NAME", default_value = strategy::DEFAULT_STRATEGY, help = format_strategy_help())]
    strategy: String,
    /// Sets an option of the strategy; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// The same seed, options and jobs give the same run
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many inputs are simulated at once
    #[arg(long, value_name = "N", default_value_t = 1)]
    jobs: usize,
    /// Starts no simulation after this time, such as 90s, 15m or 8h
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    time_limit: Option<f64>,
    /// The run directory [default: a new one under falsum-runs]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Prints the result as one JSON object
    #[arg(long)]
    pub json: bool,
}

impl StudyOptions {
    pub fn into_run_options(self) -> Result<RunOptions> {
        let Self { budget, strategy, set, seed, jobs, time_limit, out, .. } = self;
        let options = set.iter().map(|text| strategy::parse_option(text)).collect::<Result<_>>()?;
        let settings = Settings { strategy, options, budget, seed, time_limit, ..Settings::default() };
        Ok(RunOptions { settings, jobs, out, ..RunOptions::default() })
    }
}

pub fn report_study(
    FinishedStudy { folder: run_directory, result }: &FinishedStudy,
    json: bool,
) -> Result<Status> {
    if json { print_json(result) } else { print_verdicts(&result.format_summary(run_directory)) }?;
    let effort = result.summary();
    if matches!(effort.stop_reason, Some(StopReason::Interrupted | StopReason::TimeLimit)) {
        _ = writeln!(io::stderr(), "{}", format_resume_hint(run_directory));
    }
    Ok(match effort.stop_reason {
        Some(StopReason::Interrupted) => Status::Interrupted,
        Some(StopReason::SimulatorFailing) if result.is_empty() => Status::Error,
        _ => result.get_verdict().into(),
    })
}
