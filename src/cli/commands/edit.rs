//! `falsum edit`.

use std::path::PathBuf;

use crate::api::EditorServer;
use crate::cli::interrupts::create_control;
use crate::cli::output::print;
use crate::cli::status::Status;
use crate::error::Result;
use crate::problem::Problem;

/// Serves a page on this machine for building a requirement from templates
#[derive(clap::Args)]
pub struct Arguments {
    /// A problem file or a built-in benchmark, whose signals and ranges the page offers
    problem: Option<PathBuf>,
    /// A CSV file to show against the requirement
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// The port on 127.0.0.1 [default: any that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
}

impl Arguments {
    pub fn execute(self) -> Result<Status> {
        let problem = self.problem.map(Problem::load).transpose()?;
        let server = EditorServer::new(problem, self.trace.as_deref(), self.port.unwrap_or(0))?;
        let control = create_control();
        control.progress.print_notice("Open this address in a browser. Ctrl-C stops the editor.");
        print(server.format_url() + "\n")?;
        server.serve(&control.interrupt).map(|()| Status::Success)
    }
}
