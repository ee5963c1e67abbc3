//! One simulator process: its pipes, and its termination together with its descendants.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use falsum_core::system::Interrupt;
use process_wrap::std::{ChildWrapper, CommandWrap};

use super::error::ProcessError;
use super::log::{Log, StderrTail};
#[cfg(unix)]
use super::process_tree::{Watchdog, list_descendants};
use super::stdout::{StdoutEvent, StdoutReader, parse_reply_id};

/// How long a process has to exit after its input is closed.
const EXIT_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a process has to exit after `SIGTERM`.
const TERMINATION_TIMEOUT: Duration = Duration::from_secs(1);
/// How long the last output of a process that has exited may take to arrive.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);
/// A reply at the end of a line of text may be a debugging echo. It counts if no other follows within this time.
const EMBEDDED_REPLY_DELAY: Duration = Duration::from_secs(1);
/// How long the newline after a complete reply may take to arrive.
const NEWLINE_TIMEOUT: Duration = Duration::from_secs(5);

const MIN_POLL_INTERVAL: Duration = Duration::from_micros(200);
const MAX_POLL_INTERVAL: Duration = Duration::from_millis(20);

pub(super) enum ChildEvent {
    Reply(Vec<u8>),
    /// The output violates the protocol.
    Invalid(ProcessError),
    /// No reply will come. There is no status if the process has closed its output and is still running.
    Exited(Option<ExitStatus>),
}

/// Output that is acted on at `deadline`, unless a regular reply arrives first.
struct DeferredOutput {
    line: Vec<u8>,
    deadline: Instant,
}

pub(super) struct ChildProcess {
    process: Box<dyn ChildWrapper>,
    #[cfg(unix)]
    watchdog: Option<Watchdog>,
    /// `None` once the process's input is closed.
    message_sender: Option<Sender<Arc<Vec<u8>>>>,
    /// The process's end of its input, which holds what it has not read.
    stdin_reader: PipeReader,
    stdout_events: Receiver<StdoutEvent>,
    embedded_reply: Option<DeferredOutput>,
    /// Whether an embedded reply has been accepted, so that later ones need no delay.
    embeds_replies: bool,
    unterminated_reply: Option<DeferredOutput>,
    stderr_tail: StderrTail,
    stderr_thread: JoinHandle<()>,
    log: Log,
    interrupt: Interrupt,
    is_stopped: bool,
    /// After the process is stopped, the number of bytes of its input that it never read.
    unread_byte_count: usize,
}

impl ChildProcess {
    pub fn spawn(
        command_line: &[String],
        directory: &Path,
        log: Log,
        interrupt: Interrupt,
        max_reply_bytes: usize,
    ) -> io::Result<Self> {
        let program = Path::new(&command_line[0]);
        let is_path = program.components().count() > 1;
        let mut command = Command::new(if is_path { directory.join(program) } else { program.into() });
        let (stdin_reader, stdin_writer) = io::pipe()?;
        command.args(&command_line[1..]).current_dir(directory);
        command.stdin(stdin_reader.try_clone()?).stdout(Stdio::piped()).stderr(Stdio::piped());

        // A system without a shell can still simulate.
        #[cfg(unix)]
        let watchdog = Watchdog::spawn().ok();
        let mut process = wrap_in_process_group(command).spawn()?;
        #[cfg(unix)]
        let watchdog = watchdog.filter(|watchdog| watchdog.arm(process.id()).is_ok());

        let (message_sender, messages) = mpsc::channel();
        thread::Builder::new().spawn(move || write_messages(stdin_writer, messages))?;

        let stdout = process.stdout().take().expect("standard output is piped");
        let (events, stdout_events) = mpsc::sync_channel(1);
        let stdout_reader = StdoutReader { events, log: log.clone(), max_reply_bytes };
        thread::Builder::new().spawn(move || stdout_reader.read_to_end(stdout))?;

        let stderr = process.stderr().take().expect("standard error is piped");
        let stderr_tail = StderrTail::default();
        let stderr_thread = thread::Builder::new().spawn({
            let stderr_tail = stderr_tail.clone();
            let log = log.clone();
            move || stderr_tail.read_to_end(stderr, &log)
        })?;
        Ok(Self {
            process,
            #[cfg(unix)]
            watchdog,
            message_sender: Some(message_sender),
            stdin_reader,
            stdout_events,
            embedded_reply: None,
            embeds_replies: false,
            unterminated_reply: None,
            stderr_tail,
            stderr_thread,
            log,
            interrupt,
            is_stopped: false,
            unread_byte_count: 0,
        })
    }

    /// Queues `message` for the process's input. This never blocks.
    pub fn send_message(&self, message: Arc<Vec<u8>>) {
        if let Some(sender) = &self.message_sender {
            _ = sender.send(message);
        }
    }

    /// Waits briefly for the reply to the request `request_id`. Returns `None` if the caller is to poll again.
    pub fn poll_event(&mut self, request_id: usize) -> Option<ChildEvent> {
        let timeout = if self.is_stopped { DRAIN_TIMEOUT } else { MAX_POLL_INTERVAL };
        match self.stdout_events.recv_timeout(timeout) {
            Ok(event) => self.handle_stdout_event(event, request_id),
            Err(RecvTimeoutError::Timeout) if !self.is_stopped => {
                // A descendant may hold the output open after the process has exited.
                if self.wait_for_exit(Duration::ZERO).is_some() {
                    self.stop();
                }
                self.take_expired_output()
            }
            Err(_) => Some(match self.embedded_reply.take() {
                Some(reply) => ChildEvent::Reply(reply.line),
                None => ChildEvent::Exited(self.wait_for_exit(EXIT_TIMEOUT)),
            }),
        }
    }

