//! `falsum ask`.

use std::num::NonZero;
use std::path::PathBuf;

use serde_json::json;

use crate::api::{self, AskResponse, Request, ResumeOptions, RunOptions};
use crate::cli::interrupts::create_control;
use crate::cli::output::{print, print_json};
use crate::cli::search::{OutputOptions, StartOptions};
use crate::cli::status::Status;
use crate::error::Result;
use crate::problem::Problem;
use crate::report::result::FORMAT;
use crate::report::terminal;
use crate::signal::to_csv;

/// Prints the next input to try on a test rig or batch queue, as CSV; nothing once the run is over
#[derive(clap::Args)]
#[command(mut_group("start", |group| group.requires("problem")))]
pub struct Arguments {
    /// The run directory
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// Starts a new run of this problem in DIR
    #[arg(long, value_name = "FILE")]
    problem: Option<PathBuf>,
    #[command(flatten)]
    start: StartOptions,
    /// The total of simulations [default: as before, or 300]
    #[arg(long, value_name = "N")]
    budget: Option<usize>,
    /// Keeps N inputs pending, and prints the id and file of each
    #[arg(long, value_name = "N")]
    count: Option<NonZero<usize>>,
    /// Continues although a file of the simulator has changed, and lets the traces of --history decide verdicts
    #[arg(long)]
    trust_files: bool,
    #[command(flatten)]
    output_options: OutputOptions,
}

impl Arguments {
    pub fn execute(self) -> Result<Status> {
        let control = create_control();
        if let Some(problem) = self.problem {
            let options = RunOptions {
                out: Some(self.directory.clone()),
                trust_files: self.trust_files,
                ..self.start.into_run_options(self.budget)?
            };
            api::start(&Problem::load(problem)?, &options, &control)?;
        }
        let options =
            ResumeOptions { budget: self.budget, trust_files: self.trust_files, ..ResumeOptions::default() };
        let requests =
            match api::ask(&self.directory, self.count.map_or(1, NonZero::get), &options, &control)? {
                AskResponse::Requests(requests) => requests,
                AskResponse::Finished(finished) if self.output_options.json => {
                    return self.output_options.report(&finished);
                }
                AskResponse::Finished(finished) => {
                    control
                        .progress
                        .print_notice(terminal::format_run(&finished.result, &finished.folder).trim_end());
                    return self.output_options.finish(&finished);
                }
            };
        if self.output_options.json {
            let entry = |Request { id, seed, file, .. }: &Request| json!({"id": id, "seed": seed, "input": file.to_string_lossy()});
            print_json(
                &json!({"format": FORMAT, "requests": requests.iter().map(entry).collect::<Vec<_>>()}),
            )?;
            return Ok(Status::Success);
        }
        for Request { id, input, file, .. } in &requests {
            if self.count.is_some() {
                print(format_args!("{id}\t{}\n", file.display()))?;
            } else {
                control.progress.print_notice(format!("input {id}, also in {}", file.display()));
                print(to_csv(input))?;
            }
        }
        Ok(Status::Success)
    }
}
