//! Loads, simulates and verifies the models that the tests write.

use falsum::api::{self, Control, ReachOptions};
use falsum::engine;
use falsum::problem::Problem;
use falsum::report::reach::RequirementReach;
use falsum::report::verdict::SearchVerdict;
use falsum::signal::Trace;
use falsum::stl::Verdict;
use falsum::system::{System, SystemContext};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::models::sampling::get_project_path;
use crate::support::TestDirectory;

/// A directory with `m.model.toml`, and with `p.toml`, whose `[system]` table continues with `problem_suffix`.
pub fn write_model(model: &str, problem_suffix: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write("m.model.toml", model);
    directory.write("p.toml", format!("[system]\nmodel = 'm.model.toml'\n{problem_suffix}"));
    directory
}

#[track_caller]
pub fn load_problem(directory: &TestDirectory) -> Problem {
    Problem::load(directory.path("p.toml")).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
pub fn load_model(model: &str, problem_suffix: &str) -> Problem {
    load_problem(&write_model(model, problem_suffix))
}

#[track_caller]
pub fn get_load_error(model: &str, problem_suffix: &str) -> String {
    Problem::load(write_model(model, problem_suffix).path("p.toml")).unwrap_err().to_string()
}

/// The problem `models/NAME.toml`.
#[track_caller]
pub fn load_example(name: &str) -> Problem {
    Problem::load(get_project_path(&format!("models/{name}.toml"))).unwrap_or_else(|error| panic!("{error}"))
}

pub fn read_project_file(path: &str) -> String {
    std::fs::read_to_string(get_project_path(path)).unwrap()
}

pub fn create_system(problem: &Problem) -> Box<dyn System> {
    problem.simulator.create_system(&SystemContext::default())
}

/// The trace of `system`, which may terminate early.
#[track_caller]
pub fn simulate_on(system: &mut dyn System, problem: &Problem, decisions: &[f64], seed: u64) -> Trace {
    let stimulus = problem.space.create_stimulus(decisions);
    engine::simulate(system, stimulus, &problem.outputs, problem.early_termination, seed).unwrap()
}

/// The trace for `decisions`, which must reach the horizon.
#[track_caller]
pub fn simulate_decisions(problem: &Problem, decisions: &[f64]) -> Trace {
    let trace = simulate_on(create_system(problem).as_mut(), problem, decisions, 0);
    assert_eq!(trace.termination(), None);
    trace
}

/// The trace with every decision at `fraction`, which must reach the horizon.
#[track_caller]
pub fn simulate_uniform(problem: &Problem, fraction: f64) -> Trace {
    simulate_decisions(problem, &vec![fraction; problem.space.dimension()])
}

/// The trace with every decision at 0.5, which may terminate early.
#[track_caller]
pub fn simulate_prefix(problem: &Problem) -> Trace {
    simulate_on(create_system(problem).as_mut(), problem, &vec![0.5; problem.space.dimension()], 0)
}

/// Why the simulation of [`simulate_prefix`] fails.
#[track_caller]
pub fn get_failure_reason(problem: &Problem) -> String {
    let trace = simulate_prefix(problem);
    trace.termination().filter(|termination| termination.is_failure).expect("a failure").reason.clone()
}

/// Feasible decisions, of which half lie at the ends of their ranges.
pub fn sample_decisions(problem: &Problem, rng: &mut ChaCha8Rng) -> Vec<f64> {
    let mut decisions: Vec<f64> =
        (0..problem.space.dimension()).map(|_| rng.random_range(-0.5..1.5)).collect();
    problem.space.project_to_feasible(&mut decisions);
    decisions
}

pub fn is_violated(problem: &Problem, trace: &Trace) -> bool {
    problem.requirements[0].formula.judge(trace).unwrap().verdict == Verdict::Violated
}

/// The time and value of each sample of a signal.
pub fn iter_samples<'a>(trace: &'a Trace, name: &str) -> impl Iterator<Item = (f64, f64)> + use<'a> {
    trace.time().iter().copied().zip(trace.signal(name).unwrap().iter().copied())
}

pub fn get_final_value(trace: &Trace, name: &str) -> f64 {
    *trace.signal(name).unwrap().last().unwrap()
}

/// The times at which `trace` has a sample on each side of a jump.
pub fn list_jump_times(trace: &Trace) -> Vec<f64> {
    trace.time().array_windows().filter(|[before, after]| before == after).map(|&[time, _]| time).collect()
}

/// The result of `reach` for the first requirement. The model's file must exist, for the witness's fingerprint.
pub fn run_reach(problem: &Problem, depth: usize) -> RequirementReach {
    let output_directory = TestDirectory::new();
    let options = ReachOptions { depth, out: Some(output_directory.path("run")), ..ReachOptions::default() };
    api::reach(problem, &options, &Control::default()).unwrap().unwrap().requirements.remove(0)
}

/// The depth of the shortest violation within `max_depth`, if there is one. The requirement must be decided.
#[track_caller]
pub fn find_violation_depth(problem: &Problem, max_depth: usize) -> Option<usize> {
    let result = run_reach(problem, max_depth);
    assert_eq!(result.remark, None, "{}", problem.text);
    assert_eq!(result.counterexample.is_some(), result.verdict == SearchVerdict::Violated);
    result.depth
}

/// [`find_violation_depth`] for `model`, within 5 jumps and 10 s.
#[track_caller]
pub fn verify_model(model: &str, requirement: &str) -> Option<usize> {
    let directory = write_model(model, &format_problem_suffix(requirement));
    find_violation_depth(&load_problem(&directory), 5)
}

/// A horizon of 10 s in steps of 1 s, and the requirement `r`.
pub fn format_problem_suffix(requirement: &str) -> String {
    format!("horizon = 10\nstep = 1\n[requirements]\nr = '{requirement}'")
}
