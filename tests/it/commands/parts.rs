//! Simulators that send their traces in parts.

use falsum::signal::CsvTable;

use super::fixture::{INPUT_TABLE, SAFE_REQUIREMENT};
use crate::support::TestDirectory;

/// Sends `y = time` one sample at a time, runs `BEFORE_PART` before each, and logs the number sent.
const STREAMING_BEHAVIOUR: &str = r#"for sent, t in enumerate(request["time"], 1):
    part = {"id": request["id"], "more": sent < len(u), "outputs": {"y": [t]}}
    BEFORE_PART
    print(json.dumps(part), flush=True)
    if part["more"] and json.loads(sys.stdin.readline())["stop"]:
        break
open("sent", "a").write(f"{sent}\n")
continue"#;

const COMPLETE_SAMPLE_COUNT: usize = 9;

fn create_custom_directory(system_keys: &str, requirements: &str, before_part: &str) -> TestDirectory {
    let suffix = format!("parts = true\n{system_keys}\n{INPUT_TABLE}[requirements]\n{requirements}");
    TestDirectory::with_simulator(&suffix, &STREAMING_BEHAVIOUR.replace("BEFORE_PART", before_part))
}

fn create_directory(requirements: &str) -> TestDirectory {
    create_custom_directory("", requirements, "")
}

