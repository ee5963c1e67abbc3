//! The results and the cost of mining and conformance testing.

use std::path::Path;

use falsum::analysis::find_nearest_samples;
use falsum::api::{self, ConformOptions, Control, RunOptions};
use falsum::engine::Settings;
use falsum::problem::{Problem, ProblemSource};
use falsum::report::study::StudyResult;
use falsum::signal::Trace;
use falsum::strategy::create_round_rng;
use indexmap::IndexMap;
use rand::RngExt;

use crate::measurement::{compute_median, measure_time};

const OUTPUT_NAMES: [&str; 3] = ["a", "b", "c"];
const HEADER: &str =
    "| Case | Strategy | Simulations | Min | Median | Max | CPU a run (s) |\n|---|---|---|---|---|---|---|";

/// Runs `run_study` once for each seed, and prints a row of statistics of the mined value or the epsilon.
fn print_study_row(
    case: &str,
    strategy: &str,
    budget: usize,
    seed_count: u64,
    run_study: impl Fn(&RunOptions) -> StudyResult,
) {
    let mut values = Vec::new();
    let timing = measure_time(|| {
        for seed in 0..seed_count {
            let directory = tempfile::tempdir().unwrap();
            let settings = Settings { strategy: strategy.into(), budget, seed, ..Settings::default() };
            let options =
                RunOptions { settings, out: Some(directory.path().into()), ..RunOptions::default() };
            values.push(match run_study(&options) {
                StudyResult::Mining(mining) => mining.point.unknowns[0].unwrap(),
                StudyResult::Conformance(conformance) => conformance.epsilon.unwrap(),
            });
        }
    });
    let min = values.iter().copied().fold(f64::INFINITY, f64::min);
    let max = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let median = compute_median(values);
    let seconds = timing.cpu_seconds / seed_count as f64;
    println!("| {case} | `{strategy}` | {budget} | {min:.2} | {median:.2} | {max:.2} | {seconds:.2} |");
}

/// Mines the speed in two of the transmission's requirements.
pub fn measure_mining() {
    println!("{HEADER}");
    for (name, requirement, limit) in
        [("at-1", "AT1", "< 120"), ("at-2", "AT1", "< 120"), ("at-2", "AT6c", "< 65")]
    {
        let text = Problem::get_benchmark_text(name).unwrap().replace(limit, "< limit");
        let source = ProblemSource::from_text(name, &text, Path::new(".")).unwrap();
        let run_mining = |options: &RunOptions| {
            let options = RunOptions { requirements: vec![requirement.into()], ..options.clone() };
            api::mine(&source, &["limit=0..200".parse().unwrap()], &options, &Control::default())
                .unwrap()
                .result
        };
        let case = format!("`{name}` {requirement}");
        ["auto", "random"].iter().for_each(|strategy| print_study_row(&case, strategy, 30, 12, run_mining));
        if requirement == "AT6c" {
            [100, 1000].into_iter().for_each(|budget| print_study_row(&case, "auto", budget, 1, run_mining));
        }
    }
}

/// The transmission's speed against that of a copy which shifts up from second gear 2 mph later.
pub fn measure_conformance() {
    println!("{HEADER}");
    for name in ["at-1", "at-2"] {
        let first = Problem::load(name).unwrap();
        let text = first.text.clone() + "[parameters.upshift_offset_2]\nrange = [2, 2]\n";
        let second = ProblemSource::from_text(name, &text, Path::new(".")).unwrap();
        let comparison =
            ConformOptions { tau: 0.5, outputs: [("speed".into(), 1.0)].into(), ..Default::default() };
        let run_conformance = |options: &RunOptions| {
            api::conform(&first, &second, &comparison, options, &Control::default()).unwrap().result
        };
        ["auto", "random"]
            .iter()
            .for_each(|strategy| print_study_row(&format!("`{name}`"), strategy, 200, 12, run_conformance));
    }
}

/// Prints the CPU time of the distances between two traces, with a tenth of the samples within tau of each.
pub fn measure_closeness() {
    println!("| Samples | Smooth (s) | Noise (s) |\n|---|---|---|");
    for sample_count in [10_000, 100_000, 1_000_000] {
        let smooth_seconds = measure_closeness_seconds(sample_count, 0.0);
        let noisy_seconds = measure_closeness_seconds(sample_count, 10.0);
        println!("| {sample_count} | {smooth_seconds:.3} | {noisy_seconds:.3} |");
    }
}

fn measure_closeness_seconds(sample_count: u32, noise_amplitude: f64) -> f64 {
    let scales: IndexMap<String, f64> = OUTPUT_NAMES.map(|name| (name.into(), 1.0)).into();
    let first = create_sine_trace(sample_count, noise_amplitude, 0);
    let second = create_sine_trace(sample_count, noise_amplitude, 1);
    measure_time(|| _ = std::hint::black_box(find_nearest_samples(&first, &second, &scales, 5.0))).cpu_seconds
}

/// `seed` also sets the amplitude and phase of the sines.
fn create_sine_trace(sample_count: u32, noise_amplitude: f64, seed: u64) -> Trace {
    let time: Vec<f64> =
        (0..sample_count).map(|index| 100.0 * f64::from(index) / f64::from(sample_count)).collect();
    let amplitude = 1.0 + 0.05 * seed as f64;
    let mut rng = create_round_rng(seed, 0);
    let mut columns = Vec::new();
    for (name, harmonic) in OUTPUT_NAMES.into_iter().zip(1_u32..) {
        let frequency = 0.3 * f64::from(harmonic);
        let sine = time.iter().map(|time| amplitude * (frequency * time + seed as f64).sin());
        columns.push((name, sine.map(|value| value + noise_amplitude * rng.random::<f64>()).collect()));
    }
    Trace::new(time, columns).unwrap()
}
