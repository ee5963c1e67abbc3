//! The directories in `tests/data/project-format-1`, which falsum wrote in `/tmp/project` before runs had
//! `snapshot.json` or a relative path to their problem.

use std::fs::File;
use std::time::{Duration, SystemTime};

use crate::support::TestDirectory;
use serde_json::Value;

fn copy_project() -> TestDirectory {
    let directory = TestDirectory::new();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/project-format-1/.");
    assert!(directory.create_command("cp").args(["-R", source, "."]).status().unwrap().success());
    directory
}

/// Writes the report of the run `name`, and returns its stored result.
fn report_run(directory: &TestDirectory, name: &str) -> Value {
    directory.run_falsum(&format!("report {name}")).assert_exit_code(0);
    assert!(directory.read(&format!("{name}/report.html")).contains("</html>"));
    serde_json::from_str(&directory.read(&format!("{name}/result.json"))).unwrap()
}

#[test]
fn shrunk_run_opens_reports_and_resumes() {
    let directory = copy_project();
    let stored = report_run(&directory, "run");
    let resumed = directory.run_falsum("resume run --budget 6 --json").assert_exit_code(1).parse_json();
    assert_eq!(resumed["simulations"], 6);
    for key in ["verdict", "robustness", "simulations", "counterexample"] {
        assert_eq!(resumed["requirements"][0][key], stored["requirements"][0][key]);
    }
    directory
        .run_falsum("replay run")
        .assert_exit_code(1)
        .assert_output_contains(&["counterexamples/low.csv: violated", "shrunk/low.csv: violated"]);
    let shrunk = directory.run_falsum("shrink run --json").assert_exit_code(0).parse_json();
    assert_eq!(shrunk["requirements"][0]["robustness"], -0.5);
}

#[test]
fn run_without_snapshot_refuses_a_changed_file() {
    let directory = copy_project();
    directory.write("trace.csv", "changed");
    let file = File::options().write(true).open(directory.path("trace.csv")).unwrap();
    file.set_modified(SystemTime::now() + Duration::from_mins(1)).unwrap();
    directory
        .run_falsum("resume mine")
        .assert_exit_code(2)
        .assert_output_contains(&["`trace.csv` has changed"]);
}

#[test]
fn studies_open_report_and_resume() {
    let directory = copy_project();
    for (name, key, budget) in [("mine", "unknowns", 5), ("conform", "epsilon", 6)] {
        let stored = report_run(&directory, name);
        assert_eq!(
            directory.run_falsum(&format!("resume {name} --json")).assert_exit_code(0).parse_json()[key],
            stored[key]
        );
        let resumed = directory
            .run_falsum(&format!("resume {name} --budget {budget} --json"))
            .assert_exit_code(0)
            .parse_json();
        assert_eq!(resumed["simulations"], budget);
    }
}

#[test]
fn ask_tell_run_opens_reports_and_resumes() {
    let directory = copy_project();
    report_run(&directory, "ask");
    let pending_input = directory.read("ask/asked/2.csv");
    assert_eq!(directory.run_falsum("ask ask").assert_exit_code(0).stdout, pending_input);
    directory.write("trace.csv", "time,y\n0,0\n2,7\n");
    assert_eq!(
        directory.run_falsum("tell ask trace.csv --json").assert_exit_code(1).parse_json()["simulations"],
        2
    );
}

#[test]
fn experiment_opens_reports_and_resumes() {
    let directory = copy_project();
    let stored_trials = directory.read("compare/trials.csv");
    directory.run_falsum("compare experiment.toml --out compare --report-only").assert_exit_code(0);
    assert_eq!(directory.read("compare/trials.csv"), stored_trials);
    directory.write("experiment.toml", directory.read("experiment.toml").replace("seeds = 2", "seeds = 3"));
    directory
        .run_falsum("compare experiment.toml --out compare --trust-builds")
        .assert_exit_code(0)
        .assert_output_contains(&["2 trials to run"]);
}
