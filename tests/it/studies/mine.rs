//! `falsum mine`, as a user calls it.

use falsum::run_directory::Journal;
use falsum::signal::{CsvTable, Trace};
use serde_json::{Value, json};

use super::fixture::{INPUT, INTERRUPT, assert_console_examples, count_requests, write_system};
use crate::support::TestDirectory;

const PAGE: &str = include_str!("../../../docs/mining.md");

/// `y = t u`, so at most `t`.
fn create_ramp_directory(behaviour: &str, problem_suffix: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    write_system(&directory, "p", "t * u", behaviour, &format!("{INPUT}{problem_suffix}"));
    directory
}

fn run_mine(directory: &TestDirectory, arguments: &str) -> Value {
    directory.run_falsum(&format!("mine p.toml --json {arguments}")).assert_exit(0, "").parse_json()
}

fn load_traces(directory: &TestDirectory, run_directory: &str) -> Vec<Trace> {
    let (journal, events) = Journal::read(&directory.path(run_directory)).unwrap();
    events.iter().filter_map(|event| journal.load_trace(event.outcome()?).unwrap()).collect()
}

#[test]
fn documented_examples_run_and_the_speed_limit_is_found() {
    let directory = TestDirectory::new();
    directory.write("speed.toml", PAGE.split_once("```toml\n").unwrap().1.split_once("```").unwrap().0);
    assert_console_examples(&directory, PAGE);
    for (problem, seed) in [("at-1", 1), ("at-2", 2), ("at-1", 3), ("at-2", 4)] {
        let text = falsum::problem::Problem::get_benchmark_text(problem).unwrap();
        directory.write("p.toml", text.replace("speed < 120", "speed < limit"));
        let result = run_mine(&directory, &format!("--unknown limit=0..200 --budget 30 --seed {seed}"));
        let limit = result["unknowns"]["limit"].as_f64().unwrap();
        assert!((120.15..120.25).contains(&limit) && result["simulations"] == 30, "{result}");
    }
}

#[test]
fn thresholds_and_time_bounds_match_their_closed_forms() {
    let cases = [
        ("r = 'always[0,3] (y <= k)'", "0..9", 3.0),
        ("r = 'always[0,3] (y < k)'\n[constants]\nk = 1", "0..9", 3f64.next_up()),
        ("r = 'always (not high)'\n[definitions]\nhigh = 'y > -2 * k'", "-9..9", -2.0),
        ("a = 'always[0,1] (y <= k)'\nb = 'always[0,2] (y <= k)'\nother = 'y > 1'", "0..9", 2.0),
        ("r = 'always[0,k] (y < 2.2)'", "0..4", 2.5),
        ("r = 'eventually[0,k] (y >= 1.2 * u)'", "0..4", 1.5),
        ("r = 'always[k,4] (y >= 1.2 * u)'", "0..4", 1.5),
        ("[import]\ntext = \"\"\"param k = 7\nphi := alw_[0,3] (y[t] <= k)\"\"\"", "0..9", 3.0),
    ];
    for (index, (requirement, range, expected)) in cases.into_iter().enumerate() {
        let directory = create_ramp_directory("", &format!("[requirements]\n{requirement}"));
        let result = run_mine(&directory, &format!("--unknown k={range} --budget 12 --out r"));
        let value = result["unknowns"]["k"].as_f64().unwrap();
        // A window includes a timestamp that is within rounding of its end.
        assert!((value - expected).abs() <= if (4..7).contains(&index) { 1e-6 } else { 0.0 }, "{result}");
        assert_eq!(result["outcome"], "found");
        assert_eq!(count_requests(&directory, "p"), 12);
        assert_eq!(serde_json::from_str::<Value>(&directory.read("r/result.json")).unwrap(), result);
        assert!(
            CsvTable::read(directory.path("r").join(result["trace"].as_str().unwrap()))
                .unwrap()
                .has_column("y")
        );
    }
}

