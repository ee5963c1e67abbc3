//! The online monitor beside the crate mstlo, sample by sample.

use std::hint::black_box;
use std::time::Duration;

use falsum::signal::Trace;
use falsum::stl::{Formula, Online, Scope};
use mstlo::{Algorithm, DelayedQuantitative, Step, StlMonitor};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::measurement::measure_time;

const SAMPLE_COUNT: usize = 100_000;
const ROUND_COUNT: usize = 5;

/// In a syntax that both monitors parse. `W` is the window, in samples that are one second apart.
const FORMULAS: [(&str, &str); 5] = [
    ("flat", "G[0,W] (x < 0.9)"),
    ("nested", "G[0,W] (F[0,W] (x > 0.5))"),
    ("response", "G[0,W] ((x > 0.5) -> (F[0,W] (y < 0.2)))"),
    ("three windows", "((G[0,W] (x < 0.9)) && (F[2,W] (y > 0.5))) || (G[0,W] (y > -0.9))"),
    // mstlo needs the left side at the switch as well, so the right side includes it.
    ("until", "(x < 0.9) U[0,W] ((x < 0.9) && (y > 0.5))"),
];

fn create_noisy_sines(sample_count: usize) -> Trace {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let time: Vec<f64> = (0..sample_count).map(|index| index as f64).collect();
    let mut sample_sine =
        |rate: f64| time.iter().map(|t| (rate * t).sin() + rng.random_range(-0.2..0.2)).collect();
    let columns = [("x", sample_sine(0.01)), ("y", sample_sine(0.007))];
    Trace::new(time, columns).unwrap()
}

fn run_falsum(text: &str, trace: &Trace, outputs: &mut Vec<(f64, f64)>) {
    let formula = Formula::parse(text, &Scope::of_signals(["x", "y"])).unwrap();
    let signals: Vec<&[f64]> =
        formula.readings().iter().map(|reference| &trace.columns()[&reference.signal][..]).collect();
    let mut monitor = Online::new(&formula).unwrap();
    let mut values = vec![0.0; signals.len()];
    for (sample_index, &time) in trace.time().iter().enumerate() {
        values.iter_mut().zip(&signals).for_each(|(value, signal)| *value = signal[sample_index]);
        outputs.extend(
            monitor
                .push(time, black_box(&values))
                .unwrap()
                .map(|(time, evaluation)| (time, evaluation.robustness())),
        );
    }
}

/// Uses mstlo's incremental algorithm and its cheapest quantitative semantics, and borrows its outputs.
fn run_mstlo(text: &str, trace: &Trace, outputs: &mut Vec<(f64, f64)>) {
    let names = ["x", "y"].into_iter().filter(|name| text.contains(name));
    let signals: Vec<(&str, &[f64])> = names.map(|name| (name, trace.signal(name).unwrap())).collect();
    let builder =
        StlMonitor::builder().formula(mstlo::parse_stl(text).unwrap()).algorithm(Algorithm::Incremental);
    let builder = builder.initialize_signals(signals.iter().map(|(name, values)| (*name, values[0])));
    let mut monitor = builder.semantics(DelayedQuantitative).build().unwrap();
    for sample_index in 0..trace.time().len() {
        for (name, values) in &signals {
            let output = monitor.update(black_box(&Step::new(
                name,
                values[sample_index],
                Duration::from_secs(sample_index as u64),
            )));
            outputs.extend(output.raw_outputs().map(|step| (step.timestamp.as_secs() as f64, step.value)));
        }
    }
}

/// Prints the CPU time for each sample of both monitors, and asserts that their outputs agree.
pub fn compare_with_mstlo() {
    println!("| Formula | Window | falsum (ns) | mstlo (ns) | Ratio |\n|---|--:|--:|--:|--:|");
    for (name, pattern) in FORMULAS {
        for mut window in [10, 100, 10_000] {
            let mut sample_count = SAMPLE_COUNT;
            // The time that mstlo's `until` takes for a sample grows with the window.
            if name == "until" {
                window = window.min(1_000);
                sample_count /= 10;
            }
            let text = pattern.replace('W', &window.to_string());
            let trace = create_noisy_sines(sample_count);
            let mut actual = Vec::with_capacity(sample_count);
            let mut expected = Vec::with_capacity(sample_count);
            let mut falsum_ns = f64::INFINITY;
            let mut mstlo_ns = f64::INFINITY;
            for _ in 0..ROUND_COUNT {
                actual.clear();
                expected.clear();
                falsum_ns = falsum_ns
                    .min(measure_ns_per_sample(sample_count, || run_falsum(&text, &trace, &mut actual)));
                mstlo_ns = mstlo_ns
                    .min(measure_ns_per_sample(sample_count, || run_mstlo(&text, &trace, &mut expected)));
            }
            // falsum waits one more sample for each nested window, in case a timestamp is repeated.
            assert!(
                actual.len() + 2 >= expected.len() && expected.starts_with(&actual),
                "{text}: the results differ"
            );
            println!("| {name} | {window} | {falsum_ns:.0} | {mstlo_ns:.0} | {:.1} |", mstlo_ns / falsum_ns);
        }
    }
}

/// Prints the CPU time of the offline monitor's robustness signal, in the cases of `python/benches/monitor.py`.
pub fn measure_offline_monitor() {
    println!("| Outermost window | Timestamps | CPU (ns a sample) |\n|---|---|--:|");
    let trace = create_noisy_sines(SAMPLE_COUNT);
    let signals = ["x", "y"].map(|name| trace.signal(name).unwrap());
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let uneven_time: Vec<f64> = trace.time().iter().map(|time| time + rng.random_range(0.0..0.9)).collect();
    for (window, spacing, time) in
        [("[0,200]", "even", trace.time()), ("", "even", trace.time()), ("[0,200]", "uneven", &uneven_time)]
    {
        let text = format!("always{window} ((x > 0.5) -> eventually[0,100] (y < 0.2))");
        let formula = Formula::parse(&text, &Scope::of_signals(["x", "y"])).unwrap();
        let mut robustness = vec![0.0; SAMPLE_COUNT];
        let mut evaluate_formula = || {
            formula.robustness(time, &signals, black_box(&mut robustness)).unwrap();
        };
        let min_ns = (0..50)
            .map(|_| measure_ns_per_sample(SAMPLE_COUNT, &mut evaluate_formula))
            .fold(f64::INFINITY, f64::min);
        println!("| always{window} | {spacing} | {min_ns:.1} |");
    }
}

fn measure_ns_per_sample(sample_count: usize, work: impl FnOnce()) -> f64 {
    measure_time(work).cpu_seconds * 1e9 / sample_count as f64
}
