//! Creating the directory of a run or an experiment.

use crate::support::{CommandOutput, TestDirectory, wait_until};
use std::fs;
use std::time::Duration;

const PROBLEM: &str = "[system]\nbuiltin = 'pm'\nhorizon = 0.1\nstep = 0.01\n\
                       [inputs.lrl]\nrange = [50, 90]\nsegments = 1\n\
                       [constants]\nlimit = 99\n[requirements]\nlow = 'lrl < limit'\n";

fn create_project() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write("p.toml", PROBLEM);
    directory.write("e.toml", "problems = ['p.toml']\nstrategies = ['random']\nseeds = 1\nbudget = 2\n");
    directory
}

#[test]
fn compare_writes_only_to_a_directory_that_it_created() {
    let directory = create_project();
    fs::create_dir_all(directory.path("paper/journal")).unwrap();
    directory.write("paper/tables.tex", "tables");
    directory.write("paper/journal/notes.jsonl", "notes\n");
    for option in ["--fresh", "--report-only", "--shard=1/2"] {
        directory
            .run_falsum(&format!("compare e.toml --out paper {option}"))
            .assert_exit_code(2)
            .assert_output_contains(&["paper", "not empty"]);
    }
    assert_eq!(directory.read("paper/tables.tex"), "tables");
    assert_eq!(fs::read_dir(directory.path("paper/journal")).unwrap().count(), 1);

    directory.run_falsum("compare e.toml --out results").assert_exit_code(0);
    directory.write("results/journal/notes.jsonl", "notes\n");
    directory.run_falsum("compare e.toml --out results --fresh").assert_exit_code(0);
    assert_eq!(directory.read("results/journal/notes.jsonl"), "notes\n");
}

#[test]
fn run_killed_during_creation_resumes_or_starts_again() {
    let directory = create_project();
    for (command, result_key) in [
        ("run p.toml", "requirements"),
        ("mine p.toml --unknown limit=0..99", "unknowns"),
        ("conform p.toml p.toml", "tau"),
    ] {
        for delay_microseconds in (0..15).map(|step| 20 * step * step) {
            let name = format!("{result_key}-{delay_microseconds}");
            let command = format!("{command} --strategy random --budget 2 --json --out {name}");
            let mut running = directory.spawn_falsum(&command);
            wait_until(|| directory.path(&name).exists());
            std::thread::sleep(Duration::from_micros(delay_microseconds));
            running.kill().unwrap();
            running.wait().unwrap();
            let resumed = directory.run_falsum(&format!("resume {name} --json"));
            let completed = if resumed.status == 2 { directory.run_falsum(&command) } else { resumed };
            assert!(completed.assert_exit_code(0).parse_json().get(result_key).is_some(), "{command}");
        }
    }
}

#[test]
fn printed_resume_command_is_quoted() {
    let directory = create_project();
    for (command, name, expected) in [
        ("run p.toml", "my run;x", "falsum resume 'my run;x'\n"),
        ("conform p.toml p.toml", "-x", "falsum resume ./-x\n"),
    ] {
        let mut falsum = directory.create_command(env!("CARGO_BIN_EXE_falsum"));
        falsum.args(command.split(' ')).args(["--time-limit=1e-9", &format!("--out={name}")]);
        CommandOutput::from(falsum.output().unwrap()).assert_output_contains(&[expected]);
    }
}
