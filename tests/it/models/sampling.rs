//! Uniform sampling of the built-in problems. The tests do a little of it, and `cargo bench` does more.

use std::fs;
use std::path::{Path, PathBuf};

use falsum::problem::Problem;
use falsum::signal::{Input, Interpolation, Range, Trace};
use falsum::stl::{Evaluation, Verdict};
use falsum::system::SystemContext;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub fn get_project_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The problem files of one half of the textbook suite, by name.
pub fn load_textbook_problems(half: &str) -> Vec<(String, Problem)> {
    let entries = fs::read_dir(get_project_path("models/textbook").join(half)).unwrap();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let load =
        |path: &PathBuf| (path.file_stem().unwrap().to_string_lossy().into(), Problem::load(path).unwrap());
    paths.iter().map(load).collect()
}

pub fn simulate_decisions(problem: &Problem, decisions: &[f64]) -> Trace {
    let stimulus = problem.space.create_stimulus(decisions);
    let outputs = problem.simulator.create_system(&SystemContext::default()).simulate(&stimulus, 0).unwrap();
    stimulus.join_outputs(outputs).unwrap()
}

pub fn evaluate_requirement(problem: &Problem, requirement: &str, trace: &Trace) -> Evaluation {
    problem.requirements[requirement].formula.judge(trace).unwrap()
}

/// Uniform random decisions, the same on every call.
pub fn sample_uniform_decisions(problem: &Problem) -> impl Iterator<Item = Vec<f64>> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    std::iter::repeat_with(move || (0..problem.space.dimension()).map(|_| random.random()).collect())
}

/// For each requirement, how many of `sample_count` uniform inputs violate it.
pub fn count_violations(problem: &Problem, requirements: &[&str], sample_count: usize) -> Vec<usize> {
    let mut counts = vec![0; requirements.len()];
    for decisions in sample_uniform_decisions(problem).take(sample_count) {
        let trace = simulate_decisions(problem, &decisions);
        for (count, requirement) in counts.iter_mut().zip(requirements) {
            *count +=
                usize::from(evaluate_requirement(problem, requirement, &trace).verdict == Verdict::Violated);
        }
    }
    counts
}

/// Violation rates that an independent implementation of a model gave.
pub struct Calibration {
    pub name: &'static str,
    pub problem: Problem,
    /// How many inputs it tried.
    pub sample_count: usize,
    /// For each requirement, the inputs tried per violation.
    pub inverse_rates: Vec<(&'static str, f64)>,
}

impl Calibration {
    /// For each requirement, our violations in `sample_count` inputs, and by how many standard deviations
    /// they differ from the other implementation's (a two-proportion z-test).
    pub fn compare_violation_rates(&self, sample_count: usize) -> Vec<(usize, f64)> {
        let names: Vec<&str> = self.inverse_rates.iter().map(|&(name, _)| name).collect();
        let actual_size = sample_count as f64;
        let reference_size = self.sample_count as f64;
        let compare = |(count, &(_, inverse_rate)): (usize, &(&str, f64))| {
            let pooled = (count as f64 + reference_size / inverse_rate) / (actual_size + reference_size);
            let deviation = (pooled * (1.0 - pooled) * (1.0 / actual_size + 1.0 / reference_size)).sqrt();
            (count, (count as f64 / actual_size - 1.0 / inverse_rate) / deviation.max(f64::MIN_POSITIVE))
        };
        count_violations(&self.problem, &names, sample_count)
            .into_iter()
            .zip(&self.inverse_rates)
            .map(compare)
            .collect()
    }
}

/// Where the input shapes differ from those of our problem files, they are Psi-TaLiRo's of 2024.
pub fn list_calibrations() -> Vec<Calibration> {
    const NEVER: f64 = f64::INFINITY;
    let load = |name| Problem::load(name).unwrap();
    let reshaped = |name, segments: &[usize], span, interpolation| {
        let mut problem = load(name);
        for (input, &count) in problem.space.inputs.values_mut().zip(segments) {
            *input = Input::from_segment_count(input.range, count, span, interpolation);
        }
        problem
    };
    let edited = |name, from, to| {
        Problem::parse(name, &Problem::get_benchmark_text(name).unwrap().replace(from, to), Path::new("."))
            .unwrap()
    };
    let at = reshaped("at-2", &[7, 3], 50.0, Interpolation::Constant);
    let mut f16 = load("f16-1");
    f16.space.parameters.insert("initial_altitude".into(), Range { low: 2330.0, high: 2330.0 });
    let at_inverse_rates = vec![
        ("AT1", NEVER),
        ("AT2", 13.8),
        ("AT51", 14.0),
        ("AT52", 78.0),
        ("AT53", 2.4),
        ("AT54", 42.0),
        ("AT6a", 190.0),
        ("AT6b", 500.0),
        ("AT6c", 278.0),
        ("AT6abc", 133.0),
    ];
    let cc = |inverse_rates: [f64; 6]| {
        ["CC1", "CC2", "CC3", "CC4", "CC5", "CCx"].into_iter().zip(inverse_rates).collect()
    };
    let cc_10 = reshaped("cc-2", &[10, 10], 100.0, Interpolation::Constant);
    [
        ("at-2, 7 and 3 segments over 50 s", at, 20_000, at_inverse_rates),
        ("cc-2, 10 segments", cc_10, 20_000, cc([19.1, 16.4, 16.6, NEVER, 49.0, 870.0])),
        ("cc-2", load("cc-2"), 5_000, cc([98.0, 114.0, 28.0, NEVER, 72.0, 2500.0])),
        ("nn-1", load("nn-1"), 7_000, vec![("NN", 25.0), ("NNb", NEVER)]),
        ("nn-2", load("nn-2"), 70_000, vec![("NN", 130.0), ("NNb", 70_000.0)]),
        ("nnx-2", load("nnx-2"), 60_000, vec![("NNx", 1070.0)]),
        ("sc-2", load("sc-2"), 5_000, vec![("SC", NEVER)]),
        ("afc-2", load("afc-2"), 60_000, vec![("AFC27", 508.0), ("AFC29", 13.9)]),
        ("afc33-2", load("afc33-2"), 2_000, vec![("AFC33", NEVER)]),
        ("f16-1, from 2330 ft", f16, 1_500, vec![("F16", 375.0)]),
        ("pm-2, with `paceCount > 8`", edited("pm-2", ">= 8", "> 8"), 100_000, vec![("PM", 2040.0)]),
    ]
    .map(|(name, problem, sample_count, inverse_rates)| Calibration {
        name,
        problem,
        sample_count,
        inverse_rates,
    })
    .into()
}
