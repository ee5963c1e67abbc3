//! The command line. It parses arguments, calls `api` and prints; it has no logic of its own.

mod commands;
mod dispatch;
mod interrupts;
mod output;
mod search;
mod status;
mod study;
mod value_parsers;
mod verdicts;

pub use self::dispatch::{execute, main};
