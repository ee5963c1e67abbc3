//! The ways in which a simulator process can fail.

use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;

use falsum_stl::signal::TraceError;
use serde_json::Value;

/// A reply that contains no trace.
#[derive(Debug, thiserror::Error)]
pub enum ReplyError {
    #[error("the simulator's reply is malformed: {source}, near `{excerpt}`")]
    Malformed { source: serde_json::Error, excerpt: String },
    #[error("the simulator's reply has the id {actual}, but the request's was {expected}")]
    WrongId { actual: Value, expected: usize },
    #[error("the simulator's reply has no `id`; only replies may start with `{{`")]
    MissingId,
    #[error("the simulator's reply has `more`, which needs `parts = true` under [system]")]
    UnexpectedPart,
    #[error("the simulator reports an error: {0}")]
    Reported(String),
    #[error("the simulator's reply has neither `outputs` nor `error`")]
    MissingOutputs,
    #[error("the simulator's reply has no output `{name}`; it has {available_names:?}")]
    MissingOutput { name: String, available_names: Vec<String> },
    #[error("in the simulator's reply, {0}")]
    InvalidTrace(#[from] TraceError),
}

impl ReplyError {
    /// Whether the simulator has followed the protocol, so that it can take another request.
    pub(super) fn is_recoverable(&self) -> bool {
        !matches!(
            self,
            Self::Malformed { .. } | Self::WrongId { .. } | Self::MissingId | Self::UnexpectedPart
        )
    }
}

/// Why a process gave no reply. Each message follows the simulator's name.
#[derive(Debug, thiserror::Error)]
pub(super) enum ProcessError {
    #[error("cannot start in {}: {source}", .directory.display())]
    Spawn { directory: PathBuf, source: io::Error },
    #[error("cannot start through its `launcher` in {}: {source}", .directory.display())]
    SpawnLauncher { directory: PathBuf, source: io::Error },
    #[error("ended before it read a request ({})", describe_exit(.0))]
    ExitedBeforeRequest(Option<ExitStatus>),
    #[error("ended before it replied ({})", describe_exit(.0))]
    ExitedBeforeReply(Option<ExitStatus>),
    #[error("ended before its last part ({})", describe_exit(.0))]
    ExitedBeforeLastPart(Option<ExitStatus>),
    #[error("sent a reply of over {} MiB", .max_bytes >> 20)]
    ReplyTooLong { max_bytes: usize },
    #[error("sent a reply with no newline after it; end each reply with a newline, and then flush")]
    MissingNewline,
    #[error("gave no reply within the timeout of {seconds} s; does it flush its output after each line?")]
    FirstReplyTimeout { seconds: f64 },
    #[error("gave no reply within the timeout of {seconds} s")]
    ReplyTimeout { seconds: f64 },
    #[error("did not finish within the timeout of {seconds} s")]
    LastPartTimeout { seconds: f64 },
}

fn describe_exit(status: &Option<ExitStatus>) -> String {
    status.map_or("it closed its output".into(), |status| status.to_string())
}

/// Why the exchange for one simulation ended without a complete trace.
#[derive(Debug, thiserror::Error)]
pub(super) enum ExchangeError {
    #[error("interrupted")]
    Interrupted,
    #[error(transparent)]
    Reply(#[from] ReplyError),
    #[error("the simulator `{program}` {source}{}", format_stderr(.stderr_tail))]
    Process { program: String, source: ProcessError, stderr_tail: String },
}

impl ExchangeError {
    /// Whether the process never received the request.
    pub fn is_start_failure(&self) -> bool {
        use ProcessError::{ExitedBeforeRequest, Spawn, SpawnLauncher};
        matches!(
            self,
            Self::Process { source: Spawn { .. } | SpawnLauncher { .. } | ExitedBeforeRequest(_), .. }
        )
    }
}

fn format_stderr(stderr_tail: &str) -> String {
    match stderr_tail.trim() {
        "" => String::new(),
        text => format!("\nits standard error ends:\n    {}", text.replace('\n', "\n    ")),
    }
}