/// The number of samples that each simulation sent.
fn read_sample_counts(directory: &TestDirectory) -> Vec<usize> {
    directory.read_log_lines("sent").iter().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn simulation_is_stopped_once_every_target_requirement_is_decided() {
    for (requirements, exit_code, expected_counts) in [
        ("r = 'always (y < 1)'", 1, &[3][..]),
        ("r = 'always[0,1] (y < 9)'", 0, &[4, 4]),
        ("r = 'eventually (y > 2)'", 0, &[6, 6]),
        ("r = 'always (y < 9)'", 0, &[9, 9]),
        ("r = 'eventually (y > 3.9)'", 0, &[9, 9]),
        ("r = 'eventually (y > 9)'", 1, &[9]),
        ("r = 'eventually always (y < 1)'", 1, &[9]),
        ("violated = 'eventually (y > 9)'\nr = 'always[0,1] (y < 9)'", 1, &[9, 4]),
    ] {
        let directory = create_directory(requirements);
        let result = directory.run_random_search("--budget 2").assert_exit_code(exit_code).parse_json();
        assert_eq!(read_sample_counts(&directory), expected_counts, "{requirements}");
        assert_eq!(directory.count_starts(), 1);
        let stopped_count = expected_counts.iter().filter(|&&count| count < COMPLETE_SAMPLE_COUNT).count();
        assert_eq!(result["stopped_early"], stopped_count);
        assert_eq!(result["early_terminations"], 0);
        assert_eq!(result["failed_simulations"], 0);
        assert_eq!(result["requirements"][0]["inconclusive_traces"], 0);
    }
}

#[test]
fn keep_going_waits_for_the_exact_robustness() {
    let directory = create_directory("r = 'always[0,2] (y < 0.5)'");
    let result = directory.run_random_search("--budget 2 --keep-going").assert_exit_code(1).parse_json();
    assert_eq!(result["requirements"][0]["robustness"], -1.5);
    assert_eq!(read_sample_counts(&directory), [6, 6]);
}

#[test]
fn stopped_trace_stays_truncated_in_report_resume_replay_and_shrink() {
    // If the first three samples were a complete trace, the second conjunct would be the worse violation.
    let directory =
        create_directory("r = '(always (y < 0.9)) and eventually (y > 3.9)'\nsafe = 'always[0,0.5] (y < 9)'");
    let result = directory.run_random_search("--budget 1").assert_exit_code(1).parse_json();
    let violated = &result["requirements"][0];
    assert_eq!(violated["robustness"], 0.9 - 1.0);
    assert!(!violated["explanation"].to_string().contains("3.9"), "{violated}");
    assert_eq!(CsvTable::read(directory.path("r/counterexamples/r.csv")).unwrap().time(), [0.0, 0.5, 1.0]);

    let resumed = directory.run_falsum("resume r --budget 2 --json").assert_exit_code(1).parse_json();
    assert_eq!(&resumed["requirements"][0], violated);
    assert_eq!(resumed["stopped_early"], 2);
    assert!(directory.read("r/report.html").contains("2 stopped early"));

    let replayed = directory.run_falsum("replay r --json").assert_exit_code(1).parse_json();
    assert_eq!(replayed["requirements"][0].get("remark"), None);
    directory.run_falsum("shrink r --budget 2");
    assert_eq!(read_sample_counts(&directory), [3; 5]);
}

#[test]
fn imported_truncated_trace_decides_only_what_its_prefix_shows() {
    let directory = create_directory("");
    let write_problem = |formula: &str| {
        directory.write_problem(&format!(
            "parts = true\n[parameters.k]\nvalues = [1, 2]\n[requirements]\nr = '{formula}'"
        ));
    };
    write_problem("always[0,1] (y < 9)");
    directory.run_random_search("--budget 2").assert_exit_code(0);
    for (formula, exit_code, simulation_count) in
        [("always (y < 1)", 1, 0), ("eventually (y > 3)", 0, 2), ("always (y < 3)", 1, 1)]
    {
        write_problem(formula);
        let output = directory.run_falsum("run p.toml --history r --trust-files --json");
        assert_eq!(
            output.assert_exit_code(exit_code).parse_json()["simulations"],
            simulation_count,
            "{formula}"
        );
    }
}

#[test]
fn invalid_part_fails_one_simulation() {
    for (system_keys, before_part, expected_message) in [
        (
            "keep_alive = true",
            "if n == 1 and sent == 2: part['outputs']['y'] = [None]",
            "`y` is NaN at t = 0.5",
        ),
        ("", "if n == 1 and sent == 3: part['time'] = [0.1]", "time goes back from 0.5 to 0.1"),
        (
            "",
            "if n == 1 and sent == 3: part = {'id': 1, 'more': False, 'termination': {'reason': 'stall', 'failed': True}}",
            "stall",
        ),
        ("", "if n == 1 and sent == 3: part['outputs']['y'] *= 9", "11 values for 9 timestamps"),
        ("", "if n == 1 and sent == 3: sys.exit(7)", "before its last part"),
        ("", "if n == 1 and sent == 3: part = {'id': 1, 'more': False, 'error': 'stiff'}", "stiff"),
        (
            "timeout = 3",
            "while n == 1: print('{\"id\": 1, \"more\": true}', flush=True); sys.stdin.readline(); time.sleep(0.01)",
            "within the timeout of 3 s",
        ),
    ] {
        let directory = create_custom_directory(system_keys, "r = 'always (y < 9)'", before_part);
        let result = directory.run_random_search("--budget 2").assert_exit(3, expected_message).parse_json();
        assert_eq!(result["failed_simulations"], 1, "{before_part}");
        let expected_start_count = if system_keys.contains("keep_alive") { 1 } else { 2 };
        assert_eq!(directory.count_starts(), expected_start_count, "{before_part}");
    }
}

#[test]
fn part_is_refused_without_the_parts_key() {
    let directory = create_directory("");
    directory.write_problem(&format!("{INPUT_TABLE}{SAFE_REQUIREMENT}"));
    directory.run_random_search("--budget 1").assert_output_contains(&["needs `parts = true`"]);
}

#[test]
fn documented_simulator_is_stopped_early() {
    let (_, section) = include_str!("../../../docs/protocol.md").split_once("## Traces in parts").unwrap();
    let (_, code_block) = section.split_once("```python\n").unwrap();
    let (source, _) = code_block.split_once("```").unwrap();
    let directory = create_directory("r = 'always[0,1] (y < 9)'");
    directory.write("sim.py", source);
    let result = directory.run_random_search("--budget 2").assert_exit_code(0).parse_json();
    assert_eq!(result["stopped_early"], 2);
}

#[test]
fn time_objective_waits_for_the_event_also_after_resume() {
    let directory = create_directory("r = 'always[0,1] (y < 3)'");
    directory.run_random_search("--budget 1 --objective time").assert_exit_code(0);
    directory.run_falsum("resume r --budget 2").assert_exit_code(0);
    assert_eq!(read_sample_counts(&directory), [7, 7]);
    directory.run_falsum("run p.toml --objective tim").assert_exit(2, "did you mean `time`");
}

#[test]
fn compare_stops_each_variant_by_its_own_objective() {
    let directory = create_directory("r = 'always[0,1] (y < 3)'");
    let strategies = "[{ name = 'auto', grid.objective = ['space', 'time'] }]";
    directory
        .write("e.toml", format!("problems = ['p.toml']\nseeds = 1\nbudget = 1\nstrategies = {strategies}"));
    directory.run_falsum("compare e.toml --jobs 1").assert_exit(0, "auto objective=time");
    let mut sample_counts = read_sample_counts(&directory);
    sample_counts.sort();
    assert_eq!(sample_counts, [4, 7]);
}
