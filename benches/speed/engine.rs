//! The cost of a run apart from its strategy: the protocol, the journal, the loop, projection and CSV files.

use std::hint::black_box;
use std::path::Path;

use falsum::api::{self, Control, ResumeOptions, RunOptions};
use falsum::engine::{self, Search, Settings};
use falsum::problem::Problem;
use falsum::signal::{CsvTable, Trace, to_csv};
use falsum::system::SystemContext;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::measurement::measure_time;

/// Replies with five signals of 17-digit numbers, the slowest kind to read.
const SIMULATOR: &str = r#"
import json, random, sys
outputs = json.dumps({name: [random.gauss(0, 100) for _ in range(int(sys.argv[1]))] for name in "abcde"})
for line in sys.stdin:
    print('{"id": %d, "outputs": %s}' % (json.loads(line)["id"], outputs), flush=True)
"#;

fn create_random_settings(budget: usize) -> Settings {
    Settings { strategy: "random".into(), budget, ..Settings::default() }
}

/// Prints the CPU time for each simulation of an external process: alone, in a run, and when the run is resumed.
pub fn measure_protocol() {
    println!(
        "| Samples | Inputs | Protocol (CPU ms) | Whole run (CPU ms) | Resume (CPU ms) |\n|---|---|---|---|---|"
    );
    for (sample_count, interpolation, simulation_count) in
        [(3_000, "constant", 300), (3_000, "pchip", 300), (30_000, "pchip", 30)]
    {
        let directory = tempfile::tempdir().unwrap();
        let problem = create_process_problem(directory.path(), sample_count, interpolation);
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let decisions: Vec<f64> = (0..problem.space.dimension()).map(|_| rng.random()).collect();
        let stimulus = problem.space.create_stimulus(&decisions);
        let mut system = problem.simulator.create_system(&SystemContext::default());
        let protocol_timing = measure_time(|| {
            for _ in 0..simulation_count {
                black_box(system.simulate(&stimulus, 0).unwrap());
            }
        });

        let run_directory = directory.path().join("run");
        let options = RunOptions {
            settings: create_random_settings(simulation_count),
            out: Some(run_directory.clone()),
            ..RunOptions::default()
        };
        let control = Control::default();
        let run_timing = measure_time(|| _ = api::run(&problem, &options, &control).unwrap());
        let resume_timing =
            measure_time(|| _ = api::resume(&run_directory, &ResumeOptions::default(), &control).unwrap());
        println!(
            "| {sample_count} | {interpolation} | {:.2} | {:.2} | {:.2} |",
            protocol_timing.compute_cpu_ms_per_item(simulation_count),
            run_timing.compute_cpu_ms_per_item(simulation_count),
            resume_timing.compute_cpu_ms_per_item(simulation_count)
        );
    }
}

fn create_process_problem(directory: &Path, sample_count: usize, interpolation: &str) -> Problem {
    std::fs::write(directory.join("sim.py"), SIMULATOR).unwrap();
    let input = format!("{{ range = [0, 100], segments = 7, interpolation = '{interpolation}' }}");
    let horizon = (sample_count - 1) as f64 / 100.0;
    let text = format!(
        "system = {{ command = ['python3', 'sim.py', '{sample_count}'], horizon = {horizon}, step = 0.01, \
         outputs = ['a', 'b', 'c', 'd', 'e'] }}\n\
         inputs = {{ u = {input}, v = {input} }}\nrequirements.r = 'always (a < 1e9)'"
    );
    Problem::parse("bench", &text, directory).unwrap()
}

