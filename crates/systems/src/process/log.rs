//! What a simulator prints besides its replies.

use std::fs::File;
use std::io::{Read, Write};
use std::sync::{Arc, Mutex};

/// A log stops growing at this size.
const MAX_LOG_BYTES: u64 = 256 << 20;

/// The number of bytes at the end of standard error that an error message quotes.
const STDERR_TAIL_BYTES: usize = 2_000;

/// The run's log file, if there is one.
#[derive(Clone)]
pub(super) struct Log(pub Option<Arc<File>>);

impl Log {
    /// Appends `bytes`. Errors are ignored, so that a full disk does not fail a simulation.
    pub fn append(&self, bytes: &[u8]) {
        let Some(mut file) = self.0.as_deref() else { return };
        let Ok(file_size @ ..MAX_LOG_BYTES) = file.metadata().map(|metadata| metadata.len()) else { return };
        _ = file.write_all(bytes);
        if file_size + bytes.len() as u64 >= MAX_LOG_BYTES {
            _ = writeln!(file, "\nfalsum: the log ends here, at its limit of {} MiB", MAX_LOG_BYTES >> 20);
        }
    }
}

/// The last bytes of a process's standard error. Clones share them.
#[derive(Clone, Default)]
pub(super) struct StderrTail(Arc<Mutex<Vec<u8>>>);

impl StderrTail {
    /// Copies `stderr` to `log` until it is closed, and keeps its end.
    pub fn read_to_end(&self, mut stderr: impl Read, log: &Log) {
        let mut buffer = [0; 8192];
        while let Ok(length @ 1..) = stderr.read(&mut buffer)
            && let Ok(mut tail) = self.0.lock()
        {
            log.append(&buffer[..length]);
            tail.extend(&buffer[..length]);
            let excess_length = tail.len().saturating_sub(STDERR_TAIL_BYTES);
            tail.drain(..excess_length);
        }
    }

    /// The text, with no control characters other than newlines and tabs.
    pub fn to_text(&self) -> String {
        let Ok(bytes) = self.0.lock() else { return String::new() };
        String::from_utf8_lossy(&bytes)
            .replace(|character: char| character.is_control() && !"\n\t".contains(character), "")
    }
}