#[test]
fn front_matches_the_pareto_front_of_all_traces() {
    let directory = create_ramp_directory("", "[requirements]\nr = 'always[0,T] (y <= k)'");
    let result =
        run_mine(&directory, "--unknown T=0..4 --unknown k=0..2.5 --strategy random --budget 7 --out r");
    let traces = load_traces(&directory, "r");
    // The maximum of `y` up to the sample at `end_index`.
    let compute_max_output = |end_index: usize| {
        traces
            .iter()
            .flat_map(|trace| &trace.columns()["y"][..=end_index])
            .fold(0.0, |max, value| value.max(max))
    };
    let expected: Vec<usize> = (0..9)
        .filter(|&index| {
            compute_max_output(index) <= 2.5
                && (index == 8 || compute_max_output(index + 1) > compute_max_output(index))
        })
        .collect();
    let front = result["front"].as_array().unwrap();
    assert_eq!(front.len(), expected.len(), "{result}");
    for (point, end_index) in front.iter().zip(expected) {
        let [time, limit] = ["T", "k"].map(|name| point["unknowns"][name].as_f64().unwrap());
        assert_eq!(limit, compute_max_output(end_index));
        assert!((0.0..0.021).contains(&((end_index + 1) as f64 / 2.0 - time)), "{point}");
    }
    assert!(front.iter().any(|point| point["unknowns"] == result["unknowns"]));
    assert!(directory.read("r/report.html").contains("k against T"));

    // Limits that do not trade off have one point, which is off the grid.
    let directory = create_ramp_directory("", "[requirements]\nr = 'always (y <= a and u <= b and u >= c)'");
    let result = run_mine(&directory, "--unknown a=0..7 --unknown b=0..3 --unknown c=-1..2 --budget 25");
    assert_eq!(result["unknowns"], json!({"a": 4.0, "b": 1.0, "c": 0.0}));
    assert_eq!(result["front"].as_array().unwrap().len(), 1);
}

#[test]
fn result_at_an_end_of_the_range_is_reported_as_such() {
    let directory = create_ramp_directory("", "[requirements]\nr = 'always (y < k)'");
    directory
        .run_falsum("mine p.toml --unknown k=5..6 --budget 3")
        .assert_exit(0, "not violated even at k = 5, the tightest");
    directory
        .run_falsum("mine p.toml --unknown k=-2..-1 --out r")
        .assert_exit(1, "violated even at k = -1, the loosest");
    let result: Value = serde_json::from_str(&directory.read("r/result.json")).unwrap();
    assert_eq!(result["unknowns"], json!({"k": null}));
    assert_eq!(result["simulations"], 1);
    assert_eq!(result["trace"], "tightest.csv");
    directory.run_falsum("mine p.toml --unknown k=0..9 --out r").assert_exit(2, "already holds a run");
    let failing = create_ramp_directory(
        "reply = {'id': request['id'], 'error': 'diverged'}",
        "[requirements]\nr = 'always (y < k)'",
    );
    failing.run_falsum("mine p.toml --unknown k=0..9").assert_exit(2, "nothing is known");
}

#[test]
fn invalid_unknowns_are_rejected_before_any_simulation() {
    for (requirement, unknown, message) in [
        ("y < k and y > k - 1'", "k=0..1", "easier in `y < k`, and harder in `y > k - 1`"),
        ("always[k,k + 1] y < 1'", "k=0..1", "easier in the start of the window of `always`"),
        ("y == k'", "k=0..1", "not monotone in `k`"),
        ("y < 1'", "k=0..1", "depends on `k`"),
        ("y < limit'", "limt=0..1", "unknown name `limit`"),
        ("y < 1'", "y=0..1", "`y` is an output"),
        ("y < k'", "k=1..0", "lower end first"),
        ("y < k'", "k=0,5..1", "expected NAME=LO..HI"),
        ("y < k'", "k=0..1 --unknown k=0..2", "given twice"),
        ("always[1,k] y < 1'", "k=0..3", "at k = 0, the interval is empty"),
        ("eventually[0,k] y > 1'", "k=0..9", "9 s needed, 4 s given"),
        ("y < k'\n[constants]\nk = 1\n[constraints]\nc = 'u <= k'", "k=0.5..1", "also used in [constraints]"),
    ] {
        let directory = create_ramp_directory("", &format!("[requirements]\nr = '{requirement}"));
        directory.run_falsum(&format!("mine p.toml --out r --unknown {unknown}")).assert_exit(2, message);
        assert!(!directory.path("r").exists() && !directory.path("p.py.log").exists());
    }
}

