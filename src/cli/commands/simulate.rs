//! `falsum simulate`.

use std::path::PathBuf;

use crate::api;
use crate::cli::interrupts::create_control;
use crate::cli::output::print;
use crate::cli::status::Status;
use crate::error::{Error, Result};
use crate::problem::Problem;
use crate::signal::{Trace, to_csv};
use crate::system::Fault;

/// Simulates one input, and prints the trace as CSV
#[derive(clap::Args)]
pub struct Arguments {
    /// A problem file, or the name of a built-in benchmark
    problem: PathBuf,
    /// A CSV file with `time`, the inputs and the parameters; each row holds until the next
    #[arg(long, value_name = "IN.csv")]
    input: PathBuf,
    /// The seed that a noisy simulator is given
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl Arguments {
    pub fn execute(self) -> Result<Status> {
        let control = create_control();
        match api::simulate(&Problem::load(self.problem)?, &self.input, self.seed, &control)? {
            Ok(trace) => print_trace(&trace),
            Err(Fault::CannotStart(message)) => Err(Error::Simulator(message)),
            Err(Fault::Interrupted) => Ok(Status::Interrupted),
            Err(fault) => {
                control.progress.print_notice(format!("the simulation failed: {fault}"));
                Ok(Status::Undecided)
            }
        }
    }
}

/// Prints the `trace`. After a failure a row of NaN follows, so that `monitor` cannot take it for complete.
fn print_trace(trace: &Trace) -> Result<Status> {
    print(to_csv(trace))?;
    let Some(termination) = trace.termination().filter(|termination| termination.is_failure) else {
        return Ok(Status::Success);
    };
    print(format!("{}{}\n", termination.time, ",NaN".repeat(trace.columns().len())))?;
    Ok(Status::Undecided)
}
