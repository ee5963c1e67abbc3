//! Speed measurements. `cargo bench` runs all; `cargo bench -- NAME` runs one.
//! `--job JOB STRATEGY COUNT` is for `scripts/bench.sh`.

mod engine;
mod equations;
mod job;
mod measurement;
mod models;
mod online;
mod probability;
mod report;
mod search;
mod studies;
mod workers;

const BENCHMARKS: &[(&str, fn())] = &[
    ("koopman", search::measure_koopman),
    ("worst", search::measure_slowest_proposal),
    ("proposals", search::measure_proposals),
    ("lanes", search::measure_simd_evaluation),
    ("auto", search::measure_auto),
    ("large", search::measure_large_problems),
    ("invariance", search::measure_invariance),
    ("protocol", engine::measure_protocol),
    ("engine", engine::measure_overhead),
    ("legalise", engine::measure_projection),
    ("csv", engine::measure_csv),
    ("online", online::compare_with_mstlo),
    ("offline", online::measure_offline_monitor),
    ("estimate", probability::measure_command),
    ("coverage", probability::measure_coverage),
    ("rare", probability::measure_rare_event),
    ("delivery", probability::measure_package_delivery),
    ("report", report::measure_report),
    ("shrink", report::measure_shrinking),
    ("mining", studies::measure_mining),
    ("conformance", studies::measure_conformance),
    ("closeness", studies::measure_closeness),
    ("workers", workers::measure_speedup),
    ("models", models::measure_simulations),
    ("equations", equations::measure_simulations),
    ("reach", equations::measure_reachability),
    ("model-rates", models::compare_violation_rates),
    ("textbook", models::describe_textbook_suite),
];

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if let [flag, job, strategy, count] = &arguments[..]
        && flag == "--job"
    {
        return job::run_job(job, strategy, count.parse().unwrap()).unwrap();
    }
    let requested_names: Vec<String> =
        arguments.into_iter().filter(|argument| !argument.starts_with('-')).collect();
    for (name, run_benchmark) in BENCHMARKS {
        if requested_names.is_empty() || requested_names.iter().any(|requested| requested == name) {
            println!("## {name}");
            run_benchmark();
        }
    }
}
