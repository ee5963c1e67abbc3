//! Simulator processes that fail, print other text or hang.

use falsum::signal::CsvTable;

use super::fixture::{INPUT_TABLE, SAFE_REQUIREMENT, parse_numbers};
use crate::support::TestDirectory;

/// A problem that cannot be violated, with `settings` under `[system]` and a simulator that runs `behaviour`.
fn create_safe_problem(settings: &str, behaviour: &str) -> TestDirectory {
    TestDirectory::with_simulator(&format!("{settings}\n{INPUT_TABLE}{SAFE_REQUIREMENT}"), behaviour)
}

#[test]
fn failure_costs_one_simulation_and_keeps_its_input() {
    for (failure_code, expected_message) in [
        ("print('dying', file=sys.stderr); os.abort()", "dying"),
        ("sys.exit(0)", "ended before it replied"),
        ("reply = {'id': reply['id'], 'error': 'NaN in the \"solver\"'}", "NaN in the \"solver\""),
        ("print('{oops', flush=True)", "malformed"),
        ("print('{\"id\": 7, \"outp', end='', flush=True); os._exit(1)", "malformed"),
        ("reply['id'] = 99", "id 99"),
        ("y.append(0)", "`y` has 10 values for 9"),
        ("reply.update(time=[1, 4], outputs={'y': [9, 9]})", "must start at 0"),
        ("reply.update(time=[0, 5, 4], outputs={'y': [9, 9, 9]})", "goes back"),
        ("reply['outputs'] = {'Y': y}", "no output `y`"),
        ("y[2] = float('nan')", "`y` is NaN at t = 1"),
        ("y[2] = None", "`y` is NaN at t = 1"),
        ("y[2] = -float('inf')", "`y` is -inf at t = 1"),
        ("y[2] = 'high'", "text where a number"),
        ("y.pop(); reply['termination'] = {'reason': 'step too small', 'failed': True}", "step too small"),
    ] {
        let directory = create_safe_problem("", &format!("if n == 7: {failure_code}"));
        let result = directory.run_random_search("--budget 20").assert_exit_code(3).parse_json();
        let requests = directory.read_requests();
        assert_eq!(result["simulations"], 20, "{failure_code}");
        assert_eq!(result["failed_simulations"], 1, "{failure_code}");
        assert_eq!(requests.len(), 20);
        assert_eq!(directory.read_finished_ids("r").len(), 20);
        assert_eq!(directory.count_starts(), 2, "{failure_code}");
        let failure = &result["failures"][0];
        assert!(failure["message"].as_str().unwrap().contains(expected_message), "{failure}");
        let saved_input =
            CsvTable::read(directory.path("r").join(failure["input"].as_str().unwrap())).unwrap();
        assert_eq!(saved_input.get_column("u").unwrap(), parse_numbers(&requests[6]["inputs"]["u"]));
    }
}

#[test]
fn normal_termination_is_no_failure_and_keeps_the_process() {
    let directory = create_safe_problem("", "del y[3:]; reply['termination'] = {'reason': 'collision'}");
    let result = directory.run_random_search("--budget 3").assert_exit_code(3).parse_json();
    assert_eq!(result["failed_simulations"], 0);
    assert_eq!(directory.count_starts(), 1);
    directory.write("in.csv", "time,u\n0,1\n");
    directory.run_falsum("simulate p.toml --input in.csv").assert_output_contains(&["collision"]);
}

#[test]
fn crash_on_the_first_input_is_not_a_start_failure() {
    let directory = create_safe_problem("", "if n == 1: os._exit(9)");
    let result = directory.run_random_search("--budget 3").assert_exit_code(3).parse_json();
    assert_eq!(result["failed_simulations"], 1);
}

#[test]
fn simulator_that_exits_after_each_reply_is_restarted_at_no_cost() {
    let directory = create_safe_problem("", "print(json.dumps(reply), flush=True); break");
    assert_eq!(directory.run_random_search("--budget 4").assert_exit_code(0).parse_json()["simulations"], 4);
}

