//! The [`System`] that simulates an FMU in a worker process.

use std::path::Path;
use std::sync::OnceLock;

use falsum_core::signal::Stimulus;
use falsum_core::system::{Fault, System};
use falsum_stl::signal::Trace;

use super::unpack_directory::remove_abandoned_directories;
use crate::context::SystemContext;
use crate::process::Command;

/// The command line that starts `falsum`. A host program that provides the command, such as Python, sets it.
pub static PROGRAM: OnceLock<Vec<String>> = OnceLock::new();

/// The command line of a worker that serves the variables `output_names` of the FMU at `path`.
pub fn build_worker_command_line(path: &Path, output_names: &[String]) -> Vec<String> {
    let mut command_line = PROGRAM.get().cloned().unwrap_or_else(|| vec![find_falsum_executable()]);
    command_line.extend(["serve-fmu".into(), "--".into(), path.display().to_string()]);
    command_line.extend_from_slice(output_names);
    command_line
}

/// The current executable. If falsum is a library in another program, the executable must be on `PATH`.
fn find_falsum_executable() -> String {
    match std::env::current_exe() {
        Ok(path) if path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("falsum")) => {
            path.display().to_string()
        }
        _ => "falsum".into(),
    }
}

/// Creates the system of one worker, whose process `command` starts.
pub(crate) fn create_system(command: &Command, context: &SystemContext) -> Box<dyn System> {
    Box::new(FmuSystem { process: command.create_system(context), _cleanup: DirectoryCleanup })
}

/// Fields are dropped in order, so the process has ended before its directory is removed.
struct FmuSystem {
    process: Box<dyn System>,
    _cleanup: DirectoryCleanup,
}

struct DirectoryCleanup;

impl Drop for DirectoryCleanup {
    fn drop(&mut self) {
        remove_abandoned_directories();
    }
}

impl System for FmuSystem {
    fn set_id(&mut self, id: usize) {
        self.process.set_id(id);
    }

    fn simulate(&mut self, stimulus: &Stimulus, seed: u64) -> Result<Trace, Fault> {
        self.process.simulate(stimulus, seed)
    }
}
