//! Mining and conformance: runs that search for an extreme value, not for a violation.
//!
//! A study is an ordinary run on the loosest requirement, whose strategy targets the tightest requirement that no
//! trace violates. So it has a run's journal, budget and workers. Its result is computed from its directory alone.

mod conform;
mod conformance_result;
mod mine;
mod mining_family;
mod mining_result;
mod pair;
mod results;
mod resume;
mod stored;

pub use self::conform::{ConformOptions, conform};
pub use self::mine::mine;
pub use self::results::FinishedStudy;
pub(super) use self::results::write_results;
pub use self::resume::resume_study;
pub use self::stored::is_study;
pub(super) use self::stored::reject_study;
