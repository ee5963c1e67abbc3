//! `falsum conform`.

use std::path::PathBuf;

use crate::api::{self, ConformOptions};
use crate::cli::interrupts::create_control;
use crate::cli::status::Status;
use crate::cli::study::{StudyOptions, report_study};
use crate::cli::value_parsers::parse_scaled_output;
use crate::error::Result;
use crate::problem::{Problem, ProblemSource};

/// Searches for the input on which two systems differ most
#[derive(clap::Args)]
pub struct Arguments {
    /// A problem file or a built-in benchmark, whose inputs are searched
    first: PathBuf,
    /// Another, which may leave out the inputs
    second: PathBuf,
    /// How many seconds apart two samples may be and still match
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0, allow_negative_numbers = true)]
    tau: f64,
    /// The exit status is 1 if they differ by more than this
    #[arg(long, value_name = "LIMIT", allow_negative_numbers = true)]
    epsilon: Option<f64>,
    /// Compares this output, in units of SCALE; may be repeated [default: all that both have]
    #[arg(long, value_name = "NAME[=SCALE]", value_parser = parse_scaled_output)]
    output: Vec<(String, f64)>,
    #[command(flatten)]
    study: StudyOptions,
}

impl Arguments {
    pub fn execute(self) -> Result<Status> {
        let Self { first, second, tau, epsilon, output, study } = self;
        let comparison =
            ConformOptions { tau, epsilon, outputs: output.into_iter().collect(), ..Default::default() };
        let first = Problem::load(first)?;
        let second = ProblemSource::load(second)?;
        let json = study.json;
        report_study(
            &api::conform(&first, &second, &comparison, &study.into_run_options()?, &create_control())?,
            json,
        )
    }
}