#[test]
fn keep_alive_reuses_the_process_after_an_error_reply() {
    let directory = create_safe_problem("keep_alive = true", "if n == 2: reply['error'] = 'no'");
    directory.run_random_search("--budget 4").assert_exit_code(3);
    assert_eq!(directory.count_starts(), 1);
}

#[test]
fn start_failure_is_reported_once() {
    let directory = create_safe_problem("", "");
    directory.write("sim.py", "import sys; print('no licence', file=sys.stderr); sys.exit(7)");
    let output = directory.run_random_search("--jobs 3").assert_exit(2, "exit status: 7");
    assert_eq!(output.stderr.matches("no licence").count(), 1);
    directory.write_problem(&format!("launcher = ['./absent']\n{INPUT_TABLE}{SAFE_REQUIREMENT}"));
    directory.run_random_search("--budget 1").assert_exit(2, "cannot start through its `launcher`");
    assert!(!directory.path("r").exists());
}

#[test]
fn consecutive_failures_stop_the_run_until_it_is_resumed() {
    for (condition, exit_code, simulation_count) in [("n <= 5", 2, 5), ("1 < n <= 21", 3, 21)] {
        let behaviour = format!("if {condition}: reply['error'] = 'solver diverged'");
        let directory = create_safe_problem("keep_alive = true", &behaviour);
        let output = directory.run_random_search("--budget 30").assert_exit_code(exit_code);
        assert!(output.stderr.lines().last().unwrap().contains("solver diverged"));
        assert_eq!(output.parse_json()["simulations"], simulation_count);
        assert_eq!(output.parse_json()["stop_reason"], "simulator-failing");
        assert_eq!(
            directory.run_falsum("resume r --json").assert_exit_code(3).parse_json()["simulations"],
            30
        );
    }
}

#[test]
fn reply_size_is_limited() {
    let directory = create_safe_problem("", "while True: os.write(1, b'{' * 2**20)");
    directory.run_random_search("--budget 1").assert_exit(3, "over 256 MiB");
}

#[test]
fn reply_after_text_on_the_same_line_is_read() {
    for prefix in [".", "  ", "\\ufeff", "\\r[##  ] 50% {eta: 1 s}"] {
        // The timeout only bounds the test if the reply is missed.
        let directory =
            create_safe_problem("timeout = 20", &format!("print('{prefix}', end='', flush=True)"));
        let result = directory.run_random_search("--budget 3").assert_exit_code(0).parse_json();
        assert_eq!(result["simulations"], 3, "{prefix}");
        assert_eq!(directory.count_starts(), 1);
    }
}

#[test]
fn echoed_json_is_logged_and_not_taken_for_a_reply() {
    let behaviour = "print('request:', line, end='')
print('INFO', json.dumps({'id': reply['id'], 'error': 0.01}))
print('unfiltered:', json.dumps({'id': reply['id'], 'outputs': {'y': [99] * len(y)}}))";
    let directory = create_safe_problem("", behaviour);
    directory.run_random_search("--budget 3").assert_exit_code(0);
    let log = directory.read("r/log.txt");
    for fragment in ["request:", "INFO {", "[99, "] {
        assert_eq!(log.matches(fragment).count(), 3, "{log}");
    }
}

#[test]
fn reply_without_a_newline_is_an_error() {
    let directory =
        create_safe_problem("timeout = 20", "print(json.dumps(reply), end='', flush=True); continue");
    directory.run_random_search("--budget 1").assert_output_contains(&["no newline after it"]);
}

#[cfg(target_os = "linux")]
mod termination {
    use std::fs;

    use super::create_safe_problem;
    use crate::support::{CommandOutput, PYTHON, TestDirectory, wait_until};

