//! Falsifies a model that is written in Rust: `cargo run --example own_system`.

use std::path::Path;

use falsum::api::{self, Control, RunOptions};
use falsum::problem::Problem;
use falsum::signal::{Stimulus, Trace};
use falsum::system::{Fault, Function, System};

const PROBLEM: &str = r#"
[system]
horizon = 10.0
step = 0.1
outputs = ["level"]

[inputs.flow]
range = [-1, 1]
segments = 10

[requirements]
overflow = "always (level < 9.9)"
"#;

/// Integrates the input `flow` to the output `level`.
struct Tank;

impl System for Tank {
    fn simulate(&mut self, stimulus: &Stimulus, _seed: u64) -> Result<Trace, Fault> {
        let mut level = vec![0.0];
        for (interval, flow) in stimulus.time.windows(2).zip(&stimulus.inputs["flow"]) {
            level.push(level[level.len() - 1] + flow * (interval[1] - interval[0]));
        }
        Ok(Trace::new(stimulus.time.clone(), [("level", level)])?)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let tank = Function::new("tank 1.0", |_, _| Box::new(Tank));
    let problem = Problem::parse("tank", PROBLEM, Path::new("."))?.with_function(&tank)?;

    let temporary_directory = tempfile::tempdir()?;
    let options = RunOptions { out: Some(temporary_directory.path().join("run")), ..RunOptions::default() };
    let finished = api::run(&problem, &options, &Control::default())?;
    assert!(finished.result.is_violated());
    println!("violated after {} simulations", finished.result.simulations);

    // A run directory does not store the function, so `Control::function` supplies it to reopen the run.
    let control = Control { function: Some(tank), ..Control::default() };
    let replayed = api::replay(&finished.folder, None, &control)?.ok_or("interrupted")?;
    assert!(replayed.any(falsum::stl::Verdict::Violated));
    Ok(())
}
