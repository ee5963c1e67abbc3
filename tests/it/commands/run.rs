//! `falsum run` and `falsum simulate`.

use std::collections::HashSet;

use falsum::run_directory::Event;
use falsum::signal::CsvTable;
use serde_json::json;

use super::fixture::{INPUT_TABLE, SAFE_REQUIREMENT, parse_numbers};
use crate::support::TestDirectory;

#[test]
fn example_counterexample_is_reproduced_by_replay_monitor_and_simulate() {
    let directory = TestDirectory::new();
    let example_directory = concat!(env!("CARGO_MANIFEST_DIR"), "/models/examples/");
    for file in ["cruise.toml", "cruise.py"] {
        std::fs::copy(format!("{example_directory}{file}"), directory.path(file)).unwrap();
    }
    let output = directory.run_falsum("run cruise.toml --out r --json").assert_exit_code(1);
    assert_eq!(output.stdout, directory.read("r/result.json"));
    let result = output.parse_json();
    let file = "r/counterexamples/top_speed.csv";
    let requirement = &result["requirements"][0];
    assert_eq!(result["format"], 1);
    assert_eq!(result["stop_reason"], "all-violated");
    assert_eq!(requirement["verdict"], "violated");
    assert_eq!(requirement["simulations"], result["simulations"]);
    assert_eq!(requirement["counterexample"], file[2..]);

    let table = CsvTable::read(directory.path(file)).unwrap();
    let top_speed = table.get_column("speed").unwrap().iter().copied().fold(0.0, f64::max);
    assert_eq!(requirement["robustness"], 34.5 - top_speed);
    for arguments in ["replay r --json".into(), format!("monitor {file} --problem cruise.toml --json")] {
        assert_eq!(
            directory.run_falsum(&arguments).assert_exit_code(1).parse_json()["requirements"][0]["robustness"],
            requirement["robustness"]
        );
    }
    assert_eq!(
        directory.run_falsum(&format!("simulate cruise.toml --input {file}")).assert_exit_code(0).stdout,
        directory.read(file)
    );
}

#[test]
fn exhausted_budget_reports_not_violated_and_uses_one_process() {
    let directory = TestDirectory::with_simulator(
        &format!("{INPUT_TABLE}{SAFE_REQUIREMENT}"),
        "print('chatter'); print('warning', file=sys.stderr)",
    );
    let result = directory.run_random_search("--budget 100 --seed 0").assert_exit_code(0).parse_json();
    assert_eq!(result["simulations"], 100);
    assert_eq!(result["stop_reason"], "budget-spent");
    let max_input = directory
        .read_requests()
        .iter()
        .flat_map(|request| parse_numbers(&request["inputs"]["u"]))
        .fold(0.0, f64::max);
    assert_eq!(result["requirements"][0]["robustness"], 2.0 - max_input);
    assert_eq!(result["requirements"][0]["verdict"], "not-violated");
    assert_eq!(directory.read_requests().len(), 100);
    assert_eq!(directory.count_starts(), 1);
    assert_eq!(
        ["chatter", "warning"].map(|word| directory.read("r/log.txt").matches(word).count()),
        [100, 100]
    );

    directory
        .run_random_search("--budget 1")
        .assert_exit_code(2)
        .assert_output_contains(&["already holds a run"]);
    directory
        .run_falsum("run p.toml --budget 2 --expect violated")
        .assert_exit_code(1)
        .assert_output_contains(&["does not show"]);
    directory.run_falsum("replay r").assert_exit_code(0);
}

#[test]
fn simulation_is_journaled_before_next_starts() {
    let behaviour = "assert open('r/journal.jsonl').read().count('finished') == n - 1";
    TestDirectory::with_simulator(&format!("{INPUT_TABLE}{SAFE_REQUIREMENT}"), behaviour)
        .run_random_search("--budget 10")
        .assert_exit_code(0);
}

#[test]
fn invalid_options_create_no_run_directory() {
    let directory = TestDirectory::with_simulator(&format!("{INPUT_TABLE}{SAFE_REQUIREMENT}"), "");
    for (options, expected) in [
        ("--requirement sfe", &["did you mean `safe`"][..]),
        ("--effort 2", &["unknown option `effort`; choose from ", "`strata`"]),
        ("--set samplng=latin", &["did you mean `sampling`"]),
        ("--jobs 0", &["jobs"]),
        ("--counterexamples 0", &["counterexamples"]),
        ("--effort -1", &["above 0"]),
        ("--time-limit soon", &["90s"]),
        ("--history nowhere.csv", &["nowhere.csv"]),
    ] {
        directory.run_random_search(options).assert_exit_code(2).assert_output_contains(expected);
    }
    assert!(!directory.path("r").exists());
    assert_eq!(directory.count_starts(), 0);
}

