//! Simulated annealing on robustness and a user-defined fitness function: Formica, Fan and Menghi,
//! "Search-based software testing driven by automatically generated and manually defined fitness functions",
//! ACM TOSEM 33, 2023.

use serde::{Deserialize, Serialize};

use super::optimizer::{Annealer, AnnealingOptions, OptimizerStrategy};
use super::{Options, Strategy, options};
use falsum_core::history::History;
use falsum_core::signal::Trace;
use falsum_stl::error::Result;
use falsum_stl::stl::Fitness;

pub(super) const NAME: &str = "athena";

#[derive(Serialize, Deserialize)]
struct AthenaOptions {
    /// The weight of robustness in the energy. The weight of the fitness is its complement.
    #[serde(rename = "weight")]
    robustness_weight: f64,
    #[serde(flatten)]
    annealing: AnnealingOptions,
}

const DEFAULT_OPTIONS: AthenaOptions =
    AthenaOptions { robustness_weight: 0.5, annealing: AnnealingOptions::DEFAULT };

pub(super) fn create_strategy(overrides: &Options, history: &History) -> Result<Box<dyn Strategy>> {
    let options = options::apply_overrides(DEFAULT_OPTIONS, overrides)?;
    options::check_range("weight", options.robustness_weight, 0.0, 1.0)?;
    options.annealing.check_ranges()?;
    let dimension = history.task.space.dimension();
    let weights = [options.robustness_weight, 1.0 - options.robustness_weight];
    let task = history.task.clone();
    Ok(Box::new(OptimizerStrategy::new(
        history,
        || Annealer::new(dimension, options.annealing, weights),
        move |sample, trace, requirement_index| {
            let robustness = sample.robustness[requirement_index];
            match task.fitnesses.get(&requirement_index) {
                Some(fitness) => [robustness, evaluate_fitness(fitness, trace)],
                None => [robustness, robustness],
            }
        },
    )))
}

/// Returns infinity if the simulation failed, or if `fitness` is undefined on its `trace`.
fn evaluate_fitness(fitness: &Fitness, trace: Option<&Trace>) -> f64 {
    trace.map(|trace| fitness.evaluate(trace)).filter(|value| !value.is_nan()).unwrap_or(f64::INFINITY)
}
