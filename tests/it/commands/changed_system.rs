//! Stored traces of a system that has changed, or that has moved.

use crate::support::{TestDirectory, wait_until};
use std::fs;

/// `y = gain * u`, with the gain in a data file.
const READ_GAIN: &str = "y[:] = [float(open('gain.txt').read()) * x for x in u]";
const PROBLEM_TABLES: &str =
    "[inputs.u]\nrange = [0, 1]\nsegments = 1\n[requirements]\nlow = 'always (y < 1.5)'\n";
const EXPERIMENT: &str = "problems = ['p.toml']\nstrategies = ['random']\nseeds = 2\nbudget = 2\n";

fn create_gain_project(behaviour: &str) -> TestDirectory {
    let directory = TestDirectory::with_simulator(PROBLEM_TABLES, &format!("{behaviour}\n{READ_GAIN}"));
    directory.write("gain.txt", "1");
    directory.write("e.toml", EXPERIMENT);
    directory
}

/// Creates the gain model in the subdirectory `name`.
fn write_gain_model(directory: &TestDirectory, name: &str, gain: &str) {
    let template = create_gain_project("");
    fs::create_dir(directory.path(name)).unwrap();
    for file in ["p.toml", "sim.py"] {
        directory.write(&format!("{name}/{file}"), template.read(file));
    }
    directory.write(&format!("{name}/gain.txt"), gain);
}

#[test]
fn stored_pass_excludes_no_input_without_trust_files() {
    let directory = TestDirectory::new();
    write_gain_model(&directory, "tests", "");
    directory.write("tests/sim.py", directory.read("tests/sim.py").replace("gain.txt", "../gain.txt"));
    directory.write(
        "tests/p.toml",
        directory.read("tests/p.toml").replace("range = [0, 1]", "values = [0, 0.5, 1]"),
    );
    directory.write("gain.txt", "1");
    directory.run_falsum("run tests/p.toml --out r").assert_exit_code(0);
    let trusted = directory.run_falsum("run tests/p.toml --history r --trust-files --json");

    directory.write("gain.txt", "2");
    directory.run_falsum("run tests/p.toml --history r").assert_exit_code(1);
    assert_eq!(trusted.assert_exit_code(0).parse_json()["simulations"], 0);
}

#[test]
fn stored_violation_is_simulated_again_without_trust_files() {
    let directory = create_gain_project("");
    directory.write("gain.txt", "9");
    directory.run_random_search("--budget 20").assert_exit_code(1);
    assert_eq!(
        directory.run_falsum("run p.toml --history r --json").assert_exit_code(1).parse_json()["simulations"],
        1
    );
    assert_eq!(
        directory.run_falsum("run p.toml --history r --trust-files --json").assert_exit_code(1).parse_json()
            ["simulations"],
        0
    );
}

#[test]
fn every_continuation_refuses_a_changed_data_file() {
    let directory = create_gain_project("");
    directory.write("gain.txt", "9");
    directory
        .write("p.toml", directory.read("p.toml").replace("1.5", "limit") + "[constants]\nlimit = 1.5\n");
    directory.run_random_search("--budget 3 --keep-going").assert_exit_code(1);
    directory
        .run_falsum("mine p.toml --unknown limit=0..20 --strategy random --budget 2 --out mined")
        .assert_exit_code(0);
    directory
        .run_falsum("conform p.toml p.toml --strategy random --budget 2 --out conformed")
        .assert_exit_code(0);
    directory.run_falsum("compare e.toml").assert_exit_code(0);
    directory.run_falsum("ask r --budget 4").assert_exit_code(0);
    directory.write("t.csv", "time,y\n0,0\n4,0\n");

    directory.write("gain.txt", "8");
    for command in [
        "tell r t.csv",
        "ask r --budget 5",
        "resume r",
        "shrink r --budget 1",
        "resume mined --budget 3",
        "resume conformed --budget 4",
        "compare e.toml",
    ] {
        let request_count = directory.read_requests().len();
        directory
            .run_falsum(command)
            .assert_exit_code(2)
            .assert_output_contains(&["`gain.txt` has changed", "--trust-files"]);
        assert_eq!(directory.read_requests().len(), request_count);
        assert!(directory.run_falsum(&format!("{command} --trust-files")).status <= 1, "{command}");
    }
    directory
        .run_falsum("compare e.toml --fresh")
        .assert_exit_code(0)
        .assert_output_contains(&["2 trials to run"]);
    directory.run_falsum("compare e.toml").assert_exit_code(0).assert_output_contains(&["0 trials to run"]);

    directory.write("gain.txt", "9");
    directory.run_falsum("resume r").assert_exit_code(1);
    fs::remove_file(directory.path("gain.txt")).unwrap();
    directory
        .run_falsum("resume r")
        .assert_exit_code(2)
        .assert_output_contains(&["`gain.txt` has been removed"]);
}

