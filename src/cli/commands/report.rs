//! `falsum report`.

use std::path::PathBuf;

use crate::api;
use crate::cli::output::print;
use crate::cli::status::Status;
use crate::error::Result;

/// Writes a run's report.html again, even while the run continues, and prints its path
#[derive(clap::Args)]
pub struct Arguments {
    /// The run directory
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// Where the problem file is now, if it has moved
    #[arg(long, value_name = "FILE")]
    problem: Option<PathBuf>,
}

impl Arguments {
    pub fn execute(self) -> Result<Status> {
        let path = api::report(&self.directory, self.problem.as_deref())?;
        print(format_args!("{}\n", path.display())).map(|()| Status::Success)
    }
}
