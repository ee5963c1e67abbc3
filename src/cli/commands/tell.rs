//! `falsum tell`.

use std::path::PathBuf;

use crate::api::{self, ResumeOptions, SimulationResult};
use crate::cli::interrupts::create_control;
use crate::cli::search::OutputOptions;
use crate::cli::status::Status;
use crate::error::Result;

/// Submits the trace for an input that `ask` gave
#[derive(clap::Args)]
pub struct Arguments {
    /// The run directory
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// A CSV file with `time` and the outputs
    #[arg(required_unless_present = "failed")]
    trace: Option<PathBuf>,
    /// Reports that the simulation failed, with the reason
    #[arg(long, value_name = "REASON", conflicts_with = "trace")]
    failed: Option<String>,
    /// Which input this answers, if several are pending
    #[arg(long, value_name = "N")]
    id: Option<usize>,
    /// Continues although a file that the simulator may read has changed
    #[arg(long)]
    trust_files: bool,
    #[command(flatten)]
    output_options: OutputOptions,
}

impl Arguments {
    pub fn execute(self) -> Result<Status> {
        let result = self.trace.map_or_else(
            || SimulationResult::Failure(self.failed.unwrap_or_default()),
            SimulationResult::File,
        );
        let options = ResumeOptions { trust_files: self.trust_files, ..ResumeOptions::default() };
        self.output_options.report(&api::tell(&self.directory, self.id, result, &options, &create_control())?)
    }
}
