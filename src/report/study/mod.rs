//! The results of the studies `mine` and `conform`: as JSON, as terminal text and as a page.

pub mod conformance;
pub mod mining;
mod page;
mod result;
mod summary;

pub use self::result::StudyResult;
pub use self::summary::StudySummary;
