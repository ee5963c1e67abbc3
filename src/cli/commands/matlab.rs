//! `falsum matlab`.

use crate::cli::output::print;
use crate::cli::status::Status;
use crate::error::Result;

/// Prints falsum_serve.m, which serves a MATLAB function or a Simulink model
#[derive(clap::Args)]
pub struct Arguments {}

impl Arguments {
    pub fn execute(self) -> Result<Status> {
        print(include_str!("../../../matlab/falsum_serve.m")).map(|()| Status::Success)
    }
}
