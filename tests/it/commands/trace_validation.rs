//! Traces with their own timestamps: samples past the horizon, time units, logged inputs and counterexample files.

use falsum::signal::CsvTable;

use super::fixture::{INPUT_TABLE, SAFE_REQUIREMENT};
use crate::support::TestDirectory;

/// A directory whose run `r` waits for the trace of the constant input `u = 0.5`.
fn create_waiting_run() -> TestDirectory {
    let directory = TestDirectory::new();
    let system = "[system]\nhorizon = 4\nstep = 0.1\noutputs = ['y']";
    let inputs = "[inputs.u]\nrange = [0, 1]\nsegments = 1\n[constraints]\nmiddle = 'u == 0.5'";
    directory.write("p.toml", format!("{system}\n{inputs}\n{SAFE_REQUIREMENT}"));
    directory.run_falsum("ask r --problem p.toml --strategy random --budget 1").assert_exit_code(0);
    directory
}

/// A log of 41 samples with `u = 0.5` and `y = 0`, except for the `row` at t = 2.
fn format_log(row: &str) -> String {
    let format_row = |index: i32| match index {
        20 => format!("2,{row}\n"),
        _ => format!("{},0.5,0\n", f64::from(index) / 10.0),
    };
    format!("time,u,y\n{}", (0..=40).map(format_row).collect::<String>())
}

#[test]
fn samples_past_the_horizon_decide_nothing() {
    for last_value in ["9", "None"] {
        let behaviour = format!("reply.update(time=[0, 3, 8], outputs={{'y': [0, 1, {last_value}]}})");
        let directory =
            TestDirectory::with_simulator(&format!("{INPUT_TABLE}{SAFE_REQUIREMENT}"), &behaviour);
        let result = directory.run_random_search("--budget 1").assert_exit_code(0).parse_json();
        assert_eq!(result["requirements"][0]["robustness"], 1.0);
    }
    let directory = create_waiting_run();
    directory.write("t.csv", "time,u,y\n0,0.5,0\n4,0.5,0\n8,7,9\n");
    directory.run_falsum("tell r t.csv").assert_exit_code(0);
}

#[test]
fn trace_in_another_time_unit_is_refused() {
    for factor in ["1000", "1 / 60"] {
        let behaviour = format!("reply['time'] = [t * {factor} for t in request['time']]\ny[-1] = 9");
        let directory =
            TestDirectory::with_simulator(&format!("{INPUT_TABLE}{SAFE_REQUIREMENT}"), &behaviour);
        directory.run_random_search("--budget 1").assert_exit(3, "must be in seconds");
    }
    let directory = create_waiting_run();
    directory.write("t.csv", "time,y\n0,0\n2000,9\n4000,0\n");
    directory.run_falsum("tell r t.csv").assert_exit(2, "must be in seconds");
}

#[test]
fn tell_refuses_a_logged_input_that_is_wrong_at_one_sample() {
    let directory = create_waiting_run();
    for (row, message) in [
        ("1.5,9", "`u` is 1.5 at t = 2, outside its range [0, 1]"),
        ("1,9", "`u` is 1 at t = 2, but 0.5 was requested"),
    ] {
        directory.write("t.csv", format_log(row));
        directory.run_falsum("tell r t.csv").assert_exit(2, message);
    }
    directory.write("t.csv", format_log("0.52,9"));
    directory.run_falsum("tell r t.csv").assert_exit_code(1);
}

#[test]
fn counterexample_file_reproduces_a_trace_with_its_own_timestamps() {
    let own_timestamps = "reply.update(time=[0, 1.7, 4], outputs={'y': [0, sum(u[:4]), 9 + sum(u)]})";
    let failure_on_last_input = "reply['outputs']['y'] = [0, 9 + u[2], None] + [0] * 6";
    for behaviour in [own_timestamps, failure_on_last_input] {
        let input = "[inputs.u]\nrange = [0, 1]\nsegments = 8\n";
        let directory = TestDirectory::with_simulator(&format!("{input}{SAFE_REQUIREMENT}"), behaviour);
        directory.run_random_search("--budget 1").assert_exit_code(1);
        let output = directory.run_falsum("simulate p.toml --input r/counterexamples/safe.csv");
        let simulated = CsvTable::parse("stdout", &output.stdout.replace("NaN", "0")).unwrap();
        let counterexample = CsvTable::read(directory.path("r/counterexamples/safe.csv")).unwrap();
        let get_peak = |table: &CsvTable| table.get_column("y").unwrap().iter().copied().fold(0.0, f64::max);
        assert_eq!(get_peak(&simulated), get_peak(&counterexample), "{behaviour}");
    }
}
