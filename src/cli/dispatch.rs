//! Parses the command line and runs the command.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use super::commands::{
    ask, benchmarks, check, compare, completions, conform, edit, estimate, init, matlab, mine, monitor,
    reach, replay, report, resume, run, schema, serve_fmu, shrink, simulate, tell, validate,
};
use super::output::print_error;
use super::status::Status;
use crate::error::Result;

#[derive(Parser)]
#[command(name = "falsum", version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Arguments),
    Check(check::Arguments),
    Edit(edit::Arguments),
    Run(run::Arguments),
    Resume(resume::Arguments),
    Estimate(estimate::Arguments),
    Report(report::Arguments),
    Shrink(shrink::Arguments),
    Replay(replay::Arguments),
    Simulate(simulate::Arguments),
    Monitor(monitor::Arguments),
    Mine(mine::Arguments),
    Conform(conform::Arguments),
    Reach(reach::Arguments),
    Ask(ask::Arguments),
    Tell(tell::Arguments),
    Compare(compare::Arguments),
    Validate(validate::Arguments),
    Benchmarks(benchmarks::Arguments),
    Schema(schema::Arguments),
    Completions(completions::Arguments),
    Matlab(matlab::Arguments),
    #[command(hide = true)]
    ServeFmu(serve_fmu::Arguments),
}

impl Command {
    fn execute(self) -> Result<Status> {
        match self {
            Self::Init(arguments) => arguments.execute(),
            Self::Check(arguments) => arguments.execute(),
            Self::Edit(arguments) => arguments.execute(),
            Self::Run(arguments) => arguments.execute(),
            Self::Resume(arguments) => arguments.execute(),
            Self::Estimate(arguments) => arguments.execute(),
            Self::Report(arguments) => arguments.execute(),
            Self::Shrink(arguments) => arguments.execute(),
            Self::Replay(arguments) => arguments.execute(),
            Self::Simulate(arguments) => arguments.execute(),
            Self::Monitor(arguments) => arguments.execute(),
            Self::Mine(arguments) => arguments.execute(),
            Self::Conform(arguments) => arguments.execute(),
            Self::Reach(arguments) => arguments.execute(),
            Self::Ask(arguments) => arguments.execute(),
            Self::Tell(arguments) => arguments.execute(),
            Self::Compare(arguments) => arguments.execute(),
            Self::Validate(arguments) => arguments.execute(),
            Self::Benchmarks(arguments) => arguments.execute(),
            Self::Schema(arguments) => arguments.execute(),
            Self::Completions(arguments) => arguments.execute(Cli::command()),
            Self::Matlab(arguments) => arguments.execute(),
            Self::ServeFmu(arguments) => arguments.execute(),
        }
    }
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    ExitCode::from(execute(std::env::args_os()))
}

/// Runs a command line, which starts with the program's name, and returns the exit status. It takes over
/// Ctrl-C and may end the process, so call it once.
pub fn execute(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let status = Cli::parse_from(arguments).command.execute().unwrap_or_else(|error| {
        print_error(&error);
        Status::Error
    });
    status as u8
}