#[test]
fn simulator_logs_and_falsum_outputs_block_nothing() {
    let directory = create_gain_project(
        "open(sys.argv[1], 'a').write('request\\n')\n\
         open(f'trace_{request[\"id\"]}.csv', 'w').write(str(n))\n\
         if request['id'] == 4: open('warnings.txt', 'a').write('stiff\\n')",
    );
    directory.write("p.toml", directory.read("p.toml").replace("'sim.py'", "'sim.py', 'calls.txt'"));
    // The first run leaves every file that the second one then overwrites.
    let falsum = env!("CARGO_BIN_EXE_falsum");
    for name in ["first", "second"] {
        let line = format!(
            "\"$0\" run p.toml --strategy random --budget 5 --out {name} --junit j.xml > printed.txt"
        );
        assert!(directory.create_command("sh").args(["-c", &line, falsum]).status().unwrap().success());
    }
    directory.run_falsum("compare e.toml").assert_exit_code(0).assert_output_contains(&["2 trials to run"]);
    directory.write("e.toml", EXPERIMENT.replace("seeds = 2", "seeds = 3"));
    directory.run_falsum("resume second --budget 7 --junit j.xml").assert_exit_code(0);
    directory.run_falsum("resume first --budget 7").assert_exit_code(0);
    directory.run_falsum("compare e.toml").assert_exit_code(0).assert_output_contains(&["1 trials to run"]);
    directory.run_falsum("compare e.toml").assert_exit_code(0).assert_output_contains(&["0 trials to run"]);
}

#[test]
fn redirected_output_blocks_nothing() {
    for redirection in ["> printed.txt 2>&1", "2>&1 | tee printed.txt", "2> printed.log"] {
        let directory = create_gain_project("");
        let script = format!(
            "\"$0\" run p.toml --strategy random --budget 3 --out r {redirection}; \
             \"$0\" resume r --budget 4 {redirection}"
        );
        directory.create_command("sh").args(["-c", &script, env!("CARGO_BIN_EXE_falsum")]).output().unwrap();
        assert_eq!(directory.read_requests().len(), 4, "{redirection}");
        directory.run_falsum("resume r --budget 5").assert_exit_code(0);
    }
}

#[test]
fn empty_or_log_named_data_file_is_checked() {
    for (name, content) in [("offset.txt", ""), ("gain.out", "1\n")] {
        let directory = create_gain_project("");
        directory.write(name, content);
        directory.run_random_search("--budget 3").assert_exit_code(0);
        directory.write(name, "2.5\n");
        directory.run_falsum("resume r --budget 4").assert_exit(2, &format!("`{name}` has changed"));
    }
}

#[test]
fn buffered_log_of_a_killed_simulator_blocks_nothing() {
    let directory = create_gain_project(
        "if n == 1: buffered_log = open('messages.txt', 'w')\n\
         if n == 4: os.kill(os.getppid(), 9); time.sleep(60)",
    );
    directory.write("messages.txt", "from an earlier run");
    directory.run_random_search("--budget 5").assert_exit_code(-1);
    directory.run_falsum("resume r").assert_exit_code(0);
}

