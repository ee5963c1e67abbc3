//! Models written as equations: single simulations, and bounded reachability.

use std::fs;
use std::hint::black_box;

use cpu_time::ProcessTime;
use falsum::api::{self, Control, ReachOptions};
use falsum::problem::Problem;
use falsum::system::SystemContext;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::measurement::measure_time;

const MODELS_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/models");
const STIMULUS_COUNT: usize = 100;

fn load_model(name: &str) -> Problem {
    Problem::load(format!("{MODELS_DIRECTORY}/{name}.toml")).unwrap()
}

/// Prints the CPU time of one simulation with its trace, on uniform decisions.
pub fn measure_simulations() {
    for name in ["a1", "a2", "b1", "b2", "c1", "c2", "d1", "d2"] {
        measure_model(&format!("stochastic/{name}"), 200_000);
    }
    for name in ["acc-safe-8", "fischer-safe-6", "disc-5", "tte-9", "drnw02-bdr03"] {
        measure_model(&format!("hybrid/{name}"), 300);
    }
}

fn measure_model(name: &str, simulation_count: u64) {
    let problem = load_model(name);
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut stimuli = Vec::new();
    for _ in 0..STIMULUS_COUNT {
        let decisions: Vec<f64> = (0..problem.space.dimension()).map(|_| rng.random()).collect();
        stimuli.push(problem.space.create_stimulus(&decisions));
    }
    let mut system = problem.simulator.create_system(&SystemContext::default());
    let timing = measure_time(|| {
        for (seed, stimulus) in (0..simulation_count).zip(stimuli.iter().cycle()) {
            black_box(system.simulate(stimulus, seed).unwrap());
        }
    });
    println!("{name}: {:.2} µs", timing.cpu_seconds * 1e6 / simulation_count as f64);
}

/// Prints the CPU time of `reach` on each instance, including loading and the witness's run directory.
pub fn measure_reachability() {
    let entries = fs::read_dir(format!("{MODELS_DIRECTORY}/hybrid")).unwrap();
    let mut file_names: Vec<String> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    file_names.sort();
    let stems = file_names.iter().filter_map(|file_name| file_name.strip_suffix(".toml"));
    for name in stems.filter(|stem| !stem.ends_with(".model")) {
        let depth = get_depth(name);
        let directory = tempfile::tempdir().unwrap();
        let start = ProcessTime::now();
        let options =
            ReachOptions { depth, out: Some(directory.path().join("run")), ..ReachOptions::default() };
        let problem = load_model(&format!("hybrid/{name}"));
        let result = api::reach(&problem, &options, &Control::default()).unwrap().unwrap();
        let milliseconds = start.elapsed().as_secs_f64() * 1e3;
        let requirement = &result.requirements[0];
        println!(
            "{name}: {:?} at depth {}, {} paths, {} programs, {milliseconds:.1} ms",
            requirement.verdict,
            requirement.depth.unwrap_or(depth),
            requirement.paths,
            requirement.linear_programs
        );
    }
}

fn get_depth(instance_name: &str) -> usize {
    match instance_name.split('-').next() {
        Some("drnw02") => 100,
        Some("drnw03") => 30,
        _ => 8,
    }
}
