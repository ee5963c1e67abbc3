//! Simulations that the system ends before the horizon.

use falsum::signal::CsvTable;
use serde_json::{Value, json};

use crate::support::{CommandOutput, TestDirectory};

/// A vehicle that approaches a wall 6 m away at the speed `3 u`. `y` is the gap.
const COLLISION: &str = "y = [6 - 3 * u[0] * t for t in request['time']]
count = next((k + 1 for k, gap in enumerate(y) if gap <= 0), len(y))
reply['outputs']['y'] = y[:count]";

/// Ends at t = 1, with `y = u`.
const SHORT_REPLY: &str = "del y[3:]";

/// Is NaN from t = 1 on.
const NAN_REPLY: &str = "y[2:] = [float('nan')] * 7";

fn create_directory(policy: &str, formula: &str, behaviour: &str) -> TestDirectory {
    let input = "[inputs.u]\nrange = [0, 1]\nsegments = 1";
    let suffix = format!("early_termination = '{policy}'\n{input}\n[requirements]\nr = '{formula}'");
    TestDirectory::with_simulator(&suffix, behaviour)
}

fn get_verdict(result: &Value) -> &str {
    result["requirements"][0]["verdict"].as_str().unwrap()
}

#[test]
fn prefix_that_violates_is_a_counterexample() {
    let with_timestamps = format!("{COLLISION}\nreply['time'] = request['time'][:count]");
    let with_nan = format!("{COLLISION} + [None] * (len(y) - count)");
    for behaviour in [COLLISION, &with_timestamps, &with_nan] {
        let suffix = "[inputs.u]\nvalues = [1]\nsegments = 1\n[requirements]\nr = 'always (y > 0)'";
        let directory = TestDirectory::with_simulator(suffix, behaviour);
        let result = directory.run_random_search("--budget 5").assert_exit_code(1).parse_json();
        assert_eq!(result["early_terminations"], 1);
        assert_eq!(result["failed_simulations"], 0);
        assert_eq!(result["stopped_early"], 0);
        let counterexample = CsvTable::read(directory.path("r/counterexamples/r.csv")).unwrap();
        assert_eq!(counterexample.get_column("y").unwrap(), [6.0, 4.5, 3.0, 1.5, 0.0]);
        directory.run_falsum("replay r").assert_exit(1, "terminated early");
    }
}

#[test]
fn policy_decides_only_what_the_prefix_leaves_open() {
    for (behaviour, policy, formula, expected_verdict, exit_code) in [
        (SHORT_REPLY, "undecided", "always (y < 2)", "undecided", 3),
        (SHORT_REPLY, "undecided", "eventually (y > 2)", "undecided", 3),
        (SHORT_REPLY, "undecided", "always[0,0.5] (y < 2)", "not-violated", 0),
        (SHORT_REPLY, "hold", "always (y < 2)", "not-violated", 0),
        (SHORT_REPLY, "hold", "eventually (y > 2)", "violated", 1),
        (SHORT_REPLY, "violation", "always (y < 2)", "violated", 1),
        (SHORT_REPLY, "violation", "eventually (y < 2)", "not-violated", 0),
        (NAN_REPLY, "undecided", "always (y < 2)", "undecided", 3),
        (NAN_REPLY, "hold", "always (y < 2)", "undecided", 3),
        (NAN_REPLY, "hold", "eventually (y > 2)", "undecided", 3),
        (NAN_REPLY, "violation", "always (y < 2)", "violated", 1),
    ] {
        let directory = create_directory(policy, formula, behaviour);
        let result = directory.run_random_search("--budget 1").assert_exit_code(exit_code).parse_json();
        assert_eq!(get_verdict(&result), expected_verdict, "{behaviour}, {policy}, {formula}");
        assert_eq!(result["early_terminations"], 1);
    }
}

#[test]
fn unknown_policy_is_refused() {
    let directory = create_directory("hld", "always (y < 2)", "");
    directory.run_falsum("check p.toml").assert_exit(2, "did you mean `hold`");
}

#[test]
fn nan_at_the_horizon_is_never_a_pass() {
    let directory = create_directory("hold", "always (y < 2)", "y[-1] = float('nan')");
    let result = directory.run_random_search("--budget 1").assert_exit_code(3).parse_json();
    assert_eq!(result["failures"][0]["message"], "`y` is NaN at t = 4");

    directory.write("input.csv", "time,u\n0,0.5\n");
    directory
        .write("t.csv", directory.run_falsum("simulate p.toml --input input.csv").assert_exit_code(3).stdout);
    directory.run_falsum("monitor t.csv --problem p.toml").assert_exit(3, "NaN at t = 4");
    directory.run_falsum("monitor t.csv --formula always(y<2)").assert_exit(2, "t = 4");
}

