//! `estimate` and `run --repeats`, on a noisy simulator in a process.

use std::collections::HashSet;

use serde_json::Value;

use super::fixture::{INPUT_TABLE, SAFE_REQUIREMENT, parse_numbers};
use crate::support::{CommandOutput, TestDirectory, wait_until};

/// `y` is `a` plus a uniform number from 0 to 1.
const NOISE: &str = "import random\n\
    y[:] = [request['parameters'].get('a', 0) + random.Random(request['seed']).random()] * len(y)";

fn create_noisy_directory(problem_suffix: &str) -> TestDirectory {
    TestDirectory::with_simulator(&format!("noisy = true\n{problem_suffix}"), NOISE)
}

fn create_parameter_directory(limit: f64) -> TestDirectory {
    create_noisy_directory(&format!(
        "[parameters.a]\nrange = [0, 1]\n[requirements]\nr = 'always (y < {limit})'"
    ))
}

fn interval_contains(interval: &Value, value: f64) -> bool {
    matches!(parse_numbers(interval)[..], [low, high] if low <= value && value <= high)
}

fn collect_seeds(requests: &[Value]) -> HashSet<u64> {
    requests.iter().map(|request| request["seed"].as_u64().unwrap()).collect()
}

#[test]
fn estimate_counts_every_simulation_and_starts_each_worker_once() {
    let directory = create_noisy_directory("[requirements]\nr = 'always (y < 0.8)'");
    let result = directory
        .run_falsum("estimate p.toml --half-width 0.06 --confidence 0.99 --jobs 2 --json")
        .assert_exit_code(0)
        .parse_json();
    assert!(interval_contains(&result["requirements"][0]["violation_probability"], 0.2));
    assert_eq!(result["simulations"], directory.read_requests().len());
    assert_eq!(result["requirements"][0]["simulations"], result["simulations"]);
    assert!(
        directory.count_starts() <= 2
            && collect_seeds(&directory.read_requests()).iter().all(|&seed| seed < 1 << 31)
    );
    assert_eq!(
        directory.run_falsum("estimate p.toml --half-width 0.06 --confidence 0.99 --json").parse_json(),
        result
    );
}

#[test]
fn exit_code_reflects_verdict_precision_and_errors() {
    let directory = create_noisy_directory("[requirements]\nr = 'always (y < 0.8)'");
    directory
        .run_falsum("estimate p.toml --threshold 0.6")
        .assert_exit_code(0)
        .assert_output_contains(&["below the threshold"]);
    directory
        .run_falsum("estimate p.toml --threshold 0.01")
        .assert_exit_code(1)
        .assert_output_contains(&["above the threshold"]);
    directory
        .run_falsum("estimate p.toml --budget 20")
        .assert_exit_code(3)
        .assert_output_contains(&["wider than was asked", "budget is spent"]);
    directory
        .run_falsum("estimate p.toml --rare")
        .assert_exit_code(2)
        .assert_output_contains(&["no distribution to shift"]);
    directory
        .run_falsum("estimate p.toml --confidence 95")
        .assert_exit_code(2)
        .assert_output_contains(&["such as 0.95"]);
    directory
        .run_falsum("estimate p.toml --half-width nan")
        .assert_exit_code(2)
        .assert_output_contains(&["half-width"]);
    directory.write_simulator("reply = {'id': request['id'], 'error': 'no licence'}");
    directory
        .run_falsum("estimate p.toml")
        .assert_exit_code(2)
        .assert_output_contains(&["no licence", "5 simulations (5 failed)"]);
}

#[cfg(unix)]
#[test]
fn interrupt_reports_the_current_interval() {
    let directory = create_noisy_directory("[requirements]\nr = 'always (y < 0.8)'");
    directory.write_simulator(&format!("{NOISE}\nif n > 100: time.sleep(100)"));
    let child = directory.spawn_falsum("estimate p.toml --json");
    wait_until(|| directory.read_log_lines("requests").len() > 100);
    // SAFETY: it only sends a signal to our own child.
    unsafe { libc::kill(child.id() as i32, libc::SIGINT) };
    let result = CommandOutput::from(child.wait_with_output().unwrap()).assert_exit_code(130).parse_json();
    let interval = &result["requirements"][0]["violation_probability"];
    assert!(
        result["simulations"] == 100 && interval_contains(interval, 0.2) && !interval_contains(interval, 0.5),
        "{result}"
    );
}

