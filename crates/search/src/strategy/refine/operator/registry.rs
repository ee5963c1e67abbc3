//! The table of the proposal operators that share the rounds with the surrogate search.

use super::{ProposalOperator, plateau, variation};
use crate::OptionReader;
use falsum_stl::error::Result;

pub(super) struct OperatorEntry {
    /// The option that sets the operator's share, from 0 to 1.
    pub share_option: &'static str,
    /// The default of that option in `auto`. In the other presets it is 0.
    pub default_share: f64,
    /// Reads the operator's other options.
    pub create: fn(&mut OptionReader) -> Result<Box<dyn ProposalOperator>>,
}

/// Each round is offered to the operators in this order.
pub(super) const OPERATORS: &[OperatorEntry] = &[
    OperatorEntry { share_option: "plateau", default_share: 0.75, create: plateau::create_operator },
    OperatorEntry { share_option: "variations", default_share: 0.35, create: variation::create_operator },
];