    fn handle_stdout_event(&mut self, event: StdoutEvent, request_id: usize) -> Option<ChildEvent> {
        self.unterminated_reply = None;
        match event {
            StdoutEvent::Reply(line) => {
                self.replace_embedded_reply(None);
                return Some(ChildEvent::Reply(line));
            }
            StdoutEvent::TooLong { max_bytes } => {
                return Some(ChildEvent::Invalid(ProcessError::ReplyTooLong { max_bytes }));
            }
            StdoutEvent::EmbeddedReply { id, line } if id != request_id as f64 => self.log.append(&line),
            StdoutEvent::EmbeddedReply { line, .. } if self.embeds_replies => {
                return Some(ChildEvent::Reply(line));
            }
            StdoutEvent::EmbeddedReply { line, .. } => {
                let first_deadline = self.embedded_reply.as_ref().map(|reply| reply.deadline);
                let deadline = first_deadline.unwrap_or_else(|| Instant::now() + EMBEDDED_REPLY_DELAY);
                self.replace_embedded_reply(Some(DeferredOutput { line, deadline }));
            }
            StdoutEvent::UnterminatedReply(line) => {
                self.replace_embedded_reply(None);
                self.unterminated_reply =
                    Some(DeferredOutput { line, deadline: Instant::now() + NEWLINE_TIMEOUT });
            }
        }
        None
    }

    /// Logs the previous embedded reply, which was only an echo.
    fn replace_embedded_reply(&mut self, reply: Option<DeferredOutput>) {
        if let Some(echo) = std::mem::replace(&mut self.embedded_reply, reply) {
            self.log.append(&echo.line);
        }
    }

    fn take_expired_output(&mut self) -> Option<ChildEvent> {
        let is_expired = |output: &mut DeferredOutput| Instant::now() >= output.deadline;
        if let Some(reply) = self.embedded_reply.take_if(is_expired) {
            self.embeds_replies = true;
            return Some(ChildEvent::Reply(reply.line));
        }
        let reply = self.unterminated_reply.take_if(is_expired)?;
        parse_reply_id(&reply.line).map(|_| ChildEvent::Invalid(ProcessError::MissingNewline))
    }

    /// Whether the outcome is pending only because an embedded reply is deferred or the output is being drained.
    pub fn may_have_replied(&self) -> bool {
        self.embedded_reply.is_some() || self.is_stopped
    }

    pub fn is_stopped(&self) -> bool {
        self.is_stopped
    }

    pub fn get_stderr_tail(&self) -> String {
        self.stderr_tail.to_text()
    }

    /// Ends the process and its descendants. Returns the number of bytes of its input that it never read.
    pub fn stop(&mut self) -> usize {
        if !self.is_stopped {
            self.is_stopped = true;
            #[cfg(unix)]
            self.terminate_process_tree();
            _ = self.process.start_kill();
            #[cfg(unix)]
            drop(self.watchdog.take());
            self.wait_for_exit(EXIT_TIMEOUT);
            self.message_sender = None;
            self.unread_byte_count = io::copy(&mut self.stdin_reader, &mut io::sink()).unwrap_or(0) as usize;
            wait_until(DRAIN_TIMEOUT, || self.stderr_thread.is_finished());
        }
        self.unread_byte_count
    }

    /// Sends `SIGTERM` to the group, which lets `srun` and `ssh` forward it and a simulator return its licence.
    /// Then kills the descendants, as they may have left the group.
    #[cfg(unix)]
    fn terminate_process_tree(&mut self) {
        let is_alive = self.wait_for_exit(Duration::ZERO).is_none();
        let descendants = if is_alive { list_descendants(self.process.id()) } else { Vec::new() };
        _ = self.process.signal(libc::SIGTERM);
        self.wait_for_exit(TERMINATION_TIMEOUT);
        for pid in descendants {
            // SAFETY: `kill` takes two integers and accesses no memory.
            unsafe { libc::kill(pid, libc::SIGKILL) };
        }
    }

    /// An interrupt ends the wait, unless the process is being stopped.
    fn wait_for_exit(&mut self, timeout: Duration) -> Option<ExitStatus> {
        let mut status = None;
        wait_until(timeout, || {
            status = self.process.inner_mut().try_wait().ok().flatten();
            status.is_some() || !self.is_stopped && self.interrupt.is_raised()
        });
        status
    }
}

impl Drop for ChildProcess {
    fn drop(&mut self) {
        if !self.is_stopped {
            self.message_sender = None;
            self.wait_for_exit(EXIT_TIMEOUT);
            self.stop();
        }
    }
}

/// Puts the process in a new group or job object, which can be ended as a whole and does not receive Ctrl-C.
fn wrap_in_process_group(command: Command) -> CommandWrap {
    let mut command = CommandWrap::from(command);
    #[cfg(unix)]
    command.wrap(process_wrap::std::ProcessGroup::leader());
    #[cfg(windows)]
    command.wrap(process_wrap::std::JobObject);
    command
}

fn write_messages(mut stdin: PipeWriter, messages: Receiver<Arc<Vec<u8>>>) {
    for message in messages {
        _ = stdin.write_all(&message);
    }
}

fn wait_until(timeout: Duration, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() && start.elapsed() < timeout {
        thread::sleep((start.elapsed() / 4).clamp(MIN_POLL_INTERVAL, MAX_POLL_INTERVAL));
    }
}
