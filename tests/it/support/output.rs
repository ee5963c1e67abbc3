//! The output of a finished command, and assertions on it.

use std::process::{Command, Output};

use serde_json::Value;

pub struct CommandOutput {
    /// The exit code, or -1 if a signal ended the process.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for CommandOutput {
    fn from(output: Output) -> Self {
        Self {
            status: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl CommandOutput {
    /// Runs `command` to its end.
    pub fn capture(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn assert_exit_code(self, expected: i32) -> Self {
        assert_eq!(self.status, expected, "{}", self.join_streams());
        self
    }

    /// Asserts that each of the `fragments` is in standard output or standard error.
    #[track_caller]
    pub fn assert_output_contains(self, fragments: &[&str]) -> Self {
        assert_contains_all(&self.join_streams(), fragments);
        self
    }

    /// Asserts both the `exit_code` and one `fragment` of the output.
    #[track_caller]
    pub fn assert_exit(self, exit_code: i32, fragment: &str) -> Self {
        self.assert_exit_code(exit_code).assert_output_contains(&[fragment])
    }

    #[track_caller]
    pub fn parse_json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error} in\n{}", self.join_streams()))
    }

    fn join_streams(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }
}

#[track_caller]
pub fn assert_contains_all(text: &str, fragments: &[&str]) {
    for fragment in fragments {
        assert!(text.contains(fragment), "expected {fragment:?} in\n{text}");
    }
}
