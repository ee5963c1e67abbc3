//! The configuration of a simulator process.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

/// How to start a simulator process, and what to exchange with it.
#[derive(Clone, Debug, Default)]
pub struct Command {
    /// The program and its arguments.
    pub command_line: Vec<String>,
    /// Prefixes of the command line, such as `srun`. Workers take them in turn.
    pub launchers: Vec<Vec<String>>,
    /// The directory in which the process starts, and against which a relative program path is resolved.
    pub working_directory: PathBuf,
    /// The limit in seconds for one simulation, including the process's start-up.
    pub timeout: Option<f64>,
    /// Whether a process is reused after a well-formed reply that reports a failure.
    pub keep_alive: bool,
    /// Whether every simulation needs a new process.
    pub is_single_use: bool,
    /// Whether the simulator may send a trace in parts.
    pub parts: bool,
    /// The outputs that each reply must contain.
    pub outputs: Vec<String>,
    /// The inputs and parameters that are sent as JSON integers.
    pub integer_signals: Vec<String>,
    /// The parameters that only shape the inputs, and are not sent.
    pub omitted_parameters: Vec<String>,
    /// The number of workers created so far, which selects the next launcher.
    pub worker_count: Arc<AtomicUsize>,
}
