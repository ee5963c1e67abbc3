//! `falsum compare`.

use std::io::{self, IsTerminal};
use std::num::NonZero;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::api::{self, CompareEvent, CompareOptions};
use crate::cli::interrupts::install_interrupt_handler;
use crate::cli::output::{print, print_versioned};
use crate::cli::status::Status;
use crate::error::Result;
use crate::experiment::Shard;
use crate::report;

/// Where there is no terminal, as in a batch job, progress is a line this often.
const LOG_INTERVAL: Duration = Duration::from_secs(30);

/// Compares strategies over many problems and seeds; continues where it stopped
#[derive(clap::Args)]
pub struct Arguments {
    /// The experiment file
    experiment: PathBuf,
    /// The directory for trials and tables [default: NAME-results beside NAME.toml]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// How many trials run at once [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Runs only part I of N, as a task of a job array; a later call without it merges the parts
    #[arg(long, value_name = "I/N", conflicts_with_all = ["report_only", "fresh", "export", "json"])]
    shard: Option<Shard>,
    /// Runs nothing, and writes the tables from the trials so far
    #[arg(long)]
    report_only: bool,
    /// First discards the trials with these labels or strategies, or all if none is named
    #[arg(long, value_name = "LABEL", num_args = 0..)]
    fresh: Option<Vec<String>>,
    /// Keeps trials that were run by a build of falsum whose source differs
    #[arg(long)]
    trust_builds: bool,
    /// Keeps trials although a file beside their problem has changed
    #[arg(long)]
    trust_files: bool,
    /// Also writes the first strategy's trials as an ARCH-COMP result file
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
    /// Prints all figures as one JSON object
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn execute(self) -> Result<Status> {
        let Self {
            experiment,
            out,
            jobs,
            shard,
            report_only,
            fresh,
            trust_builds,
            trust_files,
            export,
            json,
        } = self;
        let options =
            CompareOptions { out, jobs, shard, report_only, fresh, trust_builds, trust_files, export };
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} trials, {elapsed} so far");
        let bar = ProgressBar::no_length().with_style(style.expect("the template is valid"));
        let interrupt = install_interrupt_handler();
        let mut logged = Instant::now();
        let compared = api::compare(&experiment, &options, &interrupt, |event| match event {
            CompareEvent::Notice(text) => eprintln!("note: {text}"),
            CompareEvent::Starting(count) => {
                eprintln!("{count} trials to run");
                bar.set_length(count as u64);
            }
            CompareEvent::TrialFinished => {
                bar.inc(1);
                if !io::stderr().is_terminal() && logged.elapsed() >= LOG_INTERVAL {
                    eprintln!("{}/{} trials", bar.position(), bar.length().unwrap_or(0));
                    logged = Instant::now();
                }
            }
        });
        bar.finish_and_clear();

        let compared = compared?;
        if let Some(comparison) = &compared.comparison {
            if json { print_versioned(comparison) } else { print(report::comparison::terminal(comparison)) }?;
            if comparison.missing_trials > 0 {
                eprintln!("incomplete: {} trials have not run", comparison.missing_trials);
            }
        }
        if let Some(accuracy) = &compared.accuracy {
            if json {
                print_versioned(accuracy)
            } else {
                print(report::comparison::accuracy::format_summary(accuracy))
            }?;
        }
        if compared.comparison.is_some() || compared.accuracy.is_some() {
            eprintln!("results: {}", compared.output_directory.join("report.html").display());
        }
        if interrupt.is_raised() {
            eprintln!("interrupted; running it again continues a search, and starts [accuracy] over");
            return Ok(Status::Interrupted);
        }
        Ok(Status::Success)
    }
}
