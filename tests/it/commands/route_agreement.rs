//! `run`, `replay`, `simulate` with `monitor`, the online monitor and `tell` must give the same verdicts.

use std::fs::File;

use falsum::signal::generate_timestamps;
use falsum::stl::{Formula, Online, Scope};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

use crate::support::{CommandOutput, TestDirectory};

const CASE_COUNT: u64 = 18;
const FORMULAS_PER_CASE: usize = 12;
const POLICIES: [&str; 3] = ["undecided", "hold", "violation"];

fn generate_bounded_formula(depth: usize, rng: &mut ChaCha8Rng) -> String {
    if depth == 0 {
        return format!("y {} {}", ["<", "<=", ">", ">="].choose(rng).unwrap(), rng.random_range(0..4));
    }
    let lower = f64::from(rng.random_range(0..3)) * 0.25;
    let upper = lower + f64::from(rng.random_range(1..5)) * 0.3;
    let lhs = generate_bounded_formula(depth - 1, rng);
    let rhs = generate_bounded_formula(rng.random_range(0..depth), rng);
    let operators = ["always", "eventually", "historically", "once", "until", "since", "and", "or", "->"];
    match *operators.choose(rng).unwrap() {
        operator @ ("and" | "or" | "->") => format!("({lhs}) {operator} ({rhs})"),
        operator @ ("until" | "since") => format!("({lhs}) {operator}[{lower},{upper}] ({rhs})"),
        operator => format!("{operator}[{lower},{upper}] ({lhs})"),
    }
}

/// A formula that every route accepts.
fn generate_formula(rng: &mut ChaCha8Rng) -> String {
    loop {
        let operator = ["always", "eventually", "not"].choose(rng).unwrap();
        let text = format!("{operator} ({})", generate_bounded_formula(rng.random_range(0..3), rng));
        let formula = Formula::parse(&text, &Scope::of_signals(["y"])).unwrap();
        if !formula.is_unfalsifiable_on(&generate_timestamps(4.0, 0.5)) && Online::new(&formula).is_ok() {
            return text;
        }
    }
}

/// Rows of time and `y` with uneven steps. They end before, at or after the horizon of 4 s.
fn generate_rows(rng: &mut ChaCha8Rng) -> Vec<(f64, f64)> {
    let end_tenths = *[7, 18, 31, 40, 55].choose(rng).unwrap();
    let mut tenths: Vec<i32> = (0..end_tenths).filter(|&tenth| tenth == 0 || rng.random_bool(0.25)).collect();
    tenths.push(end_tenths);
    tenths.into_iter().map(|tenth| (f64::from(tenth) / 10.0, f64::from(rng.random_range(0..4)))).collect()
}

/// The name and verdict of each requirement, with a search's verdicts in the words of the monitor.
fn collect_verdicts(result: &Value) -> Vec<(String, String)> {
    let requirements = result["requirements"].as_array().unwrap().iter();
    let verdicts = requirements.map(|requirement| {
        let verdict = match requirement["verdict"].as_str().unwrap() {
            "not-violated" => "satisfied",
            "undecided" => "inconclusive",
            verdict => verdict,
        };
        (requirement["name"].as_str().unwrap().into(), verdict.into())
    });
    verdicts.collect()
}

fn create_case(policy: &str, rng: &mut ChaCha8Rng) -> TestDirectory {
    let rows = generate_rows(rng);
    let csv_rows: String = rows.iter().map(|(time, value)| format!("{time},{value}\n")).collect();
    let (time, values): (Vec<f64>, Vec<f64>) = rows.into_iter().unzip();
    let requirements: String =
        (0..FORMULAS_PER_CASE).map(|index| format!("r{index} = '{}'\n", generate_formula(rng))).collect();
    let directory = TestDirectory::with_simulator(
        &format!(
            "early_termination = '{policy}'\n[parameters.k]\nvalues = [1]\n[requirements]\n{requirements}"
        ),
        &format!("reply.update(time={time:?}, outputs={{'y': {values:?}}})"),
    );
    directory.write("told.csv", format!("time,y\n{csv_rows}"));
    directory.write("input.csv", "time,k\n0,1\n");
    directory
}

fn monitor_online(directory: &TestDirectory) -> Value {
    let mut command = directory.create_falsum_command("monitor - --problem p.toml --json");
    let output = CommandOutput::capture(command.stdin(File::open(directory.path("simulated.csv")).unwrap()));
    serde_json::from_str(output.stdout.lines().last().expect(&output.stderr)).unwrap()
}

#[test]
fn all_routes_give_the_same_verdicts() {
    let mut all_verdicts = Vec::new();
    for (seed, policy) in (0..CASE_COUNT).zip(POLICIES.into_iter().cycle()) {
        let directory = create_case(policy, &mut ChaCha8Rng::seed_from_u64(seed));
        let case = format!("{}{}", directory.read("p.toml"), directory.read("told.csv"));
        let run_command = |arguments: &str| collect_verdicts(&directory.run_falsum(arguments).parse_json());
        let expected = collect_verdicts(&directory.run_random_search("--budget 1").parse_json());

        let mut violated = expected.clone();
        violated.retain(|(_, verdict)| verdict == "violated");
        assert_eq!(run_command("replay r --json"), violated, "replay of\n{case}");

        directory.write("simulated.csv", directory.run_falsum("simulate p.toml --input input.csv").stdout);
        assert_eq!(
            run_command("monitor simulated.csv --problem p.toml --json"),
            expected,
            "monitor of\n{case}"
        );

        // A stream may end for any reason, so its end is never a violation.
        if policy != "violation" {
            assert_eq!(collect_verdicts(&monitor_online(&directory)), expected, "online monitor of\n{case}");
        }

        directory.run_falsum("ask a --problem p.toml --strategy random --budget 1").assert_exit_code(0);
        assert_eq!(run_command("tell a told.csv --json"), expected, "tell of\n{case}");
        all_verdicts.extend(expected.into_iter().map(|(_, verdict)| verdict));
    }
    for expected in ["violated", "satisfied", "inconclusive"] {
        assert!(all_verdicts.iter().filter(|verdict| *verdict == expected).count() >= 10, "{expected}");
    }
}
