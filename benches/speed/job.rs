//! One job of `benches/growth`, through the library, on the files in the current directory.

use std::hint::black_box;
use std::io;
use std::path::Path;

use falsum::api::{
    self, CompareOptions, ConformOptions, Control, Criteria, EstimateOptions, ReachOptions, ResumeOptions,
    RunOptions, ShrinkOptions, SimulationResult,
};
use falsum::engine::Settings;
use falsum::error::Result;
use falsum::problem::{Problem, ProblemSource};
use falsum::report::RowWriter;

/// `count` is the number of simulations, or the depth for `reach`.
pub fn run_job(job: &str, strategy: &str, count: usize) -> Result<()> {
    let run_directory = Path::new("run");
    let control = &Control::default();
    let keep_going = job == "violate";
    let settings = Settings { strategy: strategy.into(), budget: count, keep_going, ..Settings::default() };
    let options = &RunOptions { settings, out: Some(run_directory.into()), ..RunOptions::default() };
    let resume_options = &ResumeOptions { budget: Some(count + 1), ..ResumeOptions::default() };
    match job {
        "run" => discard_output(api::run(&Problem::load("holds.toml")?, options, control)),
        "violate" => discard_output(api::run(&Problem::load("fails.toml")?, options, control)),
        "resume" => discard_output(api::resume(run_directory, resume_options, control)),
        "replay" => discard_output(api::replay(run_directory, None, control)),
        "shrink" => discard_output(api::shrink(
            run_directory,
            &ShrinkOptions { budget: count, ..Default::default() },
            control,
        )),
        "report" => discard_output(api::report(run_directory, None)),
        "ask" => discard_output(api::ask(run_directory, 1, resume_options, control)),
        "tell" => discard_output(api::tell(
            run_directory,
            None,
            SimulationResult::File("trace.csv".into()),
            &ResumeOptions::default(),
            control,
        )),
        "check" => discard_output(api::check(&Problem::load("holds.toml")?, true, control)),
        "simulate" => {
            discard_output(api::simulate(&Problem::load("holds.toml")?, Path::new("input.csv"), 0, control))
        }
        "monitor" | "stream" => {
            let criteria =
                Criteria { formulas: &[], file: None, problem: Some(&Problem::load("fails.toml")?) };
            if job == "monitor" {
                return discard_output(api::monitor(Path::new("trace.csv"), criteria, false));
            }
            discard_output(api::follow(
                Path::new("-"),
                criteria,
                RowWriter::new(io::sink(), false),
                &control.interrupt,
            ))
        }
        "compare" => {
            let experiment = Path::new("experiment.toml");
            discard_output(api::compare(experiment, &CompareOptions::default(), &control.interrupt, |_| ()))
        }
        "validate" => discard_output(api::validate(Path::new("claims.csv"), Path::new("."), 1500)),
        "estimate" => {
            let options =
                EstimateOptions { half_width: Some(0.001), budget: Some(count), ..Default::default() };
            discard_output(api::estimate(&Problem::load("fails.toml")?, &options, control))
        }
        "reach" => {
            let options = ReachOptions { depth: count, ..Default::default() };
            discard_output(api::reach(&Problem::load("overflow.toml")?, &options, control))
        }
        "mine" => {
            let unknowns = ["limit=-2..2".parse().unwrap()];
            discard_output(api::mine(&ProblemSource::load("holds.toml")?, &unknowns, options, control))
        }
        "conform" => {
            let comparison = ConformOptions { tau: 1.0, ..Default::default() };
            discard_output(api::conform(
                &Problem::load("holds.toml")?,
                &ProblemSource::load("other.toml")?,
                &comparison,
                options,
                control,
            ))
        }
        _ => panic!("unknown job `{job}`"),
    }
}

fn discard_output<T>(result: Result<T>) -> Result<()> {
    black_box(result).map(drop)
}
