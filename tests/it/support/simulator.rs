//! A scripted simulator in Python, its problem file, and readers of what it and a run have logged.

use std::process::Command;
use std::sync::LazyLock;

use falsum::run_directory::{Event, Journal};
use serde_json::Value;

use super::directory::TestDirectory;
use super::output::CommandOutput;

/// The interpreter itself, which starts faster than a version manager's wrapper.
pub static PYTHON: LazyLock<String> = LazyLock::new(|| {
    let output = Command::new("python3").args(["-c", "import sys; print(sys.executable)"]).output();
    String::from_utf8(output.expect("the tests need python3").stdout).unwrap().trim().into()
});

/// Copies `u` to `y`, and logs its starts and requests. `n` counts the requests of all its processes.
const SIMULATOR: &str = r#"
import json, os, sys, time
open("starts", "a").write("start\n")
for line in sys.stdin:
    with open("requests", "a") as log:
        log.write(line)
    n = len(open("requests").readlines())
    request = json.loads(line)
    u = request["inputs"].get("u", request["time"])
    y = list(u)
    reply = {"id": request["id"], "outputs": {"y": y}}
    BEHAVIOUR
    print(json.dumps(reply), flush=True)
"#;

impl TestDirectory {
    /// A directory with the files of [`Self::write_problem`] and [`Self::write_simulator`].
    pub fn with_simulator(problem_suffix: &str, behaviour: &str) -> Self {
        let directory = Self::new();
        directory.write_problem(problem_suffix);
        directory.write_simulator(behaviour);
        directory
    }

    /// Writes `p.toml`: a `[system]` table for `sim.py`, followed by `suffix`.
    pub fn write_problem(&self, suffix: &str) {
        let system =
            format!("command = ['{}', '-S', 'sim.py']\nhorizon = 4\nstep = 0.5\noutputs = ['y']", *PYTHON);
        self.write("p.toml", format!("[system]\n{system}\n{suffix}"));
    }

    /// Writes `sim.py`, which runs the Python statements `behaviour` before each reply.
    pub fn write_simulator(&self, behaviour: &str) {
        self.write("sim.py", SIMULATOR.replace("BEHAVIOUR", &behaviour.replace('\n', "\n    ")));
    }

    /// Searches `p.toml` with `random`, into the run directory `r`.
    pub fn run_random_search(&self, options: &str) -> CommandOutput {
        self.run_falsum(&format!("run p.toml --strategy random --out r --json {options}"))
    }

    pub fn read_requests(&self) -> Vec<Value> {
        self.read_log_lines("requests").iter().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The number of simulator processes that have started.
    pub fn count_starts(&self) -> usize {
        self.read_log_lines("starts").len()
    }

    pub fn read_events(&self, run_directory: &str) -> Vec<Event> {
        Journal::read(&self.path(run_directory)).unwrap().1
    }

    /// The decisions and seed of each proposal.
    pub fn read_proposals(&self, run_directory: &str) -> Vec<(Vec<f64>, u64)> {
        let events = self.read_events(run_directory).into_iter();
        let proposals = events.filter_map(|event| match event {
            Event::Proposed(candidate) => Some((candidate.decisions, candidate.seed)),
            _ => None,
        });
        proposals.collect()
    }

    pub fn read_finished_ids(&self, run_directory: &str) -> Vec<usize> {
        let events = self.read_events(run_directory).into_iter();
        let ids = events.filter_map(|event| match event {
            Event::Finished { id, .. } => Some(id),
            _ => None,
        });
        ids.collect()
    }
}
