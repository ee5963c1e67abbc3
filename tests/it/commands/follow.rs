//! `falsum monitor` on a stream.

use std::fs::OpenOptions;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::support::{CommandOutput, TestDirectory};

fn spawn_monitor(directory: &TestDirectory, arguments: &[&str]) -> Child {
    let mut command = directory.create_command(env!("CARGO_BIN_EXE_falsum"));
    command.arg("monitor").args(arguments).stdin(Stdio::piped()).spawn().unwrap()
}

fn monitor_stdin(csv: &str, arguments: &[&str]) -> CommandOutput {
    let directory = TestDirectory::new();
    let mut child = spawn_monitor(&directory, &[&["-"], arguments].concat());
    _ = child.stdin.take().unwrap().write_all(csv.as_bytes());
    child.wait_with_output().unwrap().into()
}

#[test]
fn stream_verdict_and_exit_code_match_offline_monitor() {
    let csv = "\u{feff}Test 4\r\n\r\nTime (ms);X (m)\r\n0;1\r\n1000;5\r\n1000;2,5\r\n2000;1";
    let directory = TestDirectory::new();
    directory.write("t.csv", csv);
    for (formula, exit_code) in [
        ("always (x < 5)", 1),
        ("always (x <= 5)", 0),
        ("eventually[0,10] (x > 5)", 3),
        ("always[0,1] ((x > 9) -> (x < 0))", 0),
    ] {
        let offline =
            spawn_monitor(&directory, &["t.csv", "--json", "--formula", formula]).wait_with_output().unwrap();
        let mut offline = CommandOutput::from(offline).assert_exit_code(exit_code).parse_json();
        offline["requirements"][0]["explanation"] = json!([]);
        let online = monitor_stdin(csv, &["--json", "--formula", formula]).assert_exit_code(exit_code);
        let lines: Vec<Value> =
            online.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert_eq!(lines.len(), 5, "{formula}");
        assert_eq!(lines[3]["time"], 2.0, "{formula}");
        assert_eq!(lines[4], offline, "{formula}");
    }
}

#[test]
fn stream_error_reports_cause_and_keeps_earlier_rows() {
    let formula = ["--formula", "-x < 5"];
    monitor_stdin("time,x\n0,1\n1,NaN\n", &formula)
        .assert_exit_code(2)
        .assert_output_contains(&["0.0,'-x < 5,6.0,satisfied", "standard input: line 3"]);
    monitor_stdin("", &formula).assert_exit_code(2).assert_output_contains(&["empty"]);
    monitor_stdin("time,x\n0,1\n", &["--formula", "always eventually (x > 0)"])
        .assert_exit_code(2)
        .assert_output_contains(&["give it a bound"]);
    monitor_stdin("time,x\n0,-1\n", &["--formula", "sqrt(x) > 0"])
        .assert_exit_code(2)
        .assert_output_contains(&["undefined", "t = 0"]);
    monitor_stdin(&"x".repeat(17 << 20), &formula)
        .assert_exit_code(2)
        .assert_output_contains(&["over 16 MiB"]);
}

#[cfg(unix)]
#[test]
fn rows_are_flushed_immediately_and_interrupt_prints_verdict() {
    for source in ["-", "t.csv"] {
        let directory = TestDirectory::new();
        directory.write("t.csv", "");
        let mut child = spawn_monitor(&directory, &[source, "--follow", "--formula", "always (x > 5)"]);
        let mut writer: Box<dyn Write> = match source {
            "-" => Box::new(child.stdin.take().unwrap()),
            _ => Box::new(OpenOptions::new().append(true).open(directory.path("t.csv")).unwrap()),
        };
        let mut rows = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap).skip(1);
        // The last line is incomplete, and would violate the formula if it were evaluated.
        for (text, expected_prefix) in
            [("time,x\r\n0,9\r\n1,1", "0.0,always (x > 5),4.0,"), ("0\r\n2,6\r\n3,1", "1.0,"), ("", "2.0,")]
        {
            writer.write_all(text.as_bytes()).unwrap();
            assert!(rows.next().unwrap().starts_with(expected_prefix), "{source}");
        }
        // SAFETY: `kill` takes two integers and accesses no memory.
        unsafe { libc::kill(child.id() as i32, libc::SIGINT) };
        CommandOutput::from(child.wait_with_output().unwrap())
            .assert_exit_code(0)
            .assert_output_contains(&["satisfied, robustness 1"]);
        assert_eq!(rows.next(), None);
    }
}

#[cfg(unix)]
#[test]
fn replaced_file_is_an_error() {
    let directory = TestDirectory::new();
    directory.write("t.csv", "time,x\n0,9\n");
    let mut child = spawn_monitor(&directory, &["t.csv", "--follow", "--formula", "always (x > 5)"]);
    let mut rows = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap).skip(1);
    assert!(rows.next().unwrap().starts_with("0.0,"));
    std::fs::rename(directory.path("t.csv"), directory.path("t.csv.1")).unwrap();
    directory.write("t.csv", "time,x\n1,0\n2,0\n");
    CommandOutput::from(child.wait_with_output().unwrap()).assert_exit(2, "has been replaced");
}

#[cfg(unix)]
#[test]
fn console_examples_print_documented_output() {
    let pages =
        [include_str!("../../../docs/online.md"), include_str!("../../../docs/requirements.md")].concat();
    let directory = TestDirectory::new();
    let examples: Vec<&str> =
        pages.split("```console\n").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect();
    assert!(examples.len() >= 3);
    for example in examples {
        let (commands, expected_lines): (Vec<&str>, Vec<&str>) =
            example.lines().partition(|line| line.starts_with("$ "));
        let script = commands.join("\n").replace("$ ", "").replace("falsum", env!("CARGO_BIN_EXE_falsum"));
        let output =
            CommandOutput::from(directory.create_command("sh").args(["-c", &script]).output().unwrap());
        assert_eq!(output.stdout + &output.stderr, expected_lines.join("\n") + "\n");
    }
}
