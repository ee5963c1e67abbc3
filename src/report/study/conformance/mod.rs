//! The result of `conform`.

mod page;
mod result;

pub(crate) use self::page::WorstInput;
pub use self::result::{ConformanceResult, TraceDifference};
