//! `falsum completions`.

use clap_complete::Shell;

use crate::cli::output::print;
use crate::cli::status::Status;
use crate::error::Result;

/// Prints a script that completes falsum's commands and options in a shell
#[derive(clap::Args)]
pub struct Arguments {
    shell: Shell,
}

impl Arguments {
    pub fn execute(self, mut command: clap::Command) -> Result<Status> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "falsum", &mut script);
        print(String::from_utf8_lossy(&script)).map(|()| Status::Success)
    }
}
