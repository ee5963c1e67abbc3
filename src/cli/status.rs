//! The exit status of the process.

use crate::report::verdict::SearchVerdict;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Success = 0,
    Violated = 1,
    Error = 2,
    Undecided = 3,
    Interrupted = 130,
}

impl From<SearchVerdict> for Status {
    fn from(verdict: SearchVerdict) -> Self {
        match verdict {
            SearchVerdict::NotViolated => Self::Success,
            SearchVerdict::Undecided => Self::Undecided,
            SearchVerdict::Violated => Self::Violated,
        }
    }
}
