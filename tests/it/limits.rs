//! Problems and formulas that are very large.

use std::path::Path;

use falsum::problem::Problem;
use falsum::signal::Trace;
use falsum::stl::{Formula, Plan, Scope};

#[test]
fn formulas_of_one_problem_share_the_size_limit() {
    let system = "[system]\noutputs = ['y']\nhorizon = 1\nstep = 1\n[parameters.k]\nrange = [0, 1]";
    let entries: String = (0..2000).map(|index| format!("r{index} = 'y < sum(i = 1:60000, 0)'\n")).collect();
    for table in ["definitions", "requirements"] {
        let error =
            Problem::parse("p.toml", &format!("{system}\n[{table}]\n{entries}"), Path::new("")).unwrap_err();
        assert!(error.to_string().contains("more than 2000000 parts"), "{error}");
    }
}

#[test]
fn size_limit_counts_the_text_of_each_family_member() {
    let text = format!("all(i = 1:20000, y /* {} */ < i)", "-".repeat(100_000));
    let error = Formula::parse(&text, &Scope::of_signals(["y"])).unwrap_err();
    assert!(error.message.contains("more than 200000 parts"), "{error}");
}

#[test]
fn wide_junction_is_evaluated_in_steps_of_at_most_256_operands() {
    let trace = Trace::new(vec![0.0, 1.0], [("y", vec![0.0, 0.25])]).unwrap();
    for decisive_index in [1, 256, 257, 511, 512, 1000] {
        for (junction, relation, expected_robustness) in [("all", "<", -0.25), ("any", ">", 0.0)] {
            let text =
                format!("always {junction}(i = 1:1000, y {relation} abs(i - {decisive_index}) + 0 * i * y)");
            let formula = Formula::parse(&text, &Scope::of_signals(["y"])).unwrap();
            assert_eq!(formula.judge(&trace).unwrap().robustness(), expected_robustness, "{text}");
            let plan = Plan::new(&formula, trace.time());
            assert!(plan.steps.iter().all(|step| step.op.operands().len() <= 256));
        }
    }
}

/// Runs the command in its arguments, and prints its peak resident set size in KiB. A child of the test process
/// itself would inherit that process's peak.
#[cfg(target_os = "linux")]
const PEAK_MEMORY_SCRIPT: &str = "
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
";

#[cfg(target_os = "linux")]
fn assert_peak_memory_is_bounded(requirement_count: usize) {
    use crate::support::{CommandOutput, PYTHON, TestDirectory};

    const MAX_PEAK_BYTES: u64 = 200_000_000;
    let requirements: String =
        (0..requirement_count).map(|index| format!("r{index} = 'always (y < {})'\n", index + 2)).collect();
    let suffix = format!("[inputs.u]\nrange = [0, 1]\nsegments = 4\n[requirements]\n{requirements}");
    let directory = TestDirectory::with_simulator(&suffix, "");
    directory.write("p.toml", directory.read("p.toml").replace("horizon = 4", "horizon = 15000"));
    let mut command = directory.create_command(&PYTHON);
    command.args(["-c", PEAK_MEMORY_SCRIPT, env!("CARGO_BIN_EXE_falsum"), "run", "p.toml", "--budget", "10"]);
    let output = CommandOutput::capture(&mut command).assert_exit_code(0);
    let requests = directory.read_requests();
    assert_eq!(requests.len(), 10);
    assert_eq!(requests[0]["time"].as_array().unwrap().len(), 30_001);
    let peak_bytes = 1024 * output.stdout.trim().parse::<u64>().unwrap();
    assert!(peak_bytes < MAX_PEAK_BYTES, "the peak was {peak_bytes} bytes");
}

#[cfg(target_os = "linux")]
#[test]
fn run_with_200_requirements_needs_under_200_mb() {
    assert_peak_memory_is_bounded(200);
}

#[cfg(target_os = "linux")]
#[test]
fn run_with_1000_requirements_needs_under_200_mb() {
    assert_peak_memory_is_bounded(1000);
}
