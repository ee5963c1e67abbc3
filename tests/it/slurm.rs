//! Job arrays and launchers on a real Slurm. Run `scripts/with-slurm.sh cargo test --test it slurm -- --ignored`.

use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use crate::experiments::PROBLEM;
use crate::support::{CommandOutput, TestDirectory};

const QUEUE_TIMEOUT: Duration = Duration::from_mins(3);
const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// The output `job` is the id of the simulator's Slurm job. It runs `BEHAVIOUR` when `u` is over 0.75.
const SIMULATOR: &str = r#"
import json, os, sys, time
for line in sys.stdin:
    request = json.loads(line)
    if request["parameters"]["u"] > 0.75:
        BEHAVIOUR
    job = [int(os.environ["SLURM_JOB_ID"])] * len(request["time"])
    print(json.dumps({"id": request["id"], "outputs": {"job": job}}), flush=True)
"#;

/// Panics outside `scripts/with-slurm.sh`, so that no job is submitted to a real cluster.
fn assert_test_cluster() {
    assert!(std::env::var_os("FALSUM_SLURM").is_some(), "run this test through scripts/with-slurm.sh");
}

/// Waits until the queue has no job with one of the comma-separated `job_names`.
fn wait_for_jobs(job_names: &str) {
    let mut squeue = Command::new("squeue");
    squeue.args(["--noheader", "--name", job_names]);
    let start = Instant::now();
    while !CommandOutput::capture(&mut squeue).assert_exit_code(0).stdout.is_empty() {
        assert!(start.elapsed() < QUEUE_TIMEOUT, "`{job_names}` is still queued after {QUEUE_TIMEOUT:?}");
        thread::sleep(POLL_INTERVAL);
    }
}

/// Runs four simulations through `srun`, one of which runs `behaviour`, and waits until no job is left.
fn run_through_srun(job_name: &str, behaviour: &str, settings: &str) -> CommandOutput {
    assert_test_cluster();
    let problem = format!(
        r#"[system]
           command = ["python3", "model.py"]
           launcher = ["srun", "--ntasks=1", "--job-name={job_name}"]
           horizon = 30
           step = 0.001
           outputs = ["job"]
           {settings}
           [parameters.u]
           range = [0, 1]
           [requirements]
           in_a_job = "always (job > 0)""#
    );
    let directory = TestDirectory::new();
    directory.write("p.toml", problem).write("model.py", SIMULATOR.replace("BEHAVIOUR", behaviour));
    let search = "--strategy random --set sampling=latin --set strata=4 --budget 4";
    let output = directory.run_falsum(&format!("run p.toml {search} --jobs 2 --out run --json"));
    wait_for_jobs(job_name);
    output
}

#[test]
#[ignore = "needs scripts/with-slurm.sh"]
fn job_array_gives_the_same_trials_as_a_local_comparison() {
    assert_test_cluster();
    let experiment = "problems = ['p.toml']\nseeds = 7\nbudget = 20\nstrategies = ['random']";
    let directory = TestDirectory::new();
    directory.write("p.toml", PROBLEM).write("it's $e.toml", experiment).write("local.toml", experiment);
    let mut submit =
        directory.create_command(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/compare-on-slurm.sh"));
    submit.args(["it's $e.toml", "3", "--time=5"]).env("FALSUM", env!("CARGO_BIN_EXE_falsum"));
    CommandOutput::capture(&mut submit).assert_exit_code(0);
    wait_for_jobs("falsum,falsum-merge");

    directory.run_falsum("compare local.toml").assert_exit_code(0);
    assert_eq!(directory.read_trials("it's $e-results"), directory.read_trials("local-results"));
    assert_eq!(directory.read("it's $e-results/journal/2-of-3.jsonl").matches("seed").count(), 7);
}

#[test]
#[ignore = "needs scripts/with-slurm.sh"]
fn workers_start_through_srun() {
    let result = run_through_srun("success", "pass", "").assert_exit_code(0).parse_json();
    assert_eq!(result["simulations"], 4);
    assert_eq!(result["failed_simulations"], 0);
}

#[test]
#[ignore = "needs scripts/with-slurm.sh"]
fn crash_or_hang_behind_srun_costs_one_simulation() {
    for (job_name, behaviour, settings, expected_message) in [
        ("crash", "sys.exit('solver diverged')", "", "solver diverged"),
        ("hang", "time.sleep(900)", "timeout = 15", "timeout"),
    ] {
        let result =
            run_through_srun(job_name, behaviour, settings).assert_exit(3, expected_message).parse_json();
        assert_eq!(result["simulations"], 4);
        assert_eq!(result["failed_simulations"], 1);
    }
}
