//! `falsum schema`.

use crate::cli::output::print;
use crate::cli::status::Status;
use crate::error::Result;
use crate::problem::SCHEMA;

/// Prints the JSON Schema of problem files, for editors
#[derive(clap::Args)]
pub struct Arguments {}

impl Arguments {
    pub fn execute(self) -> Result<Status> {
        print(SCHEMA).map(|()| Status::Success)
    }
}
