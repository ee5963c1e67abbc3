//! The result of `mine`.

mod page;
mod result;

pub(crate) use self::result::format_mined_value;
pub use self::result::{FrontPoint, MinedRequirement, MiningOutcome, MiningResult};
