//! The tightest values of a requirement's unknowns that no trace violates.
//!
//! Jin, Donzé, Deshmukh and Seshia, "Mining requirements from closed-loop control models", HSCC 2013. The formula
//! is monotone in each unknown, so along a line a trace violates it up to one critical value, which bisection on the
//! exact monitor finds. With several unknowns, there is one line for each point of a grid.

mod family;
mod line;
mod retargeting;
mod unknown;

pub use self::family::FormulaFamily;
pub use self::line::{MiningLine, compute_front};
pub use self::retargeting::create_retargeting_strategy;
pub use self::unknown::{ParseUnknownError, Unknown, UnknownAxis};
