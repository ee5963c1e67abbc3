//! `init`, `check`, completions and the tutorial.

use super::fixture::create_test_directory;
use crate::support::{CommandOutput, TestDirectory, assert_contains_all};

#[test]
fn init_writes_a_working_project_and_overwrites_nothing() {
    let directory = TestDirectory::new();
    directory.run_falsum("init").assert_exit(0, "falsum run problem.toml");
    directory.run_falsum("check problem.toml --simulate").assert_exit(0, "top_speed: satisfied");
    directory.run_falsum("run problem.toml").assert_exit(1, "limit 34.5");
    assert_eq!(directory.run_falsum("schema").stdout, directory.read("problem.schema.json"));

    std::fs::remove_file(directory.path("problem.toml")).unwrap();
    directory
        .write("simulator.py", "existing")
        .run_falsum("init")
        .assert_exit(2, "simulator.py: this file exists");
    assert_eq!(directory.read("simulator.py"), "existing");
    assert!(!directory.path("problem.toml").exists());
    directory.run_falsum("init a/b").assert_exit(0, "wrote a");
}

#[test]
fn check_describes_the_problem() {
    let problem = "[inputs.u]\nrange = [0, 4]\nsegments = 2\ndwell = 1\n[parameters.k]\nvalues = [1, 2.5]\n\
                   [requirements]\nr = 'always[0,7] eventually[0,2] (y > 1)'";
    let directory =
        create_test_directory(&["y"], "reply = {'id': request['id'], 'error': 'no licence'}", problem);
    assert_contains_all(
        &directory
            .run_falsum("check p.toml")
            .assert_exit(0, "valid, 8 s in 33 samples, 4 values to search")
            .stdout,
        &[
            "input u: 0 to 4, 2 segments whose switching times are searched",
            "parameter k: one of 1, 2.5",
            "At all times from 0 to 7 s, at some time in the next 2 s, y is above 1.",
            "horizon: 9 s, but only 8 s are simulated",
        ],
    );
    assert!(!directory.path("requests").exists());
    assert_eq!(directory.run_falsum("check p.toml --json").parse_json()["requirements"][0]["horizon"], 9.0);
    directory.run_falsum("check p.toml --simulate").assert_exit(3, "no licence");
    directory.write("p.toml", directory.read("p.toml").replace("[0,2]", "[0,20]"));
    directory.run_falsum("check p.toml").assert_exit(2, "no trace can violate `r`");
}

#[test]
fn check_names_the_cause_of_a_copy_and_paste_error() {
    let directory = TestDirectory::new();
    for (text, cause) in [
        ("```toml\n[system]\n```", "code fence"),
        ("[system]\nbuiltin =\u{a0}'at'", "no-break"),
        ("[system]\nbuiltin = “at”", "curly quotes"),
    ] {
        directory.write("p.toml", text).run_falsum("check p.toml").assert_exit(2, cause);
    }
}

#[test]
fn completions_contain_commands_and_options() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert_contains_all(
            &TestDirectory::new().run_falsum(&format!("completions {shell}")).stdout,
            &["shrink", "trust-files"],
        );
    }
}

/// Follows the tutorial. The first line that each command prints must be as shown, except for its numbers.
#[test]
fn tutorial_commands_print_what_it_shows() {
    let directory = TestDirectory::new();
    let mut command_count = 0;
    for code_block in include_str!("../../../docs/tutorial.md").split("```").skip(1).step_by(2) {
        let lines: Vec<&str> = code_block.lines().collect();
        match lines[0] {
            "python" | "toml" => {
                let file_name = lines[1].strip_prefix("# ").unwrap();
                directory.write(file_name, lines[1..].join("\n"));
            }
            "diff" => {
                let removed = lines[1].strip_prefix('-').unwrap();
                let added = lines[2].strip_prefix('+').unwrap();
                directory.write("tank.py", directory.read("tank.py").replace(removed, added));
            }
            _ => {
                assert_command_prints(&directory, lines[1].strip_prefix("$ falsum ").unwrap(), &lines[2..]);
                command_count += 1;
            }
        }
    }
    assert_eq!(command_count, 5);
}

#[track_caller]
fn assert_command_prints(directory: &TestDirectory, arguments: &str, expected_lines: &[&str]) {
    // Python would use its cached bytecode for an edited file with the same size and modification second.
    let output = CommandOutput::capture(
        directory.create_falsum_command(arguments).env("PYTHONDONTWRITEBYTECODE", "1"),
    );
    // The first line of `shrink` depends on whether the search left anything to simplify. The second does not.
    let line_index = usize::from(arguments.contains("shrink"));
    let actual = output.stdout.lines().nth(line_index).map(remove_numbers);
    assert_eq!(
        actual,
        Some(remove_numbers(expected_lines[line_index])),
        "{}{}",
        output.stdout,
        output.stderr
    );
}

/// Also removes each `s`, as a plural depends on a number.
fn remove_numbers(line: &str) -> String {
    line.replace(|character: char| character.is_ascii_digit() || "-.s".contains(character), "")
}
