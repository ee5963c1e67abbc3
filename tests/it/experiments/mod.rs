//! The commands `compare` and `validate`.

mod accuracy;
mod compare;
mod competition;
mod fixture;

pub use self::fixture::PROBLEM;
