//! A parsed requirement.

use crate::stl::Formula;

/// A formula that every trace of the system should satisfy.
#[derive(Clone, Debug)]
pub struct Requirement {
    /// The formula as its author wrote it.
    pub text: String,
    /// The parsed formula, with constants and definitions substituted.
    pub formula: Formula,
}
