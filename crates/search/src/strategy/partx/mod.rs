//! Part-X: Pedrielli et al., "Part-X: a family of stochastic algorithms for search-based test generation with
//! probabilistic guarantees", IEEE Transactions on Automation Science and Engineering, 2023.
//!
//! Each iteration bisects every open subregion of the unit cube. Each half is filled with a Latin hypercube and
//! searched by Bayesian optimisation. Its own Gaussian process then classifies it as safe, violating or open.
//! Classified subregions are still sampled, in proportion to their estimated violating volume, and may reopen.

mod leaf;
mod options;
mod partition;
mod strategy;
mod volume;

pub(super) use self::strategy::create_strategy;