#[test]
#[cfg(unix)]
fn resumed_mining_matches_an_uninterrupted_run() {
    let problem_suffix = "[requirements]\nr = 'always (y - 3 * u * u < k)'";
    let interrupted = create_ramp_directory(INTERRUPT, problem_suffix);
    let uninterrupted = create_ramp_directory("", problem_suffix);
    interrupted
        .run_falsum("mine p.toml --unknown k=0..9 --budget 6 --out r")
        .assert_exit(130, "falsum resume r");
    let resumed = interrupted.run_falsum("resume r --budget 10 --json").assert_exit(0, "").parse_json();
    assert_eq!(resumed, run_mine(&uninterrupted, "--unknown k=0..9 --budget 10 --out r"));
    assert_eq!(count_requests(&interrupted, "p"), 11);

    let page = uninterrupted.read("r/report.html");
    uninterrupted.run_falsum("report r").assert_exit(0, "report.html");
    assert_eq!(uninterrupted.read("r/report.html"), page);
    // Its traces are reused for another range, without a simulation.
    let reused = run_mine(&uninterrupted, "--unknown k=-1..2 --budget 0 --history r --trust-files");
    assert_eq!(reused["unknowns"], resumed["unknowns"]);
    assert_eq!(reused["found_in"], 0);
}

#[test]
fn both_bounds_of_a_band_are_searched() {
    let directory = TestDirectory::new();
    directory.write("m.toml", "variables = { x = 0, v = 0 }\nflow = { x = 'v', v = 'force - 0.3 * v - x' }");
    directory.write(
        "p.toml",
        "system = { model = 'm.toml', horizon = 20, step = 0.1 }\ninputs.force = { range = [0, 1], segments = 8 }\n\
         requirements.band = 'always (x > lo and x < hi)'",
    );
    for unknowns in [
        "lo=-10..10 --unknown hi=-10..10",
        "hi=-10..10 --unknown lo=-10..10",
        "lo=-1.4..900 --unknown hi=0..9",
    ] {
        let values = &run_mine(&directory, &format!("--unknown {unknowns} --budget 60"))["unknowns"];
        // The system is linear, so these follow from its step response.
        for (name, extreme) in [("lo", -1.31343), ("hi", 2.26253)] {
            assert!((values[name].as_f64().unwrap() - extreme).abs() < 0.01, "{unknowns}: {values}");
        }
    }
}

#[test]
fn window_past_the_horizon_and_undefined_verdict_are_not_passes() {
    let unresponsive =
        create_ramp_directory("", "[requirements]\nr = 'always ((y > 2) -> eventually[0,k] (y < 0))'");
    let output = unresponsive.run_falsum("mine p.toml --unknown k=0..3 --budget 12 --json");
    assert_eq!(output.status, 3);
    assert!(output.stdout.contains("\"passes_horizon\": true"), "{}", output.stdout);

    let undefined = create_ramp_directory(
        "y = reply['outputs']['y'] = request['time']",
        "[requirements]\nr = 'eventually[0,k] (log(y - 0.7) > 0)'",
    );
    let result = run_mine(&undefined, "--unknown k=0..4 --budget 3");
    assert!((result["unknowns"]["k"].as_f64().unwrap() - 2.0).abs() < 1e-6, "{result}");
}

#[test]
fn unverified_log_does_not_bound_the_mined_value() {
    let directory = create_ramp_directory("", "[requirements]\nr = 'always (y <= k)'");
    directory.write("log.csv", "time,u,y\n0,0.2,0\n4,0.2,8\n");
    assert_eq!(run_mine(&directory, "--unknown k=0..9 --budget 20 --history log.csv")["unknowns"]["k"], 4.0);
}
