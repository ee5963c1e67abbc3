//! An undecided requirement is a pass in no output.

use serde_json::Value;

use super::fixture::{INPUT_TABLE, SAFE_REQUIREMENT};
use crate::support::TestDirectory;

/// Runs `p.toml` with `options`, and asserts that every output calls `requirement` undecided for `reason`.
#[track_caller]
fn assert_run_is_undecided(directory: &TestDirectory, options: &str, requirement: &str, reason: &str) {
    let output =
        directory.run_falsum(&format!("run p.toml --strategy random --out r --junit r.xml {options}"));
    output.assert_exit_code(3).assert_output_contains(&[&format!("{requirement}: undecided"), reason]);

    let result: Value = serde_json::from_str(&directory.read("r/result.json")).unwrap();
    assert_eq!(result["verdict"], "undecided");
    assert_eq!(result["requirements"][0]["verdict"], "undecided");
    assert!(result["requirements"][0]["remark"].as_str().unwrap().contains(reason), "{result}");
    assert!(directory.read("r.xml").contains(r#"failures="0" errors="1""#));

    let report = directory.read("r/report.html");
    assert!(report.contains(">Undecided<") && report.contains(reason) && !report.contains("Not violated"));
    directory.run_falsum("report r").assert_exit_code(0);
    assert_eq!(directory.read("r/report.html"), report);
    directory.run_falsum("resume r --expect violated").assert_exit_code(3);
    directory.run_falsum("resume r --expect not-violated").assert_exit_code(3);
}

#[test]
fn model_that_blocks_at_the_start_is_undecided() {
    let directory = TestDirectory::new();
    directory.write("m.model.toml", "may_halt = true\ninvariant = 'x <= 0'\nvariables.x = 0\nflow.x = 1");
    let system = "[system]\nmodel = 'm.model.toml'\nhorizon = 5\nstep = 1";
    directory.write("p.toml", format!("{system}\n[requirements]\nrises = 'eventually[0,4] (x > 100)'"));
    assert_run_is_undecided(&directory, "--budget 5", "rises", "1 simulation ended early");
}

#[test]
fn run_without_simulations_is_undecided() {
    let directory = TestDirectory::with_simulator(&format!("{INPUT_TABLE}{SAFE_REQUIREMENT}"), "");
    assert_run_is_undecided(&directory, "--budget 0", "safe", "no trace could be evaluated");
}

#[test]
fn run_with_a_failed_simulation_is_undecided() {
    let directory =
        TestDirectory::with_simulator(&format!("{INPUT_TABLE}{SAFE_REQUIREMENT}"), "if n == 2: sys.exit(1)");
    assert_run_is_undecided(&directory, "--budget 3", "safe", "1 simulation failed");
}

#[test]
fn run_with_only_inconclusive_traces_is_undecided() {
    let directory = TestDirectory::with_simulator(
        &format!("{INPUT_TABLE}[requirements]\nlong = 'always[0,9] (y < 2)'"),
        "",
    );
    assert_run_is_undecided(&directory, "--budget 3", "long", "a window passes the horizon on every trace");
}

#[test]
fn replay_with_an_inconclusive_trace_is_undecided() {
    let directory = TestDirectory::with_simulator(
        &format!("{INPUT_TABLE}[requirements]\nlong = 'always[0,9] (y < 2)'"),
        "y[1] = 3",
    );
    directory.run_random_search("--budget 1").assert_exit_code(1);
    directory.write_simulator("");
    let result = directory.run_falsum("replay r --json").assert_exit_code(3).parse_json();
    assert_eq!(result["requirements"][0]["verdict"], "inconclusive");
}

#[test]
fn study_with_a_failed_simulation_is_undecided() {
    for command in ["mine p.toml --unknown limit=0..5", "conform p.toml p.toml --epsilon 1"] {
        let requirements = "[constants]\nlimit = 2\n[requirements]\nsafe = 'always (y < limit)'";
        let directory =
            TestDirectory::with_simulator(&format!("{INPUT_TABLE}{requirements}"), "if n == 3: sys.exit(1)");
        let output = directory.run_falsum(&format!("{command} --strategy random --budget 6 --out r --json"));
        assert_eq!(output.assert_exit_code(3).parse_json()["verdict"], "undecided");
        assert!(directory.read("r/report.html").contains("undecided, as 1 simulation failed"));
    }
}

#[test]
fn inconclusive_monitor_result_is_a_junit_error() {
    let directory = TestDirectory::new();
    directory.write("t.csv", "time,y\n0,1\n1,1\n");
    directory.run_falsum("monitor t.csv --formula always[0,9](y<2) --junit t.xml").assert_exit_code(3);
    assert!(directory.read("t.xml").contains(r#"failures="0" errors="1" skipped="0""#));
}

#[test]
fn run_with_some_inconclusive_traces_reports_their_count() {
    let requirement = "[requirements]\nlong = '(always (y < 3)) and eventually[0,9] (y > 2)'";
    let directory =
        TestDirectory::with_simulator(&format!("{INPUT_TABLE}{requirement}"), "if n == 2: y[1] = 2.5");
    let output = directory.run_falsum("run p.toml --strategy random --budget 3 --out r --junit r.xml");
    output.assert_exit_code(0).assert_output_contains(&["long: not violated", "2 traces"]);

    let result: Value = serde_json::from_str(&directory.read("r/result.json")).unwrap();
    assert_eq!(result["requirements"][0]["inconclusive_traces"], 2);
    for file in ["r.xml", "r/report.html"] {
        assert!(directory.read(file).contains("2 traces"), "{file}");
    }
}
