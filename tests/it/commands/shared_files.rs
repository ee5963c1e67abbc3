//! Files that users share name the simulator's program, and never its arguments or launcher.

use super::fixture::INPUT_TABLE;
use crate::support::PYTHON;
use crate::support::TestDirectory;

const PRIVATE_WORDS: [&str; 3] = ["argument-value", "positional-value", "launcher-value"];

/// A simulator that echoes its arguments and its launcher's variable, then crashes, if `condition` holds.
fn create_project(condition: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    let problem = format!(
        "[system]\ncommand = ['{}', '-S', 'sim.py', '--token=argument-value', 'positional-value']\n\
         launcher = ['env', 'KEY=launcher-value']\nhorizon = 4\nstep = 0.5\noutputs = ['y']\n\
         {INPUT_TABLE}[constants]\nlimit = 2\n[requirements]\nsafe = 'always (y < limit)'",
        *PYTHON
    );
    directory.write("p.toml", problem);
    directory.write_simulator(&format!(
        "if {condition}: sys.exit(f'usage: {{sys.argv}} ' + os.environ['KEY'])\nif n == 1: y[0] = 3"
    ));
    directory
}

#[track_caller]
fn assert_names_only_the_program(text: &str) {
    assert!(text.contains(&format!("the simulator `{}`", *PYTHON)) && text.contains("usage:"), "{text}");
    for word in PRIVATE_WORDS {
        assert!(!text.contains(word), "{word} in {text}");
    }
}

#[test]
fn run_files_omit_arguments_and_launcher() {
    let directory = create_project("n > 1");
    directory.run_random_search("--budget 2 --keep-going").assert_exit_code(1);
    directory.run_falsum("replay r --junit replay.xml").assert_exit_code(3);
    for file in ["r/result.json", "r/report.html", "replay.xml"] {
        assert_names_only_the_program(&directory.read(file));
    }
}

#[test]
fn study_files_omit_arguments_and_launcher() {
    for command in ["mine p.toml --unknown limit=0..5", "conform p.toml p.toml"] {
        let directory = create_project("n == 3");
        directory.run_falsum(&format!("{command} --strategy random --budget 6 --out r")).assert_exit_code(3);
        assert_names_only_the_program(&directory.read("r/result.json"));
        assert_names_only_the_program(&directory.read("r/report.html"));
    }
}

#[test]
fn estimate_json_omits_arguments_and_launcher() {
    let output = create_project("n == 2").run_falsum("estimate p.toml --budget 3 --json").assert_exit_code(3);
    assert_names_only_the_program(&output.stdout);
}

/// Makes the failure messages of the run `r` those of an earlier version.
fn insert_command_line_into_journal(directory: &TestDirectory) {
    let program = format!("`{}`", *PYTHON);
    let command_line =
        format!("`env KEY=launcher-value {} -S sim.py --token=argument-value positional-value`", *PYTHON);
    let journal = directory.read("r/journal.jsonl");
    assert!(journal.contains(&program));
    directory.write("r/journal.jsonl", journal.replace(&program, &command_line));
}

#[test]
fn command_line_in_a_stored_journal_is_not_copied_to_the_report() {
    let directory = create_project("n == 2");
    directory.run_random_search("--budget 2 --keep-going").assert_exit_code(1);
    insert_command_line_into_journal(&directory);

    directory.run_falsum("report r").assert_exit_code(0);
    assert_names_only_the_program(&directory.read("r/report.html"));
    directory.run_falsum("resume r").assert_exit_code(1);
    assert_names_only_the_program(&directory.read("r/result.json"));
}

#[test]
fn command_line_in_a_stored_conformance_journal_is_not_copied_to_the_report() {
    let directory = create_project("n == 3");
    directory.run_falsum("conform p.toml p.toml --strategy random --budget 6 --out r").assert_exit_code(3);
    insert_command_line_into_journal(&directory);

    directory.run_falsum("report r").assert_exit_code(0);
    assert_names_only_the_program(&directory.read("r/report.html"));
    directory.run_falsum("resume r").assert_exit_code(3);
    assert_names_only_the_program(&directory.read("r/result.json"));
}
