//! The arguments and the result of the operations that search.

use std::path::PathBuf;

use crate::engine::Settings;
use crate::report::result::RunResult;

/// The maximum number of workers.
pub const MAX_JOBS: usize = 1_024;

/// The options of a new run.
#[derive(Clone, Debug)]
pub struct RunOptions {
    /// The names of the target requirements; all of the problem's if it is empty.
    pub requirements: Vec<String>,
    /// The strategy, budget and seed.
    pub settings: Settings,
    /// The number of simulators that run at once, from 1 to [`MAX_JOBS`].
    pub jobs: usize,
    /// The run directory; by default a new one under `falsum-runs`.
    pub out: Option<PathBuf>,
    /// Earlier run directories and CSV logs to learn from.
    pub history: Vec<PathBuf>,
    /// Asserts that the system is the one that gave the traces of the runs in `history`, so that they decide
    /// verdicts. Otherwise the traces of a command, an FMU, a function or a rig are training data only.
    pub trust_files: bool,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self {
            requirements: Vec::new(),
            settings: Settings::default(),
            jobs: 1,
            out: None,
            history: Vec::new(),
            trust_files: false,
        }
    }
}

/// Changes to a run that is continued. The run stores them, except for `trust_files`.
#[derive(Clone, Debug, Default)]
pub struct ResumeOptions {
    /// The new total number of simulations.
    pub budget: Option<usize>,
    /// The new number of simulators that run at once.
    pub jobs: Option<usize>,
    /// No simulation starts later than this many seconds from now.
    pub time_limit: Option<f64>,
    /// The new path of the problem file, if it has moved.
    pub problem: Option<PathBuf>,
    /// Continues although a file or variable that the system may read has changed.
    pub trust_files: bool,
}

/// The state of a run after a search has stopped.
#[derive(Clone, Debug)]
pub struct Finished {
    /// The run directory.
    pub folder: PathBuf,
    /// The content of `result.json`.
    pub result: RunResult,
    /// The CPU time of proposing inputs, evaluating traces and fitting surrogates.
    pub own_seconds: f64,
    /// The sum of the wall times of all simulations.
    pub simulator_seconds: f64,
}