#[test]
fn trigger_that_never_held_is_reported() {
    let requirements =
        "[requirements]\nidle = 'always ((u > 10) -> (y < 1))'\nlive = 'always ((u > 0.5) -> (y < 2))'";
    let directory = TestDirectory::with_simulator(&format!("{INPUT_TABLE}{requirements}"), "");
    let result = directory.run_random_search("--budget 9").assert_exit_code(0).parse_json();
    assert_eq!(result["requirements"][0]["triggers_never_held"], json!(["u > 10"]));
    assert_eq!(result["requirements"][1]["triggers_never_held"], json!([]));
    directory.run_falsum("resume r").assert_exit_code(0).assert_output_contains(&["`u > 10` never held"]);
}

#[test]
fn counterexample_files_are_distinct_and_inside_run_directory() {
    let names = ["../x", "/x", "A", "a", "con", &"é".repeat(300)];
    let requirements = names.map(|name| format!("'{name}' = 'y < 0'\n")).concat();
    let directory =
        TestDirectory::with_simulator(&format!("{INPUT_TABLE}[requirements]\n{requirements}"), "");
    let result = directory.run_random_search("--budget 1").assert_exit_code(1).parse_json();
    let files =
        (0..6).map(|index| result["requirements"][index]["counterexample"].as_str().unwrap().to_lowercase());
    assert_eq!(files.collect::<HashSet<_>>().len(), 6);
    assert_eq!(std::fs::read_dir(directory.path("r/counterexamples")).unwrap().count(), 6);
}

#[test]
fn undefined_predicate_fails_simulation_and_keeps_other_violations() {
    let directory = TestDirectory::with_simulator(
        &format!("{INPUT_TABLE}[requirements]\nroot = 'sqrt(y - 2) > 0'\nlow = 'y < 0'"),
        "",
    );
    let result = directory
        .run_random_search("--budget 2")
        .assert_exit_code(1)
        .assert_output_contains(&["undefined"])
        .parse_json();
    assert_eq!(result["failed_simulations"], 2);
    assert_eq!(result["requirements"][1]["simulations"], 1);
    assert_eq!(result["requirements"][0]["robustness"], json!(null));
}

#[test]
fn huge_output_does_not_fail_simulation() {
    let directory = TestDirectory::with_simulator(
        &format!("{INPUT_TABLE}[requirements]\nr = 'always (y < 0.999)'"),
        "if n == 1: y[3] = -1e300",
    );
    assert_eq!(
        directory.run_falsum("run p.toml --budget 20 --json").assert_exit_code(1).parse_json()["failed_simulations"],
        0
    );
}

#[test]
fn simulator_may_return_custom_timestamps() {
    let reply =
        "reply.update(time=[0, 1.1, 1.1, 4], outputs={'y': [0, 3, True, 0], 'spare': [float('nan')]})";
    let directory = TestDirectory::with_simulator(&format!("{INPUT_TABLE}{SAFE_REQUIREMENT}"), reply);
    assert_eq!(
        directory.run_random_search("--budget 1").assert_exit_code(1).parse_json()["requirements"][0]["robustness"],
        -1.0
    );
    // The file also has a row where the input changes.
    assert_eq!(
        CsvTable::read(directory.path("r/counterexamples/safe.csv")).unwrap().time(),
        [0.0, 1.1, 1.1, 2.0, 4.0]
    );
}

#[test]
fn simulate_holds_input_rows_and_rejects_invalid_input() {
    let directory = TestDirectory::with_simulator(
        &format!("{INPUT_TABLE}[parameters.p]\nrange = [0, 9]"),
        "y[0] = request['parameters']['p']",
    );
    directory.write("in.csv", "time;u;p\n0;0,25;7\n1,2;1;7\n");
    let table = CsvTable::parse(
        "out",
        &directory.run_falsum("simulate p.toml --input in.csv").assert_exit_code(0).stdout,
    )
    .unwrap();
    assert_eq!(table.get_column("y").unwrap(), [7.0, 0.25, 0.25, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0]);
    for (csv, cause) in
        [("time,u\n0,1", "`p`"), ("time,u,p\n1,1,1", "t = 0"), ("time,u,p\n0,1,1\n1,1,2", "changes")]
    {
        directory.write("in.csv", csv);
        directory
            .run_falsum("simulate p.toml --input in.csv")
            .assert_exit_code(2)
            .assert_output_contains(&["in.csv", cause]);
    }
}

#[test]
fn batches_are_reproducible_in_any_completion_order() {
    let directory = TestDirectory::with_simulator(
        &format!("{INPUT_TABLE}{SAFE_REQUIREMENT}"),
        "time.sleep(os.urandom(1)[0] / 20000)",
    );
    let results = ["a", "b"].map(|output_directory| {
        directory.run_falsum(&format!("run p.toml --jobs 3 --budget 11 --json --out {output_directory}"))
    });
    assert_eq!(results[0].parse_json(), results[1].parse_json());
    assert_eq!(directory.read_proposals("a"), directory.read_proposals("b"));
    assert_eq!(directory.read_requests().len(), 22);
    assert_eq!(directory.count_starts(), 6);
}