#[test]
fn early_terminations_do_not_end_the_run_and_survive_resume() {
    for behaviour in [SHORT_REPLY, NAN_REPLY] {
        let directory = create_directory("undecided", "always (y < 2)", behaviour);
        let result = directory.run_random_search("--budget 6").assert_exit_code(3).parse_json();
        assert_eq!(result["stop_reason"], "budget-spent");
        directory.run_falsum("resume r --budget 8").assert_exit(3, "8 terminated early");
        assert!(directory.read("r/report.html").contains("8 terminated early"));
        assert_eq!(directory.read_requests().len(), 8);
    }
}

#[test]
fn resume_keeps_the_policy_and_refuses_another() {
    let directory = create_directory("violation", "always (y < 2)", SHORT_REPLY);
    let result = directory.run_random_search("--budget 1").assert_exit_code(1).parse_json();
    let resumed = directory.run_falsum("resume r --json").assert_exit_code(1).parse_json();
    assert_eq!(resumed["requirements"], result["requirements"]);
    directory.run_falsum("replay r").assert_exit_code(1);
    directory.run_falsum("shrink r --budget 2").assert_output_contains(&["terminated early"]);

    directory.write("p.toml", directory.read("p.toml").replace("'violation'", "'hold'"));
    directory.run_falsum("resume r --budget 2").assert_exit(2, "`early_termination`");
}

#[test]
fn search_learns_from_inputs_that_terminate_early() {
    // Only inputs near the top of the range violate, and all in the upper half terminate early.
    let behaviour = "if u[0] > 0.5: del y[5:]";
    let directory = create_directory("undecided", "always (abs(y - 0.9) > 0.004)", behaviour);
    let output = directory.run_falsum("run p.toml --budget 25 --json");
    assert_eq!(output.assert_exit_code(1).parse_json()["failed_simulations"], 0);
}

#[test]
fn streamed_parts_that_end_early_are_not_counted_as_stopped() {
    let parts = "print(json.dumps({'id': request['id'], 'more': True, 'outputs': {'y': y[:2]}}), flush=True)
sys.stdin.readline()";
    for (last_statement, failure_count) in [("reply['outputs']['y'] = y[2:4]", 0), ("os._exit(1)", 1)] {
        let directory =
            create_directory("undecided", "always (y < 2)", &format!("{parts}\n{last_statement}"));
        directory.write("p.toml", directory.read("p.toml").replace("[system]", "[system]\nparts = true"));
        let result = directory.run_random_search("--budget 1").assert_exit_code(3).parse_json();
        let counts = ["early_terminations", "stopped_early", "failed_simulations"].map(|key| &result[key]);
        assert_eq!(json!(counts), json!([1, 0, failure_count]), "{last_statement}");
    }
}

#[test]
fn equation_model_that_turns_nan_is_evaluated_on_its_prefix() {
    let directory = TestDirectory::new();
    directory.write("m.model.toml", "variables.x = 0\nflow.x = 1\ndefinitions.y = 'sqrt(2.2 - x)'");
    for (bound, exit_code) in [(1.0, 1), (-1.0, 3)] {
        let system = "[system]\nmodel = 'm.model.toml'\nhorizon = 4\nstep = 0.5";
        directory.write("p.toml", format!("{system}\n[requirements]\nr = 'always (y > {bound})'"));
        let result = directory.run_falsum("run p.toml --json").assert_exit_code(exit_code).parse_json();
        assert_eq!(result["early_terminations"], 1);
    }
}

#[test]
fn estimate_counts_open_prefixes_by_the_policy() {
    for (policy, violation_count, undecided_count) in
        [("undecided", 0, 30), ("hold", 0, 0), ("violation", 30, 0)]
    {
        let directory = create_directory(policy, "always (y < 2)", SHORT_REPLY);
        let result = directory.run_falsum("estimate p.toml --budget 30 --json").parse_json();
        assert_eq!(result["early_terminations"], 30);
        assert_eq!(result["requirements"][0]["violations"], violation_count, "{policy}");
        assert_eq!(result["requirements"][0]["undecided"], undecided_count, "{policy}");
    }
}

#[test]
fn mine_uses_the_prefix_and_is_undecided() {
    let directory = create_directory("undecided", "always (y < c)", "reply['outputs']['y'] = [0, 3, 1]");
    let output = directory.run_falsum("mine p.toml --unknown c=0..10 --strategy random --budget 2 --json");
    let result = output.assert_exit_code(3).parse_json();
    assert!((result["unknowns"]["c"].as_f64().unwrap() - 3.0).abs() < 0.01, "{result}");
    assert_eq!(result["early_terminations"], 2);
}