/// Prints the time for each simulation of a random search, in memory and with a run directory.
pub fn measure_overhead() {
    let problem = Problem::load("at-2").unwrap();
    let requirement_names = vec!["AT1".to_string()];
    println!("| Random search of AT1 | CPU ms a simulation | Wall ms a simulation |\n|---|---|---|");
    for budget in [1_000, 10_000] {
        let task = problem.create_task(&requirement_names).unwrap();
        let mut search = Search::new(task, create_random_settings(budget)).unwrap();
        let systems = &mut [problem.simulator.create_system(&SystemContext::default())];
        let timing =
            measure_time(|| _ = engine::run(&mut search, systems, &Default::default(), &mut ()).unwrap());
        assert_eq!(search.simulation_count(), budget);
        let cpu_ms = timing.compute_cpu_ms_per_item(budget);
        let wall_ms = timing.compute_wall_ms_per_item(budget);
        let overhead_ms = search.overhead_seconds() * 1e3 / budget as f64;
        println!("| {budget} in memory | {cpu_ms:.3}, of which {overhead_ms:.3} overhead | {wall_ms:.3} |");
    }
    let budget = 1_000;
    let directory = tempfile::tempdir().unwrap();
    let options = RunOptions {
        requirements: requirement_names,
        settings: create_random_settings(budget),
        out: Some(directory.path().into()),
        ..RunOptions::default()
    };
    let timing = measure_time(|| _ = api::run(&problem, &options, &Control::default()).unwrap());
    let cpu_ms = timing.compute_cpu_ms_per_item(budget);
    let wall_ms = timing.compute_wall_ms_per_item(budget);
    println!("| {budget} with a run directory | {cpu_ms:.3} | {wall_ms:.3} |");
}

/// Prints the CPU time of projecting a uniform point onto the feasible set.
pub fn measure_projection() {
    println!("| Rules on two inputs | 20 decisions (µs) | 200 decisions (µs) |\n|---|---|---|");
    for (description, input_keys, constraints) in [
        ("none", "", ""),
        ("integers", ", type = 'integer'", ""),
        ("switching times", ", dwell = 0.1", ""),
        ("rates", ", rate = 5", ""),
        ("`u + v <= 100`", "", "constraints.c = 'u + v <= 100'"),
        ("rates and `u + v <= 100`", ", rate = 5", "constraints.c = 'u + v <= 100'"),
    ] {
        let small_us = measure_projection_us(10, input_keys, constraints);
        let large_us = measure_projection_us(100, input_keys, constraints);
        println!("| {description} | {small_us:.2} | {large_us:.2} |");
    }
}

fn measure_projection_us(segment_count: usize, input_keys: &str, constraints: &str) -> f64 {
    let input = format!("{{ range = [0, 100], segments = {segment_count}{input_keys} }}");
    let text = format!(
        "system = {{ horizon = 30, step = 0.01, outputs = ['y'] }}\n\
         inputs = {{ u = {input}, v = {input} }}\n{constraints}"
    );
    let space = Problem::parse("bench", &text, Path::new(".")).unwrap().space;
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut points: Vec<Vec<f64>> = vec![vec![0.0; space.dimension()]; 5_000];
    points.iter_mut().flatten().for_each(|decision| *decision = rng.random());
    let timing = measure_time(|| points.iter_mut().for_each(|point| space.project_to_feasible(point)));
    timing.compute_cpu_ms_per_item(points.len()) * 1e3
}

/// Prints the CPU time of writing and parsing a trace as CSV.
pub fn measure_csv() {
    println!("| Rows of 6 numbers | MB | Write (CPU ms) | Read (CPU ms) |\n|---|---|---|---|");
    for row_count in [100_000, 1_000_000] {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let columns =
            ["a", "b", "c", "d", "e"].map(|name| (name, (0..row_count).map(|_| rng.random()).collect()));
        let time = (0..row_count).map(|index| f64::from(index) / 100.0).collect();
        let trace = Trace::new(time, columns).unwrap();
        let mut text = String::new();
        let write_ms = measure_time(|| text = to_csv(&trace)).cpu_seconds * 1e3;
        let read_ms =
            measure_time(|| _ = black_box(CsvTable::parse("bench", &text).unwrap())).cpu_seconds * 1e3;
        println!("| {row_count} | {} | {write_ms:.0} | {read_ms:.0} |", text.len() / 1_000_000);
    }
}
