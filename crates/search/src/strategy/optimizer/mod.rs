//! Black-box optimisers over the unit cube, and the adapter that turns one into a strategy.

mod annealer;
mod cma_es;
mod covariance;
mod distribution;
mod driver;
mod interface;

pub(super) use self::annealer::{Annealer, AnnealingOptions};
pub(super) use self::cma_es::{CmaEs, CmaEsOptions, CmaEsProgress};
pub(super) use self::driver::{OptimizerDriver, OptimizerStrategy};
pub(super) use self::interface::{Optimizer, ScoredPoint};