#[test]
fn chosen_input_is_measured_on_unused_seeds_and_is_reusable() {
    let directory = create_parameter_directory(1.5);
    let command = "estimate p.toml --half-width 0.1 --json";
    let result = directory
        .run_falsum(&format!("{command} --choices max --save-inputs chosen"))
        .assert_exit_code(0)
        .parse_json();
    let requirement = &result["requirements"][0];
    let requests = directory.read_requests();
    let (search, measurement) =
        requests.split_at(requirement["search_simulations"].as_u64().unwrap() as usize);
    assert!(!search.is_empty() && collect_seeds(search).is_disjoint(&collect_seeds(measurement)));
    assert!(requirement["choices"]["a"].as_f64().unwrap() > 0.9);
    let repeated =
        directory.run_falsum(&format!("{command} --input chosen/r.csv")).assert_exit_code(0).parse_json();
    assert_eq!(repeated["requirements"][0]["violation_probability"], requirement["violation_probability"]);
}

#[test]
fn simulate_reproduces_the_first_violation() {
    let directory = create_noisy_directory(
        "[inputs.u]\nrange = [0, 1]\nsegments = 3\n[inputs.v]\nrange = [0, 1]\nsegments = 2\n\
         [parameters.a]\nrange = [0, 1]\n[requirements]\nr = 'always (y < 1.7)'\nsafe = 'always (y < 3)'",
    );
    for options in [
        "--budget 200",
        "--budget 1200 --choices max --requirement r",
        "--budget 2000 --rare --requirement r",
    ] {
        let first_index = directory.read_requests().len();
        let result = directory.run_falsum(&format!("estimate p.toml --json {options}")).parse_json();
        let violation = &result["requirements"][0]["first_violation"];
        assert_eq!(result["requirements"][1]["first_violation"], Value::Null);

        directory.write("violation.csv", violation["input"].as_str().unwrap());
        let output = directory
            .run_falsum(&format!("simulate p.toml --input violation.csv --seed {}", violation["seed"]));
        directory.write("trace.csv", output.assert_exit_code(0).stdout);
        directory.run_falsum("monitor trace.csv --formula always(y<1.7)").assert_exit_code(1);
        let requests = directory.read_requests();
        let original =
            requests[first_index..].iter().find(|request| request["seed"] == violation["seed"]).unwrap();
        let reproduced = requests.last().unwrap();
        assert!(!std::ptr::eq(original, reproduced), "{options}");
        for key in ["seed", "inputs", "parameters"] {
            assert_eq!(original[key], reproduced[key], "{options}");
        }
    }
}

#[test]
fn summary_gives_the_seed_of_the_first_violation() {
    let directory = create_noisy_directory("[requirements]\nr = 'always (y < 0)'");
    let output = directory.run_falsum("estimate p.toml --budget 5");
    let seed = &directory.read_requests()[0]["seed"];
    output.assert_output_contains(&[&format!("  first violation: seed {seed}\n")]);

    let result = directory.run_falsum("estimate p.toml --budget 5 --json").parse_json();
    directory.write("violation.csv", result["requirements"][0]["first_violation"]["input"].as_str().unwrap());
    directory.run_falsum(&format!("simulate p.toml --input violation.csv --seed {seed}")).assert_exit_code(0);
}

