//! The time, cost and coverage of `estimate` on the stochastic models.

use std::process::Command;
use std::time::Instant;

use falsum::api::{self, Choices, Control, EstimateOptions};
use falsum::problem::Problem;
use falsum::report::estimate::EstimateResult;

use crate::measurement::compute_median;

/// The exact probabilities, with uniform choices.
const EXAMPLES: [(&str, f64); 8] = [
    ("a1", 0.287980584),
    ("a2", 0.448275744),
    ("b1", 0.143990292),
    ("b2", 0.224137872),
    ("c1", 0.102236018),
    ("c2", 0.158967893),
    ("d1", 0.185445221),
    ("d2", 0.130265799),
];

const WALK_PROBABILITY: f64 = 1.017_083e-6;

fn get_model_path(name: &str) -> String {
    format!("{}/models/stochastic/{name}.toml", env!("CARGO_MANIFEST_DIR"))
}

fn run_estimates(name: &str, seed_count: u64, options: EstimateOptions) -> Vec<EstimateResult> {
    let problem = Problem::load(get_model_path(name)).unwrap();
    (0..seed_count)
        .map(|seed| {
            api::estimate(&problem, &EstimateOptions { seed, ..options.clone() }, &Control::default())
                .unwrap()
        })
        .collect()
}

fn count_covering_intervals(estimates: &[EstimateResult], exact_probability: f64) -> usize {
    let intervals = estimates.iter().map(|estimate| estimate.requirements[0].violation_probability);
    intervals.filter(|[low, high]| (low..=high).contains(&&exact_probability)).count()
}

/// The CPU time of the child processes that have ended.
#[cfg(unix)]
fn read_children_cpu_ms() -> f64 {
    // SAFETY: zeros are a valid `rusage`, which the call fills in.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    unsafe { libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage) };
    [usage.ru_utime, usage.ru_stime]
        .iter()
        .map(|time| time.tv_sec as f64 * 1e3 + time.tv_usec as f64 / 1e3)
        .sum()
}

#[cfg(not(unix))]
fn read_children_cpu_ms() -> f64 {
    f64::NAN
}

struct CommandCost {
    simulation_count: f64,
    wall_ms: f64,
    cpu_ms: f64,
}

fn run_estimate_command(name: &str, seed: u64) -> CommandCost {
    let mut command = Command::new(env!("CARGO_BIN_EXE_falsum"));
    command.args([
        "estimate",
        &get_model_path(name),
        "--half-width=0.005",
        "--json",
        &format!("--seed={seed}"),
    ]);
    let start = Instant::now();
    let start_cpu_ms = read_children_cpu_ms();
    let output = command.output().unwrap();
    let wall_ms = start.elapsed().as_secs_f64() * 1e3;
    let result: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    CommandCost {
        simulation_count: result["simulations"].as_f64().unwrap(),
        wall_ms,
        cpu_ms: read_children_cpu_ms() - start_cpu_ms,
    }
}

/// Prints the median cost of the whole command, from its start to its exit.
pub fn measure_command() {
    println!("| Problem | Simulations | Wall (ms) | CPU (ms) |\n|---|---|---|---|");
    for (name, _) in EXAMPLES {
        let costs: Vec<CommandCost> = (0..15).map(|seed| run_estimate_command(name, seed)).collect();
        let simulation_count = compute_median(costs.iter().map(|cost| cost.simulation_count));
        let wall_ms = compute_median(costs.iter().map(|cost| cost.wall_ms));
        let cpu_ms = compute_median(costs.iter().map(|cost| cost.cpu_ms));
        println!("| {name} | {simulation_count} | {wall_ms:.0} | {cpu_ms:.0} |");
    }
}

pub fn measure_coverage() {
    println!("| Problem | Intervals of +-0.02 at 95% that cover, of 500 |\n|---|---|");
    for (name, exact) in EXAMPLES {
        let options = EstimateOptions { half_width: Some(0.02), ..EstimateOptions::default() };
        println!("| {name} | {} |", count_covering_intervals(&run_estimates(name, 500, options), exact));
    }
}

pub fn measure_rare_event() {
    let estimates = run_estimates("walk", 100, EstimateOptions { rare: true, ..EstimateOptions::default() });
    let errors = estimates
        .iter()
        .map(|estimate| (estimate.requirements[0].estimate.unwrap() / WALK_PROBABILITY - 1.0).abs());
    println!(
        "walk, 100 seeds: median error {:.1}%, largest {:.1}%; {} intervals cover; at most {} simulations",
        100.0 * compute_median(errors.clone()),
        100.0 * errors.fold(0.0, f64::max),
        count_covering_intervals(&estimates, WALK_PROBABILITY),
        estimates.iter().map(|estimate| estimate.simulations).max().unwrap()
    );
}

pub fn measure_package_delivery() {
    println!("| Seed | Simulations | Probability of failure |\n|---|---|---|");
    let options =
        EstimateOptions { choices: Choices::Min, half_width: Some(0.002), ..EstimateOptions::default() };
    for estimate in run_estimates("package-delivery", 10, options) {
        println!(
            "| {} | {} | {:.4?} |",
            estimate.seed, estimate.simulations, estimate.requirements[0].violation_probability
        );
    }
}
