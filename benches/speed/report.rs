//! The time and size of a large run's report, and what shrinking achieves.

use std::fs;

use falsum::api::{self, Control, RunOptions, ShrinkOptions};
use falsum::engine::Settings;
use falsum::problem::Problem;

use crate::measurement::{Timing, measure_time};

/// Reports on a random search of the transmission's ten requirements and a vacuous one, which keeps the run going.
pub fn measure_report() {
    println!("| Simulations | Samples | Run | Size (MB) | CPU (s) | Wall (s) |\n|---|---|---|---|---|---|");
    for (budget, sample_count) in [(1_500, 10_000), (15_000, 1_000), (150, 100_000)] {
        let directory = tempfile::tempdir().unwrap();
        let horizon = sample_count / 100;
        let text = (Problem::get_benchmark_text("at-1").unwrap().replace("every = 1.0", "segments = 33"))
            .replace("horizon = 33.0", &format!("horizon = {horizon}"))
            .replace("[0,30]", &format!("[0,{}]", horizon - 3))
            .replace("[requirements]", "[requirements]\nvacuous = 'always ((speed > 500) -> (rpm < 0))'");
        let problem_path = directory.path().join("p.toml");
        fs::write(&problem_path, text).unwrap();
        let run_directory = directory.path().join("run");
        let settings = Settings { strategy: "random".into(), budget, ..Settings::default() };
        let options = RunOptions { settings, out: Some(run_directory.clone()), ..RunOptions::default() };
        let finished =
            api::run(&Problem::load(problem_path).unwrap(), &options, &Control::default()).unwrap();
        assert_eq!((finished.result.simulations, finished.result.failed_simulations), (budget, 0));
        for state in ["ended", "going on"] {
            let mut megabytes = 0.0;
            let Timing { cpu_seconds, wall_seconds } = measure_time(|| {
                megabytes =
                    fs::metadata(api::report(&run_directory, None).unwrap()).unwrap().len() as f64 / 1e6;
            });
            println!(
                "| {budget} | {sample_count} | {state} | {megabytes:.2} | {cpu_seconds:.2} | {wall_seconds:.2} |"
            );
            _ = fs::remove_file(run_directory.join("result.json"));
        }
    }
}

/// Shrinks the counterexamples that the default strategy finds with the seeds 0 to 9.
pub fn measure_shrinking() {
    println!(
        "| Problem | Counterexamples | Mean jumps before | After | Constant | Mean simulations |\n|---|---|---|---|---|---|"
    );
    for (name, requirement) in
        [("at-1", "AT1"), ("at-2", "AT1"), ("at-1", "AT52"), ("at-1", "AT6a"), ("cc-1", "CC1")]
    {
        let problem = Problem::load(name).unwrap();
        let results: Vec<ShrinkResult> =
            (0..10).filter_map(|seed| find_and_shrink(&problem, requirement, seed)).collect();
        let jumps_before = compute_mean(&results, |result| result.jump_count_before);
        let jumps_after = compute_mean(&results, |result| result.jump_count_after);
        let simulations = compute_mean(&results, |result| result.simulation_count);
        let constant_count = results.iter().filter(|result| result.jump_count_after == 0).count();
        println!(
            "| {name} {requirement} | {} | {jumps_before:.1} | {jumps_after:.1} | {constant_count} | {simulations:.1} |",
            results.len()
        );
    }
}

struct ShrinkResult {
    jump_count_before: usize,
    jump_count_after: usize,
    simulation_count: usize,
}

fn compute_mean(results: &[ShrinkResult], get_count: fn(&ShrinkResult) -> usize) -> f64 {
    results.iter().map(get_count).sum::<usize>() as f64 / results.len() as f64
}

/// Returns `None` if the search finds no counterexample.
fn find_and_shrink(problem: &Problem, requirement: &str, seed: u64) -> Option<ShrinkResult> {
    let directory = tempfile::tempdir().unwrap();
    let control = Control::default();
    let options = RunOptions {
        requirements: vec![requirement.into()],
        settings: Settings { seed, ..Settings::default() },
        out: Some(directory.path().into()),
        ..RunOptions::default()
    };
    api::run(problem, &options, &control).unwrap().result.is_violated().then(|| {
        let shrunk = api::shrink(directory.path(), &ShrinkOptions::default(), &control)
            .unwrap()
            .requirements
            .remove(0);
        ShrinkResult {
            jump_count_before: shrunk.before.jumps,
            jump_count_after: shrunk.after.jumps,
            simulation_count: shrunk.simulations,
        }
    })
}
