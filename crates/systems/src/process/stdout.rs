//! Separates the replies on a simulator's standard output from the other text, which is logged.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::mpsc::SyncSender;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::log::Log;
use super::reply::quote_non_finite;

const BUFFER_BYTES: usize = 1 << 16;

/// The number of `{` in a line of text at which a reply is looked for.
const MAX_EMBEDDED_REPLY_STARTS: usize = 16;

pub(super) enum StdoutEvent {
    /// A line that starts with `{`.
    Reply(Vec<u8>),
    /// The end of a line that starts with other text, such as a progress bar, and ends like a reply.
    EmbeddedReply {
        id: f64,
        line: Vec<u8>,
    },
    /// A line that starts with `{` and so far ends with `}`. A newline may still follow.
    UnterminatedReply(Vec<u8>),
    TooLong {
        max_bytes: usize,
    },
}

pub(super) struct StdoutReader {
    pub events: SyncSender<StdoutEvent>,
    pub log: Log,
    pub max_reply_bytes: usize,
}

impl StdoutReader {
    /// Sends the events until `stdout` or the channel is closed.
    pub fn read_to_end(&self, stdout: impl Read) -> io::Result<()> {
        let mut reader = BufReader::with_capacity(BUFFER_BYTES, stdout);
        while let Some(&first_byte) = reader.fill_buf()?.first() {
            let is_reply = first_byte == b'{';
            if !is_reply && !self.log_text_before_brace(&mut reader)? {
                continue;
            }
            let line = self.read_line(&mut reader, is_reply)?;
            if line.len() > self.max_reply_bytes {
                self.send(StdoutEvent::TooLong { max_bytes: self.max_reply_bytes })?;
            } else if is_reply {
                self.send(StdoutEvent::Reply(line))?;
            } else {
                self.handle_text_with_brace(line)?;
            }
        }
        Ok(())
    }

    /// Logs the line up to its first `{`, and returns whether it has one.
    fn log_text_before_brace(&self, reader: &mut impl BufRead) -> io::Result<bool> {
        loop {
            let available = reader.fill_buf()?;
            let end_index = available.iter().position(|byte| matches!(byte, b'{' | b'\n'));
            let has_brace = end_index.is_some_and(|index| available[index] == b'{');
            let length = end_index.map_or(available.len(), |index| index + usize::from(!has_brace));
            self.log.append(&available[..length]);
            reader.consume(length);
            if end_index.is_some() || length == 0 {
                return Ok(has_brace);
            }
        }
    }

    /// Reads up to and including the next newline, or until the line is longer than `max_reply_bytes`.
    fn read_line(&self, reader: &mut impl BufRead, is_reply: bool) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        while !line.ends_with(b"\n") && line.len() <= self.max_reply_bytes {
            if is_reply && line.ends_with(b"}") {
                self.send(StdoutEvent::UnterminatedReply(line.clone()))?;
            }
            let length = reader.fill_buf()?.read_until(b'\n', &mut line)?;
            if length == 0 {
                break;
            }
            reader.consume(length);
        }
        Ok(line)
    }

    fn handle_text_with_brace(&self, mut line: Vec<u8>) -> io::Result<()> {
        let brace_indices = (0..line.len()).filter(|&index| line[index] == b'{');
        let reply = brace_indices
            .take(MAX_EMBEDDED_REPLY_STARTS)
            .find_map(|index| Some((index, parse_reply_id(&line[index..])?)));
        let Some((start_index, id)) = reply else {
            self.log.append(&line);
            return Ok(());
        };
        self.log.append(&[&line[..start_index], b"\n"].concat());
        self.send(StdoutEvent::EmbeddedReply { id, line: line.split_off(start_index) })
    }

    fn send(&self, event: StdoutEvent) -> io::Result<()> {
        self.events.send(event).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}

/// The `id` of `text` if that has the keys of a reply, as opposed to an echoed request or a JSON log record.
pub(super) fn parse_reply_id(text: &[u8]) -> Option<f64> {
    #[derive(Deserialize)]
    struct ReplyKeys {
        id: f64,
        outputs: Option<IgnoredAny>,
        more: Option<bool>,
        termination: Option<IgnoredAny>,
        error: Option<Value>,
        #[serde(flatten)]
        other_keys: HashMap<String, IgnoredAny>,
    }

    let keys: ReplyKeys = serde_json::from_slice(&quote_non_finite(text)).ok()?;
    let has_content = keys.outputs.is_some()
        || keys.more.is_some()
        || keys.termination.is_some()
        || keys.error.as_ref().is_some_and(Value::is_string);
    // The last part of a trace may have an `id` alone.
    (has_content || keys.other_keys.is_empty() && keys.error.is_none()).then_some(keys.id)
}
