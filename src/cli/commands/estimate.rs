//! `falsum estimate`.

use std::io::{self, Write};
use std::path::PathBuf;

use crate::api::{self, Choices, EstimateOptions};
use crate::cli::interrupts::create_control;
use crate::cli::output::{print, print_json};
use crate::cli::status::Status;
use crate::error::Result;
use crate::problem::Problem;
use crate::report::estimate::EstimateStopReason;

/// Estimates the probability that each requirement is violated, with a confidence interval
#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Arguments {
    /// A problem file, or the name of a built-in benchmark
    problem: PathBuf,
    /// The interval is at most twice this wide [default: 0.01, or a tenth of the threshold]
    #[arg(long, value_name = "W")]
    half_width: Option<f64>,
    /// The probability that an interval contains the true probability
    #[arg(long, value_name = "C", default_value_t = EstimateOptions::default().confidence)]
    confidence: f64,
    /// Stops once the probability is known to be below this (exit status 0) or above it (1)
    #[arg(long, value_name = "P")]
    threshold: Option<f64>,
    /// Uses importance sampling, for a probability too small to count
    #[arg(long)]
    rare: bool,
    /// With --rare, the half-width as a fraction of the estimate [default: 0.1]
    #[arg(long, value_name = "R")]
    relative_error: Option<f64>,
    /// Draws the inputs, parameters and free choices (uniform), or searches them for the max or min probability
    #[arg(long, value_name = "HOW", value_enum, default_value_t, hide_possible_values = true)]
    choices: Choices,
    /// The maximum number of simulations for searching each requirement's choices [default: twice the interval's worst case]
    #[arg(long, value_name = "N")]
    search_budget: Option<usize>,
    /// Writes the input that the search chose for each requirement there, as CSV
    #[arg(long, value_name = "DIR")]
    save_inputs: Option<PathBuf>,
    /// Fixes the inputs and parameters, as for `simulate`
    #[arg(long, value_name = "IN.csv")]
    input: Option<PathBuf>,
    /// Estimates only this requirement; may be repeated [default: all]
    #[arg(long, value_name = "NAME")]
    requirement: Vec<String>,
    /// The maximum number of simulations [default: as many as are needed; with --rare, a million for each requirement]
    #[arg(long, value_name = "N")]
    budget: Option<usize>,
    /// The same seed and options give the same result, whatever the jobs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many simulators run at once [default: all cores for a model that falsum simulates itself, or else 1]
    #[arg(long, value_name = "N")]
    jobs: Option<usize>,
    /// Prints the result as one JSON object
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn execute(self) -> Result<Status> {
        let options = EstimateOptions {
            requirements: self.requirement,
            half_width: self.half_width,
            confidence: self.confidence,
            threshold: self.threshold,
            rare: self.rare,
            relative_error: self.relative_error,
            choices: self.choices,
            search_budget: self.search_budget,
            input: self.input,
            save_inputs: self.save_inputs,
            budget: self.budget,
            seed: self.seed,
            jobs: self.jobs,
        };
        let result = api::estimate(&Problem::load(self.problem)?, &options, &create_control())?;
        if self.json { print_json(&result) } else { print(result.format_summary()) }?;
        let is_simulator_failing = result.stop_reason == EstimateStopReason::SimulatorFailing;
        if let Some(last) = result.last_failure.as_ref().filter(|_| is_simulator_failing) {
            _ = writeln!(io::stderr(), "error: gave up after too many failures in a row; the last: {last}");
        }
        Ok(match result.stop_reason {
            EstimateStopReason::Interrupted => Status::Interrupted,
            _ if is_simulator_failing && result.failed_simulations == result.simulations => Status::Error,
            _ => result.combine_verdicts().into(),
        })
    }
}