    /// On its second request the simulator starts two children, one of which leaves its group, and hangs.
    const HANG: &str = "if n == 2:
    import subprocess
    pids = [subprocess.Popen(['sleep', '600'], start_new_session=detach).pid for detach in (False, True)]
    open('pids', 'w').write(' '.join(map(str, pids + [os.getpid()])))
    time.sleep(600)";

    /// Waits until all of the `expected_count` processes in the file `pids` have exited.
    fn wait_for_exits(directory: &TestDirectory, expected_count: usize) {
        let pids = directory.read("pids");
        assert_eq!(pids.split(' ').count(), expected_count);
        let has_exited =
            |pid| fs::read_to_string(format!("/proc/{pid}/stat")).map_or(true, |stat| stat.contains(") Z"));
        wait_until(|| pids.split(' ').all(has_exited));
    }

    fn kill_falsum_during_hang(directory: &TestDirectory) {
        let mut falsum = directory.spawn_falsum("run p.toml --strategy random --out r");
        wait_until(|| !directory.read_log_lines("pids").is_empty());
        falsum.kill().unwrap();
        falsum.wait().unwrap();
    }

    #[test]
    fn timeout_ends_all_descendants() {
        let directory = create_safe_problem("timeout = 3", HANG);
        let result = directory.run_random_search("--budget 4").assert_exit(3, "timeout of 3 s").parse_json();
        assert_eq!(result["simulations"], 4);
        assert_eq!(result["failures"][0]["simulation"], 2);
        wait_for_exits(&directory, 3);
    }

    #[test]
    fn sigint_ends_all_descendants_and_the_run_resumes() {
        let directory = create_safe_problem("", HANG);
        let falsum = directory.spawn_falsum("run p.toml --budget 4 --out r --json");
        wait_until(|| !directory.read_log_lines("pids").is_empty());
        let concurrent_resume = directory.run_falsum("resume r");
        // SAFETY: this signals our own child, which has not been waited for.
        unsafe { libc::kill(falsum.id() as i32, libc::SIGINT) };
        let result =
            CommandOutput::from(falsum.wait_with_output().unwrap()).assert_exit_code(130).parse_json();
        concurrent_resume.assert_exit(2, "another process");
        assert_eq!(result["simulations"], 1);
        assert_eq!(result["stop_reason"], "interrupted");
        wait_for_exits(&directory, 3);
        assert_eq!(
            directory.run_falsum("resume r --json").assert_exit_code(0).parse_json()["simulations"],
            4
        );
        assert_eq!(directory.read_requests()[1], directory.read_requests()[2]);
    }

    #[test]
    fn sigkill_ends_a_simulator_behind_a_shell_and_its_descendants() {
        let directory = create_safe_problem("", HANG);
        directory.write("start.sh", format!("'{}' -S sim.py\necho finished\n", *PYTHON));
        let command = format!("['{}', '-S', 'sim.py']", *PYTHON);
        directory.write("p.toml", directory.read("p.toml").replace(&command, "['sh', 'start.sh']"));
        kill_falsum_during_hang(&directory);
        wait_for_exits(&directory, 3);
    }

    #[test]
    fn sigkill_ends_a_simulator_that_ignores_sigterm() {
        let behaviour = format!("import signal; signal.signal(signal.SIGTERM, signal.SIG_IGN)\n{HANG}");
        let directory = create_safe_problem("", &behaviour);
        kill_falsum_during_hang(&directory);
        wait_for_exits(&directory, 3);
    }

    #[test]
    fn crash_is_detected_while_a_child_holds_the_pipes() {
        let behaviour = "if n == 2:
    import subprocess
    open('pids', 'w').write(str(subprocess.Popen(['sleep', '600']).pid))
    os._exit(1)";
        let directory = create_safe_problem("", behaviour);
        let result = directory.run_random_search("--budget 3").assert_exit_code(3).parse_json();
        assert_eq!(result["failed_simulations"], 1);
        wait_for_exits(&directory, 1);
    }
}
