use serde_json::json;

use super::fixture::{INPUT_TABLE, SAFE_REQUIREMENT, parse_numbers};
use crate::support::TestDirectory;

const LOW: &str = "[requirements]\nlow = 'always (y < 0.9)'\n";

#[test]
fn new_requirement_is_evaluated_on_trusted_traces() {
    let directory = TestDirectory::with_simulator(&format!("{INPUT_TABLE}{SAFE_REQUIREMENT}"), "");
    directory.run_random_search("--budget 30").assert_exit_code(0);
    // A finer input shape still holds the old inputs.
    for (input, out) in [(INPUT_TABLE.into(), "same"), (INPUT_TABLE.replace("= 2", "= 4"), "finer")] {
        directory.write_problem(&format!("{input}{LOW}"));
        let result = directory
            .run_falsum(&format!("run p.toml --history r --history r --trust-files --out {out} --json"))
            .assert_exit_code(1)
            .parse_json();
        assert_eq!((&result["simulations"], &result["imported"]), (&json!(0), &json!(30)));
        assert_eq!(directory.run_falsum(&format!("resume {out} --json")).parse_json(), result);
    }
    assert_eq!(directory.read_requests().len(), 30);
    directory.run_falsum("replay finer").assert_exit_code(1);
}

#[test]
fn infeasible_imported_input_is_not_a_counterexample() {
    let directory = TestDirectory::with_simulator(&format!("{INPUT_TABLE}{LOW}"), "");
    directory.run_random_search("--budget 99").assert_exit_code(1);
    directory.write_problem(&format!("{}{LOW}", INPUT_TABLE.replace("1]", "0.8]")));
    directory.run_falsum("run p.toml --history r --trust-files --budget 5").assert_exit_code(0);
}

#[test]
fn trusted_input_is_not_simulated_again() {
    let directory = TestDirectory::with_simulator(&format!("{INPUT_TABLE}{SAFE_REQUIREMENT}"), "");
    directory.run_random_search("--budget 5").assert_exit_code(0);
    directory
        .run_falsum("run p.toml --strategy random --history r --trust-files --budget 5")
        .assert_exit_code(0);
    let inputs: std::collections::HashSet<String> =
        directory.read_requests().iter().map(|request| request["inputs"].to_string()).collect();
    assert_eq!(inputs.len(), 10);
}

#[test]
fn counterexample_of_a_changed_system_is_simulated_first() {
    let directory = TestDirectory::with_simulator(&format!("{INPUT_TABLE}{LOW}"), "");
    directory.run_random_search("--budget 99").assert_exit_code(1);
    let request_count = directory.read_requests().len();
    let counterexample = directory.read_requests().pop().unwrap();

    directory.write_simulator("y[:] = [value / 2 for value in u]");
    let result = directory
        .run_falsum("run p.toml --history r --budget 3 --json")
        .assert_exit_code(0)
        .assert_output_contains(&["training data only"])
        .parse_json();
    assert!(result["requirements"][0]["robustness"].as_f64().unwrap() > 0.39);
    assert_eq!(directory.read_requests()[request_count]["inputs"], counterexample["inputs"]);
    directory
        .run_falsum("replay r")
        .assert_exit_code(0)
        .assert_output_contains(&["satisfied", "the run recorded -"]);

    directory.write_simulator("# not fixed at all");
    assert_eq!(
        directory.run_falsum("run p.toml --history r --json").assert_exit_code(1).parse_json()["simulations"],
        1
    );
}

#[test]
fn imported_trace_is_not_a_counterexample_after_a_data_file_changes() {
    let directory = TestDirectory::with_simulator(
        &format!("{INPUT_TABLE}{LOW}"),
        "y[:] = [float(open('gain').read()) * x for x in u]",
    );
    directory.write("gain", "1");
    directory.run_random_search("--budget 99").assert_exit_code(1);
    directory.write("gain", "0.5");
    directory.run_falsum("run p.toml --history r --budget 3").assert_exit_code(0);
}

