//! The options and the output that the searching commands share.

use std::io::{self, Write};
use std::path::PathBuf;

use super::output::{print_json, print_verdicts};
use super::status::Status;
use super::value_parsers::parse_positive;
use super::verdicts::JunitOption;
use crate::api::{Finished, RunOptions};
use crate::engine::{Settings, StopReason};
use crate::error::Result;
use crate::report::shell::format_resume_hint;
use crate::report::verdict::SearchVerdict;
use crate::report::{junit, terminal};
use crate::strategy::{self, Options};

/// What a run is started with, and keeps to its end.
#[derive(clap::Args)]
#[group(id = "start")]
pub struct StartOptions {
    /// Searches only for violations of this requirement; may be repeated [default: all]
    #[arg(long, value_name = "NAME")]
    requirement: Vec<String>,
    #[arg(long, value_name = "NAME", default_value = strategy::DEFAULT_STRATEGY, help = format_strategy_help())]
    strategy: String,
    /// Sets an option of the strategy; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Scales the fitting and search behind each proposal; short for --set effort=N
    #[arg(long, value_name = "N", value_parser = parse_positive, allow_negative_numbers = true)]
    effort: Option<f64>,
    /// What to minimise: space, time, time-left or time-right robustness; short for --set objective=KIND
    #[arg(long, value_name = "KIND")]
    objective: Option<String>,
    /// The same seed, options and jobs give the same run
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Continues until each requirement has this many distinct counterexamples
    #[arg(long, value_name = "N", default_value_t = 1)]
    counterexamples: usize,
    /// Continues to search violated requirements, until the budget is spent
    #[arg(long)]
    keep_going: bool,
    /// Learns from an earlier run's directory or a CSV log, at no cost; may be repeated
    #[arg(long, value_name = "PATH")]
    history: Vec<PathBuf>,
}

pub fn format_strategy_help() -> String {
    format!("The search method: {}", strategy::list_builtin_names().collect::<Vec<_>>().join(", "))
}

impl StartOptions {
    pub fn into_run_options(self, budget: Option<usize>) -> Result<RunOptions> {
        let effort = self.effort.map(|effort| format!("effort={effort}"));
        let objective = self.objective.map(|kind| format!("{}={kind}", strategy::OBJECTIVE_KEY));
        let options =
            self.set.iter().chain(&effort).chain(&objective).map(|text| strategy::parse_option(text));
        let settings = Settings {
            strategy: self.strategy,
            options: options.collect::<Result<Options>>()?,
            budget: budget.unwrap_or(Settings::default().budget),
            seed: self.seed,
            counterexamples: self.counterexamples,
            keep_going: self.keep_going,
            ..Settings::default()
        };
        Ok(RunOptions {
            requirements: self.requirement,
            settings,
            history: self.history,
            ..RunOptions::default()
        })
    }
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Expectation {
    Violated,
    NotViolated,
}

/// How a result is reported.
#[derive(clap::Args)]
pub struct OutputOptions {
    /// With `violated`, the exit status is 0 if a violation is found and 1 if none is
    #[arg(long, value_name = "VERDICT")]
    expect: Option<Expectation>,
    /// Prints the result as one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    junit: JunitOption,
}

impl OutputOptions {
    /// Whether it has an option that is about requirements' verdicts.
    pub fn needs_verdicts(&self) -> bool {
        self.expect.is_some() || self.junit.is_requested()
    }

    pub fn report(&self, finished: &Finished) -> Result<Status> {
        let Finished { folder: run_directory, result, .. } = finished;
        if self.json {
            print_json(result)
        } else {
            print_verdicts(&terminal::format_run(result, run_directory))
        }?;
        self.finish(finished)
    }

    pub fn finish(&self, Finished { folder: run_directory, result, .. }: &Finished) -> Result<Status> {
        self.junit.write(|| junit::render_run(result, run_directory))?;
        let is_simulator_failing = result.stop_reason == Some(StopReason::SimulatorFailing);
        if let Some(last) = result.failures.last().filter(|_| is_simulator_failing) {
            _ = writeln!(
                io::stderr(),
                "error: gave up after too many failures in a row; the last: {}",
                last.message
            );
        }
        if matches!(result.stop_reason, Some(StopReason::Interrupted | StopReason::TimeLimit)) {
            _ = writeln!(io::stderr(), "{}", format_resume_hint(run_directory));
        }
        let verdict = match (result.verdict, result.stop_reason) {
            (_, Some(StopReason::Interrupted)) => return Ok(Status::Interrupted),
            (SearchVerdict::Undecided, _)
                if is_simulator_failing && result.failed_simulations == result.simulations =>
            {
                return Ok(Status::Error);
            }
            // A script that loops over `ask` and `tell` continues until the run has ended.
            (SearchVerdict::Undecided, None) => SearchVerdict::NotViolated,
            (verdict, _) => verdict,
        };
        Ok(match (verdict, self.expect) {
            (SearchVerdict::Violated, Some(Expectation::Violated)) => Status::Success,
            (SearchVerdict::NotViolated, Some(Expectation::Violated)) => Status::Violated,
            _ => verdict.into(),
        })
    }
}
