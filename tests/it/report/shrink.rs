//! `falsum shrink`.

use std::collections::HashSet;

use serde_json::json;

use super::fixture::{create_test_directory, extract_text};
use crate::support::{TestDirectory, assert_contains_all};

const PULSE: &str = "[inputs.u]\nrange = [0, 10]\nsegments = 8\n[inputs.idle]\nrange = [-1, 3]\nsegments = 8\n\
                     [parameters.mass]\nrange = [1000, 2000]\n\
                     [requirements]\npulse = 'not ((always[2,2.5] y > 6.2) and (always[5,5.5] y < 3))'";

#[test]
fn at1_shrinks_to_constant_inputs() {
    let directory = TestDirectory::new();
    directory.run_falsum("run at-2 --requirement AT1 --out r").assert_exit(1, "violated");
    let shrunk = &directory.run_falsum("shrink r --json").assert_exit(0, "").parse_json()["requirements"][0];
    assert_eq!(shrunk["inputs"], json!(["throttle = 100 throughout", "brake = 0 throughout"]));
    let counterexample_path = format!("r/{}", shrunk["counterexample"].as_str().unwrap());
    assert_eq!(
        directory.run_falsum(&format!("simulate at-2 --input {counterexample_path}")).stdout,
        directory.read(&counterexample_path)
    );
    directory
        .run_falsum(&format!("monitor {counterexample_path} --formula always[0,20](speed<120)"))
        .assert_exit(1, "120.2 at t = 20 s");
}

#[test]
fn shrink_keeps_the_pulse_and_resets_other_values_to_neutral() {
    let directory = create_test_directory(&["y"], "", PULSE);
    let search_count =
        directory.run_falsum("run p.toml --strategy random --out r --json").parse_json()["simulations"]
            .as_u64()
            .unwrap();
    let journal = directory.read("r/journal.jsonl");
    let mut shrink_count = 0;
    // The first budget is too small, the second suffices, and the third call has no candidate left.
    let results = [3, 200, 200].map(|budget| {
        let result = directory
            .run_falsum(&format!("shrink r --budget {budget} --json"))
            .assert_exit(0, "")
            .parse_json();
        shrink_count += result["simulations"].as_u64().unwrap();
        assert_eq!(directory.read_requests().len() as u64, search_count + shrink_count);
        result
    });
    assert_eq!(results[0]["simulations"], 3);
    assert_eq!(results[2]["simulations"], 0);
    assert_eq!(results[0]["requirements"][0]["budget_spent"], true);
    let inputs = json!(["u = 10 from 0 s, 0 from 3 s", "idle = 0 throughout", "mass = 1500"]);
    assert_eq!(results[2]["requirements"][0]["inputs"], inputs);

    let distinct_inputs: HashSet<String> = directory
        .read_requests()
        .iter()
        .map(|request| format!("{}{}", request["inputs"], request["parameters"]))
        .collect();
    assert_eq!(distinct_inputs.len() as u64, search_count + shrink_count);
    assert_eq!(directory.read("r/shrunk/journal.jsonl").matches("\"finished\"").count() as u64, shrink_count);
    assert_eq!(directory.read("r/journal.jsonl"), journal);
    assert_contains_all(
        &extract_text(&directory.read("r/report.html")),
        &["A simpler counterexample", "idle = 0 throughout"],
    );
}

#[test]
fn every_shrink_candidate_is_feasible() {
    let problem = "noisy = true\n\
                   [inputs.u]\nrange = [0, 10]\nsegments = 4\nrate = 2\ninterpolation = 'linear'\n\
                   [inputs.gear]\nvalues = [1, 2, 5]\nsegments = 3\ndwell = 1.5\n\
                   [inputs.given]\nfile = 'given.csv'\n\
                   [parameters.a]\nrange = [0, 9]\ntype = 'integer'\n[parameters.b]\nrange = [0, 1]\n\
                   [constraints]\nsum = 'a + 10 * b >= 7.3'\n\
                   [requirements]\nr = '(y > 3) or (eventually[7,8] y < 6) or (always gear < 5)'";
    let directory = create_test_directory(&["y"], "", problem);
    directory.write("given.csv", "time,given\n0,1\n4,2\n");
    directory.run_falsum("run p.toml --strategy random --out r").assert_exit(1, "violated");
    let search_count = directory.read_requests().len();
    let shrunk = &directory.run_falsum("shrink r --json").assert_exit(0, "").parse_json()["requirements"][0];
    assert!(shrunk["after"]["jumps"].as_u64() < shrunk["before"]["jumps"].as_u64(), "{shrunk}");
    let requests = directory.read_requests();
    for request in &requests[search_count..] {
        let read_input =
            |name: &str| serde_json::from_value::<Vec<f64>>(request["inputs"][name].clone()).unwrap();
        let [a, b] = ["a", "b"].map(|name| request["parameters"][name].as_f64().unwrap());
        assert!(a.fract() == 0.0 && a + 10.0 * b >= 7.3, "{request}");
        assert!(
            read_input("u").array_windows().all(|&[from, to]| (to - from).abs() <= 0.5 + 1e-9),
            "{request}"
        );
        let gear = read_input("gear");
        assert!(gear.chunk_by(f64::eq).all(|run| run.len() >= 6 && [1.0, 2.0, 5.0].contains(&run[0])));
        assert_eq!(request["inputs"]["given"], requests[0]["inputs"]["given"]);
        assert_eq!(request["seed"], requests[search_count - 1]["seed"]);
    }
}

#[test]
fn failed_simulation_is_not_a_counterexample() {
    let directory = create_test_directory(
        &["y"],
        "if 0 in inputs['idle']: reply = {'id': request['id'], 'error': 'stalled'}",
        PULSE,
    );
    directory.run_falsum("run p.toml --strategy random --out r").assert_exit(1, "violated");
    let result = directory.run_falsum("shrink r --budget 30 --json").assert_exit(0, "").parse_json();
    assert!(result["failed_simulations"].as_u64().unwrap() > 0);
    assert!(!result["requirements"][0]["inputs"][1].as_str().unwrap().starts_with("idle = 0 "), "{result}");
}

#[test]
fn shrink_requires_a_counterexample_of_the_same_system() {
    let directory = create_test_directory(&["y"], "", &format!("{PULSE}\nsafe = 'always (y < 11)'"));
    directory.run_falsum("run p.toml --strategy random --budget 40 --out r").assert_exit(1, "violated");
    directory.run_falsum("shrink r --requirement safe").assert_exit(2, "no counterexample to `safe`");
    directory.run_falsum("shrink r --requirement plus").assert_exit(2, "did you mean `pulse`");
    directory.write("sim.py", directory.read("sim.py") + "# changed\n");
    directory.run_falsum("shrink r").assert_exit(2, "`sim.py` has changed");
    assert!(!directory.path("r/shrunk").exists());
}
