//! `falsum serve-fmu`.

use std::path::PathBuf;

use crate::cli::status::Status;
use crate::error::Result;
use crate::system::fmu;

/// Serves an FMU over the simulator protocol; a problem with `fmu = ...` starts its workers so
#[derive(clap::Args)]
pub struct Arguments {
    fmu: PathBuf,
    /// The variables to reply with
    outputs: Vec<String>,
}

impl Arguments {
    pub fn execute(self) -> Result<Status> {
        fmu::serve_requests(&self.fmu, &self.outputs).map(|()| Status::Success)
    }
}
