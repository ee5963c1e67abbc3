//! Simulated annealing on robustness: Annpureddy, Liu, Fainekos and Sankaranarayanan, "S-TaLiRo: a tool for
//! temporal logic falsification for hybrid systems", TACAS 2011.

use super::optimizer::{Annealer, AnnealingOptions, OptimizerStrategy};
use super::{Options, Strategy, options};
use falsum_core::history::History;
use falsum_stl::error::Result;

pub(super) fn create_strategy(overrides: &Options, history: &History) -> Result<Box<dyn Strategy>> {
    let options = options::apply_overrides(AnnealingOptions::DEFAULT, overrides)?;
    options.check_ranges()?;
    let dimension = history.task.space.dimension();
    Ok(Box::new(OptimizerStrategy::new(
        history,
        || Annealer::new(dimension, options, [1.0]),
        |sample, _, requirement_index| [sample.robustness[requirement_index]],
    )))
}