#[test]
fn conform_compares_only_the_common_prefix() {
    let directory = create_directory("undecided", "always (y < 2)", "y[:] = [0, 0, 0.25] + [9] * 6");
    directory.write("short.py", directory.read("sim.py").replace("[0, 0, 0.25] + [9] * 6", "[0, 0, 0]"));
    directory.write("q.toml", directory.read("p.toml").replace("sim.py", "short.py"));
    let command = "conform p.toml q.toml --tau 0 --strategy random --budget 2 --json --epsilon";
    let result = directory.run_falsum(&format!("{command} 1")).assert_exit_code(3).parse_json();
    assert_eq!(result["epsilon"], 0.25);
    directory.run_falsum(&format!("{command} 0.1")).assert_exit_code(1);
}

#[test]
fn compare_counts_a_violating_prefix_as_a_falsification() {
    let directory = create_directory("undecided", "always (y < 2)", "reply['outputs']['y'] = [0, 3]");
    directory.write("e.toml", "problems = ['p.toml']\nseeds = 2\nbudget = 3\nstrategies = ['random']");
    let result = directory.run_falsum("compare e.toml --jobs 1 --json").assert_exit_code(0).parse_json();
    assert_eq!(result["rows"][0]["cells"][0]["early_terminations"], 2);
    assert!(directory.read("e-results/tables.md").contains("Early terminations"));
    assert_eq!(directory.read_requests().len(), 2);
}

#[test]
fn conform_applies_the_policy_of_either_system() {
    for (policy, exit_code, message) in [
        ("undecided", 3, "ended early"),
        ("hold", 0, "no difference"),
        ("violation", 1, "unbounded distance"),
    ] {
        let directory = create_directory(policy, "always (y < 2)", SHORT_REPLY);
        directory.write("complete.py", directory.read("sim.py").replace(SHORT_REPLY, ""));
        directory.write(
            "q.toml",
            directory.read("p.toml").replace("sim.py", "complete.py").replace(policy, "undecided"),
        );
        for problems in ["p.toml q.toml", "q.toml p.toml"] {
            let output =
                directory.run_falsum(&format!("conform {problems} --strategy random --budget 2 --epsilon 1"));
            output.assert_exit(exit_code, message);
        }
    }
}

#[test]
fn stream_and_file_agree_under_every_policy() {
    for policy in ["undecided", "hold", "violation"] {
        for formula in ["always (y < 2)", "eventually[0,3] (y > 2)", "eventually (y < 2)"] {
            let directory = create_directory(policy, formula, "");
            for last_row in ["11,1", "11,NaN", "14,1", "20,1"] {
                directory.write("t.csv", format!("time,y\n10,0\n10.5,1\n{last_row}\n"));
                let file_output = directory.run_falsum("monitor t.csv --problem p.toml --json");
                let mut command = directory.create_falsum_command("monitor - --problem p.toml --json");
                command.stdin(std::fs::File::open(directory.path("t.csv")).unwrap());
                let stream_output = CommandOutput::capture(&mut command).assert_exit_code(file_output.status);
                let actual: Value =
                    serde_json::from_str(stream_output.stdout.lines().last().unwrap()).unwrap();
                let expected = file_output.parse_json();
                for key in ["verdict", "robustness", "remark"] {
                    assert_eq!(
                        actual["requirements"][0][key], expected["requirements"][0][key],
                        "{policy}, {formula}, {last_row}"
                    );
                }
            }
        }
    }
}

#[test]
fn inconclusive_trace_states_its_termination_once() {
    let directory = create_directory("undecided", "always (y < 2)", "");
    directory.write("t.csv", "time,y\n0,0\n1,1\n");
    let output = directory.run_falsum("monitor t.csv --problem p.toml").assert_exit_code(3);
    assert_eq!(output.stdout.matches("terminated early").count(), 1, "{}", output.stdout);
}

#[test]
fn report_reproduces_a_trace_with_its_own_timestamps() {
    let suffix = "[inputs.u]\nrange = [0, 1]\nsegments = 4\n[requirements]\nr = 'always (y < 0)'";
    let behaviour = "reply.update(time=[0, 4], outputs={'y': [sum(u)] * 2})";
    let directory = TestDirectory::with_simulator(suffix, behaviour);
    directory.run_random_search("--budget 1").assert_exit_code(1);
    assert!(directory.read("r/report.html").contains("falsum simulate p.toml --input"));
    directory.run_falsum("simulate p.toml --input r/counterexamples/r.csv").assert_exit_code(0);
    let requests = directory.read_requests();
    assert_eq!(requests[0]["inputs"], requests[1]["inputs"]);
}
