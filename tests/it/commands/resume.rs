use std::fs;
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::fixture::{INPUT_TABLE, SAFE_REQUIREMENT};
use crate::support::{CommandOutput, TestDirectory, wait_until};

#[test]
fn resume_after_fifty_kills_equals_an_uninterrupted_run() {
    let directory = TestDirectory::with_simulator(&format!("{INPUT_TABLE}{SAFE_REQUIREMENT}"), "");
    // Latin hypercubes give the strategy a state that has to be rebuilt.
    let options = "p.toml --strategy random --set sampling=latin --seed 5 --json";
    directory.run_falsum(&format!("run {options} --budget 1 --out r")).assert_exit_code(0);
    let mut rng = ChaCha8Rng::seed_from_u64(50);
    for _ in 0..50 {
        let finished_ids = directory.read_finished_ids("r");
        let request_count = directory.read_log_lines("requests").len();
        let mut running = directory.spawn_falsum("resume r --budget 100000");
        // One kill in five falls in the start-up; the others fall among the simulations.
        if rng.random_ratio(4, 5) {
            wait_until(|| {
                directory.read_log_lines("requests").len() > request_count
                    || running.try_wait().unwrap().is_some()
            });
        }
        std::thread::sleep(Duration::from_micros(rng.random_range(0..6000)));
        running.kill().unwrap();
        assert!(![0, 2, 3].contains(&CommandOutput::from(running.wait_with_output().unwrap()).status));
        assert!(directory.read_finished_ids("r").starts_with(&finished_ids));
    }
    let budget = directory.read_finished_ids("r").len() + 3;
    let resumed =
        directory.run_falsum(&format!("resume r --budget {budget} --json")).assert_exit_code(0).parse_json();
    assert_eq!(directory.read_finished_ids("r"), (1..=budget).collect::<Vec<_>>());
    // Only the simulation in flight is ever requested again.
    // A kill may truncate a line of the simulator's own log, so the ids are found as text.
    let log = directory.read("requests");
    let parse_id = |rest: &str| rest.split_once(',')?.0.trim().parse::<u64>().ok();
    let ids: Vec<u64> = log.split("\"id\":").filter_map(parse_id).collect();
    assert!(ids.is_sorted() && (budget..=budget + 50).contains(&ids.len()));

    assert_eq!(
        resumed,
        directory.run_falsum(&format!("run {options} --budget {budget} --out uninterrupted")).parse_json()
    );
    assert_eq!(directory.read_proposals("r"), directory.read_proposals("uninterrupted"));
}

#[test]
fn every_strategy_resumes_with_the_same_proposals() {
    let directory = TestDirectory::with_simulator(
        &format!("{INPUT_TABLE}{SAFE_REQUIREMENT}also = 'always (y > -1)'"),
        "if request['id'] == 3: y.pop()",
    );
    for (strategy, jobs) in falsum::strategy::list_builtin_names()
        .map(|name| (name, 1))
        .chain([(falsum::strategy::DEFAULT_STRATEGY, 2)])
    {
        let run = |budget, out| {
            directory.run_falsum(&format!(
                "run p.toml --strategy {strategy} --jobs {jobs} --budget {budget} --out {out} --json"
            ))
        };
        let resumed_name = format!("{strategy}{jobs}-parts");
        let uninterrupted = format!("{strategy}{jobs}-uninterrupted");
        run(6, &resumed_name).assert_exit_code(3);
        assert_eq!(
            directory.run_falsum(&format!("resume {resumed_name} --budget 10 --json")).parse_json(),
            run(10, &uninterrupted).parse_json()
        );
        assert_eq!(
            directory.read_proposals(&resumed_name),
            directory.read_proposals(&uninterrupted),
            "{strategy}"
        );
    }
}

#[test]
fn incomplete_last_record_loses_at_most_one_simulation() {
    let truncate = |bytes: &mut Vec<u8>| bytes.truncate(bytes.len() - 9);
    let append_garbage = |bytes: &mut Vec<u8>| bytes.extend(b"{\"ev\0\0\0\n");
    for file in ["r/journal.jsonl", "r/traces.bin"] {
        for (damage, requests) in [(truncate as fn(&mut Vec<u8>), 9), (append_garbage, 8)] {
            let directory = TestDirectory::with_simulator(&format!("{INPUT_TABLE}{SAFE_REQUIREMENT}"), "");
            directory.run_random_search("--budget 5").assert_exit_code(0);
            let mut bytes = fs::read(directory.path(file)).unwrap();
            damage(&mut bytes);
            directory.write(file, bytes);
            directory.run_falsum("resume r --budget 8").assert_exit_code(0);
            assert_eq!(
                directory.run_falsum("resume r --json").assert_exit_code(0).parse_json()["simulations"],
                8
            );
            assert_eq!(directory.read_requests().len(), requests, "{file}");
        }
    }
}

#[test]
fn damaged_record_is_reported_and_the_file_is_kept() {
    for (file, cause) in [("r/journal.jsonl", "line 1 is damaged"), ("r/traces.bin", "byte 0 is damaged")] {
        let directory = TestDirectory::with_simulator(&format!("{INPUT_TABLE}{SAFE_REQUIREMENT}"), "");
        directory.run_random_search("--budget 3").assert_exit_code(0);
        let mut bytes = fs::read(directory.path(file)).unwrap();
        bytes[9] ^= 1;
        directory.write(file, &bytes);
        directory
            .run_falsum("resume r --budget 8")
            .assert_exit_code(2)
            .assert_output_contains(&[file, cause]);
        assert_eq!(fs::read(directory.path(file)).unwrap(), bytes);
    }
}

