//! Signals over time, and the search space whose points become a simulator's inputs.

mod constraint;
mod domain;
mod input;
mod rules;
mod space;
mod stimulus;

pub use falsum_stl::signal::*;

pub use self::constraint::{Comparison, Constraint, Term};
pub use self::domain::{Domain, Levels, Rounding};
pub use self::input::{Input, Interpolation};
pub use self::space::{
    DwellTooLong, InfeasibleConstraint, LoggedInputError, MAX_DIMENSION, Space, generate_timestamps,
};
pub use self::stimulus::Stimulus;
