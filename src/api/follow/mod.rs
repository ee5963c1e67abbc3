//! Online monitoring of a CSV stream.

mod evaluation;
mod operation;
mod source;

pub use self::evaluation::create_stream_verdict;
pub use self::operation::follow;
