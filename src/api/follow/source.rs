//! An interruptible reader of a pipe or a growing file.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use same_file::Handle;

use crate::error::Error;
use crate::system::Interrupt;

/// The maximum number of bytes in one read.
pub const CHUNK_SIZE: usize = 1 << 16;

/// The maximum number of chunks that the thread of a pipe queues.
const MAX_QUEUED_CHUNKS: usize = 2;

/// The interval between checks for new data and for an interrupt.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// The maximum time after an interrupt in which data that has already arrived is still read.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(2);

/// Ends a stream without terminating its last line, which may be incomplete.
#[derive(Debug, thiserror::Error)]
#[error("reading was cancelled")]
pub struct ReadCancelled;

/// Whether the cause of `error` is [`ReadCancelled`].
pub fn is_cancellation(error: &Error) -> bool {
    matches!(error, Error::Io { source, .. } if source.get_ref().is_some_and(|cause| cause.is::<ReadCancelled>()))
}

/// Whether `path` is `-`, which denotes standard input.
pub fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

/// Blocks until data arrives, and fails with [`ReadCancelled`] after an interrupt.
///
/// The buffer of each read must hold at least [`CHUNK_SIZE`] bytes.
pub struct InterruptibleReader<F> {
    source: ByteSource,
    interrupt: Interrupt,
    interrupted_at: Option<Instant>,
    before_read: F,
}

enum ByteSource {
    File {
        handle: Handle,
        path: PathBuf,
    },
    /// The chunks from a thread that does the blocking reads.
    Pipe(Receiver<io::Result<Vec<u8>>>),
}

impl<F> InterruptibleReader<F> {
    /// Opens `path`. `before_read` is called before each read, since the read may block.
    pub fn open(path: &Path, interrupt: Interrupt, before_read: F) -> io::Result<Self> {
        Ok(Self { source: ByteSource::open(path)?, interrupt, interrupted_at: None, before_read })
    }
}

/// Sends the chunks of the pipe at `path` to `sender`, until end of file or until the receiver is dropped.
fn forward_chunks(path: &Path, sender: &SyncSender<io::Result<Vec<u8>>>) -> io::Result<()> {
    let mut pipe: Box<dyn Read> =
        if is_standard_input(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    loop {
        let mut chunk = vec![0; CHUNK_SIZE];
        let byte_count = pipe.read(&mut chunk)?;
        chunk.truncate(byte_count);
        if byte_count == 0 || sender.send(Ok(chunk)).is_err() {
            return Ok(());
        }
    }
}

impl ByteSource {
    fn open(path: &Path) -> io::Result<Self> {
        let path = path.to_owned();
        if !is_standard_input(&path) && fs::metadata(&path)?.is_file() {
            return Ok(Self::File { handle: Handle::from_path(&path)?, path });
        }
        let (sender, receiver) = mpsc::sync_channel(MAX_QUEUED_CHUNKS);
        thread::Builder::new().spawn(move || {
            if let Err(error) = forward_chunks(&path, &sender) {
                _ = sender.send(Err(error));
            }
        })?;
        Ok(Self::Pipe(receiver))
    }

    /// Returns the number of bytes read into `buffer`: 0 at the end of a pipe, and `None` if no data has arrived
    /// within [`POLL_INTERVAL`].
    fn poll_read(&mut self, buffer: &mut [u8]) -> io::Result<Option<usize>> {
        match self {
            Self::File { handle, path } => match handle.as_file().read(buffer)? {
                0 if handle.as_file().metadata()?.len() < handle.as_file().stream_position()? => {
                    Err(io::Error::other("the file has been truncated while it was read"))
                }
                // A renamed file may still be appended to, as long as no other file exists at `path`.
                0 if Handle::from_path(&*path).is_ok_and(|current| current != *handle) => {
                    Err(io::Error::other(
                        "the file has been replaced, as by log rotation, and the new one was not read",
                    ))
                }
                0 => {
                    thread::sleep(POLL_INTERVAL);
                    Ok(None)
                }
                byte_count => Ok(Some(byte_count)),
            },
            Self::Pipe(chunks) => match chunks.recv_timeout(POLL_INTERVAL) {
                Ok(chunk) => chunk?.as_slice().read(buffer).map(Some),
                Err(RecvTimeoutError::Timeout) => Ok(None),
                Err(RecvTimeoutError::Disconnected) => {
                    // If Ctrl-C has terminated the writer, this process may not have handled the signal yet.
                    thread::sleep(POLL_INTERVAL);
                    Ok(Some(0))
                }
            },
        }
    }
}

impl<F: FnMut() -> io::Result<()>> Read for InterruptibleReader<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (self.before_read)()?;
        loop {
            self.interrupted_at =
                self.interrupted_at.or_else(|| self.interrupt.is_raised().then(Instant::now));
            match (self.source.poll_read(buffer)?, self.interrupted_at) {
                // The same Ctrl-C may have terminated the writer in the middle of a line.
                (Some(0), _) if self.interrupt.is_raised() => break,
                (_, Some(interrupted_at)) if interrupted_at.elapsed() > DRAIN_TIMEOUT => break,
                (Some(byte_count), _) => return Ok(byte_count),
                (None, Some(_)) => break,
                (None, None) => {}
            }
        }
        Err(io::Error::other(ReadCancelled))
    }
}