#[test]
fn asynchronous_workers_do_not_wait_for_slow_simulation() {
    let behaviour = "while request['id'] == 1 and len(open('requests').readlines()) < 10: time.sleep(0.01)";
    let directory =
        TestDirectory::with_simulator(&format!("timeout = 60\n{INPUT_TABLE}{SAFE_REQUIREMENT}"), behaviour);
    assert_eq!(
        directory.run_random_search("--jobs 2 --async --budget 10").assert_exit_code(0).parse_json()["simulations"],
        10
    );
    assert!(directory.read_finished_ids("r")[8..].contains(&1));
}

#[test]
fn time_limit_stops_run_and_keeps_started_simulations() {
    let directory =
        TestDirectory::with_simulator(&format!("{INPUT_TABLE}{SAFE_REQUIREMENT}"), "time.sleep(0.05)");
    let result = directory
        .run_random_search("--time-limit 0.2s")
        .assert_exit_code(0)
        .assert_output_contains(&["falsum resume r"])
        .parse_json();
    assert_eq!(result["stop_reason"], "time-limit");
    assert_eq!(result["simulations"], directory.read_requests().len());
}

#[test]
fn multiple_counterexamples_have_distinct_inputs() {
    let directory =
        TestDirectory::with_simulator(&format!("{INPUT_TABLE}[requirements]\nr = 'always (y < 0.9)'"), "");
    let result = directory
        .run_falsum("run p.toml --counterexamples 4 --out r --json")
        .assert_exit_code(1)
        .parse_json();
    let read_segment_values = |index: usize| {
        let file = format!("r/{}", result["requirements"][0]["counterexamples"][index].as_str().unwrap());
        let values = CsvTable::read(directory.path(&file)).unwrap().get_column("u").unwrap().to_vec();
        [values[0], values[8]]
    };
    let inputs = [0, 1, 2, 3].map(read_segment_values);
    for (index, input) in inputs.iter().enumerate() {
        assert!(input[0].max(input[1]) >= 0.9);
        for other in &inputs[..index] {
            assert!((input[0] - other[0]).hypot(input[1] - other[1]) > 0.07);
        }
    }
    assert_eq!(
        directory.run_falsum("replay r --json").assert_exit_code(1).parse_json()["requirements"]
            .as_array()
            .unwrap()
            .len(),
        4
    );
}

#[test]
fn launchers_are_assigned_to_workers_round_robin() {
    let launchers = "launcher = [['env', 'NODE=a'], ['env', 'NODE=b']]";
    let directory = TestDirectory::with_simulator(
        &format!("{launchers}\n{INPUT_TABLE}{SAFE_REQUIREMENT}"),
        "print('on', os.environ['NODE'])",
    );
    directory.run_random_search("--jobs 2 --budget 2").assert_exit_code(0);
    assert!(["on a", "on b"].iter().all(|line| directory.read("r/log.txt").contains(line)));
}

#[test]
fn scheduler_prioritizes_nearest_requirement_at_any_scale() {
    let list_target_indices = |scale: &str| {
        let requirements = format!("[requirements]\nfar = 'y < 100'\nnear = '{scale} * y < {scale} * 1.001'");
        let directory = TestDirectory::with_simulator(&format!("{INPUT_TABLE}{requirements}"), "");
        directory.run_random_search("--budget 40").assert_exit_code(0);
        let get_target_index =
            |event| if let Event::Proposed(candidate) = event { candidate.requirement } else { None };
        directory.read_events("r").into_iter().filter_map(get_target_index).collect::<Vec<_>>()
    };
    let unscaled_indices = list_target_indices("1");
    assert!((25..37).contains(&unscaled_indices.iter().sum::<usize>()), "{unscaled_indices:?}");
    assert_eq!(list_target_indices("1048576"), unscaled_indices);
}

#[test]
fn undefined_requirement_does_not_stop_search_for_others() {
    let requirements = "[requirements]\nnever = 'always (sqrt(y - 5) < 1)'\nsafe = 'always (y < 2)'";
    let result = TestDirectory::with_simulator(&format!("{INPUT_TABLE}{requirements}"), "")
        .run_random_search("--budget 30")
        .assert_exit_code(3)
        .parse_json();
    assert_eq!(result["stop_reason"], "budget-spent");
}

#[test]
fn exhausted_inputs_claim_no_proof_for_a_random_simulator() {
    let suffix = "[inputs.u]\nvalues = [0, 1]\nsegments = 1\n[requirements]\nr = 'always (y < 2)'";
    let directory = TestDirectory::with_simulator(suffix, "");
    directory.run_falsum("run p.toml").assert_exit(0, "only a `noisy` system repeats one");
    assert_eq!(directory.read_requests().len(), 2);
}
