//! CMA-ES on robustness, as in Breach: Donzé, "Breach, a toolbox for verification and parameter synthesis of
//! hybrid systems", CAV 2010. The restarts are those of Auger and Hansen, "A restart CMA evolution strategy with
//! increasing population size", CEC 2005.

use super::optimizer::{CmaEs, CmaEsOptions, OptimizerStrategy};
use super::{Options, Strategy, options};
use falsum_core::history::History;
use falsum_stl::error::Result;

pub(super) fn create_strategy(overrides: &Options, history: &History) -> Result<Box<dyn Strategy>> {
    let options = options::apply_overrides(CmaEsOptions::DEFAULT, overrides)?;
    options.check_ranges()?;
    let dimension = history.task.space.dimension();
    let create_optimizer = || CmaEs::new(dimension, options, Some(vec![0.5; dimension]));
    Ok(Box::new(OptimizerStrategy::with_robustness(history, create_optimizer)))
}
