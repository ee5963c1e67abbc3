//! Compares a custom strategy with a built-in one: `cargo run --example own_strategy`.

use falsum::api::{self, CompareOptions};
use falsum::experiment::{Additions, Experiment};
use falsum::report;
use falsum::strategy::{Custom, Round, Strategy};
use falsum::system::Interrupt;
use rand::RngExt;

const EXPERIMENT: &str = r#"
problems = [{ problem = "at-2", requirements = ["AT2"] }]
strategies = ["random", "climb"]
seeds = 3
budget = 50
"#;

/// Resamples one decision of the sample with the lowest robustness.
struct HillClimbing;

impl Strategy for HillClimbing {
    fn propose(&mut self, round: &mut Round) -> Vec<f64> {
        let dimension = round.history.task.space.dimension();
        let incumbent = (round.history.samples.iter()).min_by(|lhs, rhs| {
            lhs.robustness[round.requirement].total_cmp(&rhs.robustness[round.requirement])
        });
        let mut decisions = incumbent.map_or_else(|| vec![0.5; dimension], |sample| sample.decisions.clone());
        decisions[round.rng.random_range(0..dimension)] = round.rng.random();
        decisions
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let strategy = Custom::new("climb", |_options, _history| Ok(Box::new(HillClimbing)));
    let additions = Additions { strategies: vec![strategy], ..Additions::default() };

    // The output directory is created next to the experiment's path.
    let temporary_directory = tempfile::tempdir()?;
    let path = temporary_directory.path().join("climb.toml");
    let experiment = Experiment::parse(&path, EXPERIMENT, &additions)?;
    let result =
        api::run_experiment(&experiment, &path, &CompareOptions::default(), &Interrupt::default(), |_| {})?;

    let comparison = result.comparison.ok_or("an unsharded experiment must have a comparison")?;
    assert_eq!(comparison.variants[1].label, "climb");
    assert_eq!(comparison.missing_trials, 0);
    print!("{}", report::comparison::terminal(&comparison));
    Ok(())
}
