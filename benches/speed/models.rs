//! The built-in models: the time of one simulation, and how hard their problems are for random search.

#[path = "../../tests/it/models/sampling.rs"]
mod sampling;

use std::hint::black_box;

use cpu_time::ThreadTime;
use falsum::problem::Problem;
use falsum::stl::Verdict;
use falsum::system::SystemContext;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use sampling::{
    Calibration, count_violations, evaluate_requirement, get_project_path, list_calibrations,
    load_textbook_problems, sample_uniform_decisions, simulate_decisions,
};

use crate::measurement::compute_median;

/// Up to this dimension, all corners are evaluated.
const MAX_EXHAUSTIVE_DIMENSION: usize = 12;
const RANDOM_CORNER_COUNT: usize = 10_000;
const DESCENT_COUNT: usize = 10;
const DESCENT_STEP_COUNT: usize = 2_000;

/// Loads a problem file under `models/`. Returns `None` if its weights are missing.
fn load_model(name: &str) -> Option<Problem> {
    Problem::load(get_project_path(&format!("models/{name}.toml")))
        .inspect_err(|error| eprintln!("skipped: {error}"))
        .ok()
}

/// The median CPU time of one simulation of a uniform input, in milliseconds.
fn measure_simulation_ms(problem: &Problem) -> f64 {
    let mut system = problem.simulator.create_system(&SystemContext::default());
    compute_median(sample_uniform_decisions(problem).take(201).map(|decisions| {
        let stimulus = problem.space.create_stimulus(&decisions);
        let start = ThreadTime::now();
        black_box(system.simulate(&stimulus, 0).unwrap());
        start.elapsed().as_secs_f64() * 1e3
    }))
}

pub fn measure_simulations() {
    println!("| Problem | CPU time (ms) |\n|---|---|");
    for (name, _) in falsum::problem::benchmarks::PROBLEMS {
        if let Some(problem) = load_model(name) {
            println!("| {name} | {:.2} |", measure_simulation_ms(&problem));
        }
    }
    let suite = ["tune", "holdout"].into_iter().flat_map(load_textbook_problems);
    let slowest = suite.map(|(_, problem)| measure_simulation_ms(&problem)).fold(0.0, f64::max);
    println!("| the slowest of the textbook suite | {slowest:.2} |");
}

/// Prints the models' violation rates beside those of an independent implementation.
pub fn compare_violation_rates() {
    const SAMPLE_COUNT: usize = 10_000;
    let networks = [
        ("sb1-2", "SB1", 0),
        ("sb2-2", "SB2", 0),
        ("sb3-2", "SB3", 43),
        ("sb4-2", "SB4", 4),
        ("sb5-2", "SB5", 1),
    ];
    let networks = networks.into_iter().filter_map(|(name, requirement, violation_count)| {
        let inverse_rates = vec![(requirement, 50_000.0 / f64::from(violation_count))];
        Some(Calibration { name, problem: load_model(name)?, sample_count: 50_000, inverse_rates })
    });
    println!(
        "| Problem | Requirement | Violations in {SAMPLE_COUNT} | Expected | z |\n|---|---|---|---|---|"
    );
    for calibration in list_calibrations().into_iter().chain(networks) {
        for ((violation_count, z), (name, inverse_rate)) in
            calibration.compare_violation_rates(SAMPLE_COUNT).into_iter().zip(&calibration.inverse_rates)
        {
            println!(
                "| {} | {name} | {violation_count} | {:.0} | {z:.1} |",
                calibration.name,
                SAMPLE_COUNT as f64 / inverse_rate
            );
        }
    }
}

/// Prints the shape and difficulty of each problem of the textbook suite.
pub fn describe_textbook_suite() {
    const SAMPLE_COUNT: usize = 20_000;
    for split in ["tune", "holdout"] {
        println!("\n### {split}\n");
        println!(
            "| File | Requirement | Dimension | Kind | Outputs | Violations in {SAMPLE_COUNT} | Violating corner |"
        );
        println!("|---|---|---|---|---|---|---|");
        for (file, problem) in load_textbook_problems(split) {
            let kind = match (problem.space.inputs.len(), problem.space.parameters.len()) {
                (0, _) => "parameters",
                (_, 0) => "signals",
                _ => "both",
            };
            let shape = format!("{} | {kind} | {}", problem.space.dimension(), problem.outputs.len());
            let names: Vec<&str> = problem.requirements.keys().map(String::as_str).collect();
            for (name, violation_count) in names.iter().zip(count_violations(&problem, &names, SAMPLE_COUNT))
            {
                println!(
                    "| {file} | {name} | {shape} | {violation_count} | {} |",
                    search_corners(&problem, name)
                );
            }
        }
    }
}

/// Describes whether a corner of the search space violates `requirement`.
fn search_corners(problem: &Problem, requirement: &str) -> &'static str {
    let dimension = problem.space.dimension();
    if dimension > MAX_EXHAUSTIVE_DIMENSION {
        return if has_violating_corner_by_local_search(problem, requirement) { "yes" } else { "none found" };
    }
    let has_violation = (0..1_usize << dimension).any(|bits| {
        let corner: Vec<bool> = (0..dimension).map(|index| bits >> index & 1 == 1).collect();
        evaluate_corner(problem, requirement, &corner).is_none()
    });
    if has_violation { "yes" } else { "none" }
}

/// Returns the robustness at `corner`, or `None` if it violates `requirement`.
fn evaluate_corner(problem: &Problem, requirement: &str, corner: &[bool]) -> Option<f64> {
    let decisions: Vec<f64> = corner.iter().map(|&is_high| is_high.into()).collect();
    let evaluation = evaluate_requirement(problem, requirement, &simulate_decisions(problem, &decisions));
    (evaluation.verdict != Verdict::Violated).then(|| evaluation.robustness())
}

/// Samples corners, and then descends from the best of them by flipping a few decisions at a time.
fn has_violating_corner_by_local_search(problem: &Problem, requirement: &str) -> bool {
    let dimension = problem.space.dimension();
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut starts = Vec::new();
    for _ in 0..RANDOM_CORNER_COUNT {
        let corner = sample_corner(dimension, &mut rng);
        let Some(robustness) = evaluate_corner(problem, requirement, &corner) else { return true };
        starts.push((robustness, corner));
    }
    starts.sort_by(|(lhs, _), (rhs, _)| lhs.total_cmp(rhs));
    starts.dedup();
    for (mut min_robustness, mut incumbent) in starts.into_iter().take(DESCENT_COUNT) {
        for _ in 0..DESCENT_STEP_COUNT {
            let mut corner = incumbent.clone();
            for _ in 0..rng.random_range(1..=3) {
                corner[rng.random_range(0..dimension)] ^= true;
            }
            let Some(robustness) = evaluate_corner(problem, requirement, &corner) else { return true };
            if robustness <= min_robustness {
                min_robustness = robustness;
                incumbent = corner;
            }
        }
    }
    false
}

/// Samples a corner with a uniform flip probability, so that corners range from constant to alternating.
fn sample_corner(dimension: usize, rng: &mut ChaCha8Rng) -> Vec<bool> {
    let flip_probability: f64 = rng.random();
    let mut is_high: bool = rng.random();
    (0..dimension)
        .map(|_| {
            is_high ^= rng.random_bool(flip_probability);
            is_high
        })
        .collect()
}