#[test]
fn edit_during_a_run_is_not_taken_for_a_simulator_output() {
    let directory = create_gain_project("while n == 4 and not os.path.exists('go'): time.sleep(0.01)");
    let running = directory.spawn_falsum("run p.toml --strategy random --budget 4 --out r");
    wait_until(|| directory.read_log_lines("requests").len() == 4);
    directory.write("gain.txt", "1.25");
    directory.write("go", "");
    assert!(running.wait_with_output().unwrap().status.success());
    directory
        .run_falsum("resume r --budget 5")
        .assert_exit_code(2)
        .assert_output_contains(&["`gain.txt` has changed"]);
}

#[test]
fn edit_during_the_first_simulation_blocks_the_continuation() {
    for (command, continuation) in [
        ("run p.toml --strategy random --budget 3 --out r", "resume r --budget 4"),
        ("compare e.toml --jobs 1", "compare e.toml"),
    ] {
        let directory = create_gain_project("while not os.path.exists('go'): time.sleep(0.01)");
        let running = directory.spawn_falsum(command);
        wait_until(|| !directory.read_log_lines("requests").is_empty());
        directory.write("gain.txt", "1.25");
        directory.write("go", "");
        assert!(running.wait_with_output().unwrap().status.success());
        directory.run_falsum(continuation).assert_exit(2, "`gain.txt` has changed");
    }
}

#[test]
fn file_that_each_simulation_overwrites_blocks_nothing() {
    for budget in [1, 3] {
        let directory = create_gain_project("open('state.txt', 'w').write('x' * n)");
        directory.write("state.txt", "from an earlier run");
        directory.run_random_search(&format!("--budget {budget}")).assert_exit_code(0);
        directory.run_falsum("resume r --budget 4").assert_exit_code(0);
    }
}

#[test]
fn equal_problem_files_in_two_directories_share_no_trials() {
    let directory = TestDirectory::new();
    write_gain_model(&directory, "high", "1000");
    write_gain_model(&directory, "low", "1");
    let problems = "{ problem = 'high/p.toml', name = 'high' }, { problem = 'low/p.toml', name = 'low' }";
    directory.write("e.toml", EXPERIMENT.replace("'p.toml'", problems));
    let rows = &directory.run_falsum("compare e.toml --json").assert_exit_code(0).parse_json()["rows"];
    assert_eq!([&rows[0]["cells"][0]["solved"], &rows[1]["cells"][0]["solved"]], [2, 0]);
}

#[test]
fn copied_or_moved_project_uses_its_own_files() {
    let directory = TestDirectory::new();
    write_gain_model(&directory, "v1", "9");
    directory.run_falsum("run v1/p.toml --strategy random --out v1/runs/r").assert_exit_code(1);
    directory
        .run_falsum("conform v1/p.toml v1/p.toml --strategy random --budget 2 --out v1/runs/c")
        .assert_exit_code(0);
    assert!(directory.create_command("cp").args(["-R", "v1", "v2"]).status().unwrap().success());
    directory.write("v1/gain.txt", "1");
    directory.run_falsum("replay v2/runs/r").assert_exit_code(1);
    directory.run_falsum("replay v1/runs/r").assert_exit_code(0);

    fs::remove_dir_all(directory.path("v1")).unwrap();
    fs::rename(directory.path("v2"), directory.path("v3")).unwrap();
    directory.run_falsum("resume v3/runs/r").assert_exit_code(1);
    directory.run_falsum("resume v3/runs/c --budget 4").assert_exit_code(0);
    // A run that moves alone keeps the problem that it last used.
    fs::rename(directory.path("v3/runs/r"), directory.path("r")).unwrap();
    directory.run_falsum("replay r").assert_exit_code(1);
}

#[test]
fn missing_problem_is_reported_as_moved() {
    let directory = TestDirectory::new();
    write_gain_model(&directory, "old", "9");
    directory.run_falsum("run old/p.toml --strategy random --out r").assert_exit_code(1);
    fs::rename(directory.path("old"), directory.path("new")).unwrap();
    for command in ["resume r", "replay r", "shrink r"] {
        directory.run_falsum(command).assert_exit_code(2).assert_output_contains(&[
            "p.toml",
            "moved",
            "--problem",
        ]);
    }
    directory.run_falsum("resume r --problem new/p.toml").assert_exit_code(1);
    directory.run_falsum("replay r").assert_exit_code(1);
}
