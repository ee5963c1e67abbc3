//! The search space. `layout` defines [`Space`], and each other module adds one group of methods.

mod builder;
mod decoding;
mod encoding;
mod feasibility;
mod layout;
mod logged_inputs;

pub use self::builder::DwellTooLong;
pub use self::feasibility::InfeasibleConstraint;
pub use self::layout::{MAX_DIMENSION, Space, generate_timestamps};
pub use self::logged_inputs::LoggedInputError;
