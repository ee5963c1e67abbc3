//! Confidence intervals for the probability of a violation. `docs/probability.md` describes the methods.
//!
//! Throughout, `alpha` is 1 minus the confidence level.

mod boundary;
mod choice_search;
mod confidence_sequence;
mod count_distribution;
mod fixed_sample;
mod importance_sampling;
mod measurement;
mod mixture;
mod monte_carlo;
mod numerics;
mod proposal;
mod sampling;
mod stopping_rule;

pub(crate) use self::choice_search::{SearchDirection, search_choices};
pub(crate) use self::fixed_sample::{compute_binomial_interval, compute_mean_interval};
pub(crate) use self::importance_sampling::{RareEventOptions, measure_rare_event};
pub(crate) use self::measurement::{ProbabilityMeasurement, ViolatingInput};
pub(crate) use self::monte_carlo::count_violations;
pub(crate) use self::sampling::InputDistribution;
pub(crate) use self::stopping_rule::StoppingRule;
