//! A simulator in a separate process, which implements the JSON-lines protocol of the manual.

mod child;
mod command;
mod error;
mod log;
#[cfg(unix)]
mod process_tree;
mod redaction;
mod reply;
mod request;
mod stdout;
mod system;

pub use self::command::Command;
#[cfg(fuzzing)]
pub use self::reply::Reply;