#[cfg(unix)]
#[test]
fn run_stops_on_a_write_error_and_resumes() {
    let directory = TestDirectory::new();
    let line = "ulimit -f 400; exec \"$0\" run at-2 --requirement AT1 --strategy random --budget 8 --out r";
    let limited =
        directory.create_command("sh").args(["-c", line, env!("CARGO_BIN_EXE_falsum")]).output().unwrap();
    CommandOutput::from(limited).assert_exit_code(2).assert_output_contains(&["traces.bin"]);
    assert!((1..8).contains(&directory.read_finished_ids("r").len()));
    let uninterrupted =
        directory.run_falsum("run at-2 --requirement AT1 --strategy random --budget 8 --json").parse_json();
    assert_eq!(directory.run_falsum("resume r --json").assert_exit_code(0).parse_json(), uninterrupted);
}

#[test]
fn resume_rejects_a_changed_system_or_input_but_accepts_a_new_timeout() {
    let directory = TestDirectory::with_simulator(&format!("{INPUT_TABLE}{SAFE_REQUIREMENT}"), "");
    directory.run_random_search("--budget 2").assert_exit_code(0);
    let original = directory.read("p.toml");
    for file in ["p.toml", "r/problem.toml"] {
        for (from, to, cause) in [("[0, 1]", "[0, 2]", "inputs"), ("step = 0.5", "step = 1", "`step`")] {
            directory.write(file, original.replace(from, to));
            directory
                .run_falsum("resume r --budget 4")
                .assert_exit_code(2)
                .assert_output_contains(&[file, cause, "changed"]);
        }
        directory.write(file, &original);
    }
    directory.write_simulator("y[0] = 0");
    directory
        .run_falsum("resume r --budget 4")
        .assert_exit_code(2)
        .assert_output_contains(&["`sim.py` has changed"]);
    assert_eq!(directory.read_requests().len(), 2);
    directory.write_simulator("");
    directory.write_problem(&format!(
        "timeout = 99  # longer\n{}{SAFE_REQUIREMENT}",
        INPUT_TABLE.replace("1]", "1.0]")
    ));
    assert_eq!(
        directory.run_falsum("resume r --budget 4 --json").assert_exit_code(0).parse_json()["simulations"],
        4
    );

    directory.write("r/run.json", directory.read("r/run.json").replace("\"format\": 1", "\"format\": 2"));
    directory.run_falsum("resume r").assert_exit_code(2).assert_output_contains(&["newer falsum"]);
    directory.run_falsum("resume .").assert_exit_code(2).assert_output_contains(&["not a run directory"]);
}

#[test]
fn run_of_format_1_with_imported_samples_resumes() {
    let directory = TestDirectory::new();
    fs::create_dir(directory.path("r")).unwrap();
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/run-format-1")).unwrap() {
        let file = file.unwrap();
        fs::copy(file.path(), directory.path("r").join(file.file_name())).unwrap();
    }
    let recorded: serde_json::Value = serde_json::from_str(&directory.read("r/result.json")).unwrap();
    let resumed = directory.run_falsum("resume r --json").assert_exit_code(1).parse_json();
    for key in ["verdict", "robustness", "simulations", "counterexample"] {
        assert_eq!(resumed["requirements"][0][key], recorded["requirements"][0][key]);
    }
    assert_eq!(
        (&resumed["simulations"], &resumed["imported"]),
        (&recorded["simulations"], &recorded["imported"])
    );
    directory.run_falsum("replay r").assert_exit_code(1);
}

#[test]
fn journal_of_another_problem_is_rejected_with_the_cause() {
    let directory = TestDirectory::with_simulator(&format!("{INPUT_TABLE}{SAFE_REQUIREMENT}"), "");
    directory.run_random_search("--budget 1").assert_exit_code(0);
    let journal = directory.read("r/journal.jsonl");
    for (from, to, cause) in [
        ("\"decisions\":[", "\"decisions\":[0.5,", "line 1: `decisions` has 3 values, expected 2"),
        ("\"judgements\":[", "\"judgements\":[null,", "line 2: `judgements` has 2 entries, expected 1"),
        ("\"finished\",\"id\":1", "\"finished\",\"id\":7", "line 2: no pending simulation has the `id` 7"),
        ("\"y\"]", "\"z\"]", "line 2: the trace lacks the signal `y`"),
    ] {
        directory.write("r/journal.jsonl", journal.replace(from, to));
        directory
            .run_falsum("resume r")
            .assert_exit_code(2)
            .assert_output_contains(&["journal.jsonl", cause]);
    }
}

#[test]
fn resume_corrects_a_stored_verdict_for_the_report() {
    let directory = TestDirectory::with_simulator(&format!("{INPUT_TABLE}{SAFE_REQUIREMENT}"), "");
    let expected_result = directory.run_random_search("--budget 2").assert_exit_code(0).parse_json();
    let expected_report = directory.read("r/report.html");
    directory.write("r/journal.jsonl", directory.read("r/journal.jsonl").replace("satisfied", "violated"));
    for _ in 0..2 {
        assert_eq!(directory.run_falsum("resume r --json").assert_exit_code(0).parse_json(), expected_result);
        directory.run_falsum("report r").assert_exit_code(0);
        assert_eq!(directory.read("r/report.html"), expected_report);
        assert_eq!(directory.read("r/journal.jsonl").matches("reevaluated").count(), 2);
    }
}
