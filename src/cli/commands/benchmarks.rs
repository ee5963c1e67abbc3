//! `falsum benchmarks`.

use crate::cli::output::print;
use crate::cli::status::Status;
use crate::error::Result;
use crate::problem::Problem;
use crate::problem::benchmarks::PROBLEMS;

/// Lists the built-in benchmarks, or prints the problem file of one
#[derive(clap::Args)]
pub struct Arguments {
    /// The benchmark to print, such as at-2
    name: Option<String>,
}

impl Arguments {
    pub fn execute(self) -> Result<Status> {
        let width = PROBLEMS.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        let line = |(name, text): &(&str, &str)| {
            format!("{name:width$}  {}\n", text.lines().next().unwrap_or("").trim_start_matches(['#', ' ']))
        };
        match self.name {
            Some(name) => print(Problem::get_benchmark_text(&name)?)?,
            None => print(PROBLEMS.iter().map(line).collect::<String>())?,
        }
        Ok(Status::Success)
    }
}
