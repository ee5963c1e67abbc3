//! A temporary working directory in which `falsum` runs.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use super::output::CommandOutput;

pub struct TestDirectory(TempDir);

impl TestDirectory {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes the file `name`, and creates its parent directories.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Panics if the file `name` does not exist.
    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("cannot read {name}: {error}"))
    }

    /// The lines of a log file that a simulator creates with its first line, so none if it does not exist.
    pub fn read_log_lines(&self, name: &str) -> Vec<String> {
        match fs::read_to_string(self.path(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            text => text.unwrap().lines().map(String::from).collect(),
        }
    }

    /// A command for `program` in this directory, with no standard input and piped output.
    pub fn create_command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// A command for `falsum`. `arguments` are split at spaces.
    pub fn create_falsum_command(&self, arguments: &str) -> Command {
        let mut command = self.create_command(env!("CARGO_BIN_EXE_falsum"));
        command.args(arguments.split(' '));
        command
    }

    pub fn spawn_falsum(&self, arguments: &str) -> Child {
        self.create_falsum_command(arguments).spawn().unwrap()
    }

    pub fn run_falsum(&self, arguments: &str) -> CommandOutput {
        CommandOutput::capture(&mut self.create_falsum_command(arguments))
    }
}