#[test]
fn noisy_counterexample_replays_exactly() {
    let directory = create_parameter_directory(1.5);
    let robustness = directory.run_random_search("--seed 0").assert_exit_code(1).parse_json()["requirements"]
        [0]["robustness"]
        .clone();
    let seed = directory.read_proposals("r").last().unwrap().1;
    assert_eq!(
        directory.run_falsum("replay r --json").assert_exit_code(1).parse_json()["requirements"][0]["robustness"],
        robustness
    );
    let trace = directory
        .run_falsum(&format!("simulate p.toml --input r/counterexamples/r.csv --seed {seed}"))
        .stdout;
    assert_eq!(trace, directory.read("r/counterexamples/r.csv"));
}

#[test]
fn repeats_minimise_the_mean_and_confirm_it_on_fresh_seeds() {
    for strategy in ["auto", "random"] {
        let directory = create_parameter_directory(1.5);
        let command =
            format!("run p.toml --strategy {strategy} --repeats 8 --budget 150 --jobs 3 --out r --json");
        let result = directory.run_falsum(&command).assert_exit_code(1).parse_json();
        let requirement = &result["requirements"][0];
        let proposals = directory.read_proposals("r");
        assert!(result["simulations"] == 150 && directory.read_finished_ids("r").len() == 150);
        assert_eq!(collect_seeds(&directory.read_requests()).len(), 150);
        let (search, confirmation) = proposals.split_at(120);
        assert!(
            search
                .chunks(8)
                .chain([confirmation])
                .all(|group| group.iter().all(|(decisions, _)| *decisions == group[0].0))
        );
        let a = confirmation[0].0[0];
        assert!(a > 0.7 && directory.read("r/lowest-mean/r.csv").contains(&a.to_string()));
        assert!(interval_contains(&requirement["expectation"]["mean_interval"], 1.0 - a), "{requirement}");
        assert!(
            interval_contains(&requirement["expectation"]["violation_probability"], a - 0.5),
            "{requirement}"
        );
        assert!(requirement["verdict"] == "violated" && requirement["simulations"].as_u64() < Some(120));
        directory.run_falsum("replay r").assert_exit_code(1);
        let page = directory.read("r/report.html");
        for fragment in ["on 30 fresh seeds, mean robustness", "--repeats 8 --confirmations 30"] {
            assert!(page.contains(fragment), "{fragment}");
        }
        assert!(!page.contains("What matters most"), "15 inputs are too few, however often each is repeated");
    }
}

#[test]
fn resumed_repeats_match_an_uninterrupted_run() {
    let command = "run p.toml --repeats 4 --confirmations 10 --budget 40 --out r --json";
    let uninterrupted = create_parameter_directory(3.0);
    let result = uninterrupted.run_falsum(command).assert_exit_code(0).parse_json();
    assert!(result["simulations"] == 38 && result["requirements"][0]["expectation"]["violations"] == 0);
    // In the middle of an input's repeats, and of the confirmation.
    for request_count in [14, 33] {
        let directory = create_parameter_directory(3.0);
        directory.write_simulator(&format!(
            "{NOISE}\nif n == {request_count}: os.kill(os.getppid(), 9); sys.exit()"
        ));
        directory.run_falsum(command);
        assert_eq!(directory.run_falsum("resume r --json").assert_exit_code(0).parse_json(), result);
        assert_eq!(directory.read_proposals("r"), uninterrupted.read_proposals("r"));
    }
    uninterrupted
        .run_falsum("resume r --budget 70")
        .assert_exit_code(0)
        .assert_output_contains(&["on 10 fresh seeds, mean robustness"]);
    assert_eq!(collect_seeds(&uninterrupted.read_requests()).len(), uninterrupted.read_requests().len());
}

#[test]
fn repeats_need_noise_and_a_budget() {
    create_parameter_directory(3.0)
        .run_random_search("--repeats 10 --budget 39")
        .assert_exit_code(2)
        .assert_output_contains(&["budget must be 40 or more"]);
    TestDirectory::with_simulator(&format!("{}{}", INPUT_TABLE, SAFE_REQUIREMENT), "")
        .run_random_search("--repeats 10")
        .assert_exit_code(2)
        .assert_output_contains(&["noisy = true"]);
}
