//! The proposal operators, and the choice among them.
//!
//! To add one, implement [`ProposalOperator`] in a new file and add a row to `OPERATORS` in `registry.rs`. The
//! row puts it in `auto`, and gives it an option by which `run` and `compare` set its share.

mod interface;
mod plateau;
mod registry;
mod selector;
mod surrogate_search;
mod training_selection;
mod trust_region;
mod variation;

pub use interface::{OperatorShare, Proposal, ProposalOperator, ProposalRequest};
pub(super) use selector::{OperatorSelector, SURROGATE_SEARCH_INDEX};