#[test]
fn noisy_counterexample_is_simulated_with_its_stored_seed() {
    let directory = TestDirectory::with_simulator(
        &format!("noisy = true\n{INPUT_TABLE}{LOW}"),
        "y[:] = [request['seed'] % 8 == 0 for x in u]",
    );
    directory.write("notes", "before");
    directory.run_random_search("--budget 99").assert_exit_code(1);
    directory.write("notes", "after");
    let seed = directory.read_requests().pop().unwrap()["seed"].clone();
    let again = directory
        .run_falsum("run p.toml --history r --seed 5 --budget 1 --json")
        .assert_exit_code(1)
        .parse_json();
    assert_eq!(again["simulations"], 1);
    assert_eq!(directory.read_requests().pop().unwrap()["seed"], seed);
}

#[test]
fn imported_trace_of_a_built_in_model_is_a_counterexample() {
    let directory = TestDirectory::new();
    directory.run_falsum("run at-1 --requirement AT2 --out r").assert_exit_code(1);
    let again = directory
        .run_falsum("run at-1 --requirement AT2 --history r --json")
        .assert_exit_code(1)
        .parse_json();
    assert_eq!(again["simulations"], 0);
}

#[test]
fn csv_log_is_training_data_only() {
    let directory = TestDirectory::with_simulator(&format!("{INPUT_TABLE}{SAFE_REQUIREMENT}"), "");
    directory.write("log.csv", "time,u,y\n100,0.25,0\n102,0.75,5\n109,0.75,0\n");
    assert_eq!(
        directory
            .run_falsum("run p.toml --history log.csv --budget 3 --json")
            .assert_exit_code(0)
            .parse_json()["imported"],
        1
    );
    assert_eq!(parse_numbers(&directory.read_requests()[0]["inputs"]["u"])[3..5], [0.25, 0.75]);

    // A log that ends before the horizon is a prefix.
    directory.write("log.csv", "time,u,y\n0,0,0\n1,0,0");
    let output = directory.run_falsum("run p.toml --history log.csv --budget 1 --json").assert_exit_code(0);
    assert_eq!(output.parse_json()["imported"], 1);

    directory.write("log.csv", "time,y\n0,0\n4,0");
    directory
        .run_falsum("run p.toml --history log.csv")
        .assert_exit_code(2)
        .assert_output_contains(&["log.csv", "`u`"]);
}

#[test]
fn changed_python_module_is_named_in_the_notice() {
    let directory = TestDirectory::with_simulator(
        &format!("{INPUT_TABLE}{LOW}"),
        "import plant.gains; y[:] = [plant.gains.K * x for x in u]",
    );
    std::fs::create_dir(directory.path("plant")).unwrap();
    directory.write("plant/__init__.py", "");
    directory.write("plant/gains.py", "K = 1");
    directory.run_random_search("--budget 99").assert_exit_code(1);
    directory.write("plant/gains.py", "K = 0.5");
    directory
        .run_falsum("run p.toml --history r --budget 2")
        .assert_exit_code(0)
        .assert_output_contains(&["gains.py` has changed"]);
}

#[test]
fn shrunk_counterexample_is_simulated_after_a_fix() {
    let directory = TestDirectory::with_simulator(&format!("{INPUT_TABLE}{LOW}"), "");
    directory.run_random_search("--budget 99").assert_exit_code(1);
    directory.run_falsum("shrink r").assert_exit_code(0);
    directory.write_simulator("y[:] = [x if len(set(u)) == 1 else 0 for x in u]");
    directory
        .run_falsum("replay r")
        .assert_exit_code(1)
        .assert_output_contains(&["counterexamples/low.csv: satisfied", "shrunk/low.csv: violated"]);
    assert_eq!(
        directory.run_falsum("run p.toml --history r --json").assert_exit_code(1).parse_json()["simulations"],
        2
    );
}
