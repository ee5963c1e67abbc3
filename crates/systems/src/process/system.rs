//! The [`System`] that sends requests to a simulator process and restarts it after a failure.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use falsum_core::signal::Stimulus;
use falsum_core::system::{Fault, Parts, StopPredicate, System};
use falsum_stl::signal::Trace;

use super::child::{ChildEvent, ChildProcess};
use super::command::Command;
use super::error::{ExchangeError, ProcessError, ReplyError};
use super::log::Log;
use super::reply::Reply;
use super::request::{RequestEncoder, encode_acknowledgement};
use crate::context::SystemContext;

/// The limit on all parts of a reply together, unless the requested values need more.
const MAX_REPLY_BYTES: usize = 256 << 20;
const MAX_BYTES_PER_VALUE: usize = 64;

impl Command {
    /// Creates the system of one worker. Its process starts with the first simulation.
    pub fn create_system(&self, context: &SystemContext) -> Box<dyn System> {
        let worker_index = self.worker_count.fetch_add(1, Ordering::Relaxed);
        let launcher = self.launchers.get(worker_index % self.launchers.len().max(1));
        Box::new(ProcessSystem {
            launcher: launcher.cloned().unwrap_or_default(),
            command: self.clone(),
            context: context.clone(),
            encoder: RequestEncoder::default(),
            child: None,
            has_started: false,
            next_id: 1,
        })
    }
}

struct ProcessSystem {
    launcher: Vec<String>,
    command: Command,
    context: SystemContext,
    encoder: RequestEncoder,
    child: Option<ChildProcess>,
    /// Whether any process of this worker has read a request.
    has_started: bool,
    next_id: usize,
}

/// The simulation in progress.
struct Exchange {
    id: usize,
    /// The instant from which the timeout counts.
    start: Instant,
    max_reply_bytes: usize,
}

impl System for ProcessSystem {
    fn set_id(&mut self, id: usize) {
        self.next_id = id;
    }

    fn simulate(&mut self, stimulus: &Stimulus, seed: u64) -> Result<Trace, Fault> {
        self.simulate_until(stimulus, seed, &|_| false)
    }

    fn simulate_until(
        &mut self,
        stimulus: &Stimulus,
        seed: u64,
        is_enough: StopPredicate,
    ) -> Result<Trace, Fault> {
        let value_count = stimulus.time.len() * (self.command.outputs.len() + 1);
        let mut exchange = Exchange {
            id: self.next_id,
            start: Instant::now(),
            max_reply_bytes: MAX_REPLY_BYTES.max(MAX_BYTES_PER_VALUE * value_count),
        };
        self.next_id += 1;
        let request = Arc::new(self.encoder.encode_request(exchange.id, seed, stimulus, &self.command));
        let mut parts = Parts::new(stimulus, is_enough);
        let mut is_recoverable = true;
        let result = match self.receive_trace(&request, &mut exchange, stimulus, &mut parts) {
            Ok(Some(trace)) => Ok(trace),
            Ok(None) => parts.finish().map_err(|error| ReplyError::from(error).to_string()),
            Err(ExchangeError::Interrupted) => return Err(Fault::Interrupted),
            // A simulator that has started before may start again later, as when a licence is released.
            Err(error) if error.is_start_failure() && !self.has_started => {
                return Err(Fault::CannotStart(self.command.redact(&error.to_string())));
            }
            Err(error) => {
                is_recoverable = matches!(&error, ExchangeError::Reply(error) if error.is_recoverable());
                parts.abort(error.to_string()).map_err(|fault| fault.to_string())
            }
        };
        let result = self.validate_and_redact(result, stimulus);
        let has_failed =
            result.as_ref().map_or(true, |trace| trace.termination().is_some_and(|end| end.is_failure));
        // A failure may have left the simulator in an invalid state.
        if self.command.is_single_use || has_failed && !(is_recoverable && self.command.keep_alive) {
            self.child = None;
        }
        result
    }
}

impl ProcessSystem {
    /// Checks the trace's time range, and removes the command's arguments from any message.
    fn validate_and_redact(
        &self,
        result: Result<Trace, String>,
        stimulus: &Stimulus,
    ) -> Result<Trace, Fault> {
        let trace = result.map_err(|message| Fault::Failed(self.command.redact(&message)))?;
        stimulus
            .check_time_range(&trace)
            .map_err(|error| Fault::Failed(ReplyError::from(error).to_string()))?;
        let Some(mut termination) = trace.termination().cloned() else { return Ok(trace) };
        termination.reason = self.command.redact(&termination.reason);
        Ok(trace.with_termination(termination))
    }

    /// Sends `request`. Returns the trace if it arrives as one reply; otherwise adds each reply to `parts`.
    fn receive_trace(
        &mut self,
        request: &Arc<Vec<u8>>,
        exchange: &mut Exchange,
        stimulus: &Stimulus,
        parts: &mut Parts,
    ) -> Result<Option<Trace>, ExchangeError> {
        let mut line = self.receive_first_reply(request, exchange)?;
        let mut reply_byte_count = 0;
        loop {
            let reply = Reply::parse(&line, exchange.id)?;
            reply_byte_count += line.len();
            if reply_byte_count > exchange.max_reply_bytes {
                return Err(
                    self.stop_with_error(ProcessError::ReplyTooLong { max_bytes: exchange.max_reply_bytes })
                );
            }
            let output_names = &self.command.outputs;
            if !reply.has_more && parts.sample_count() == 0 {
                return Ok(Some(reply.into_trace(&stimulus.time, output_names)?));
            } else if !reply.has_more {
                reply.append_to(parts, output_names)?;
                return Ok(None);
            } else if !self.command.parts {
                return Err(ReplyError::UnexpectedPart.into());
            }
            let appended = reply.append_to(parts, output_names);
            let should_stop = appended.is_err() || parts.should_stop();
            self.get_child().send_message(Arc::new(encode_acknowledgement(exchange.id, should_stop)));
            appended?;
            if should_stop {
                return Ok(None);
            }
            line = self.receive_next_part(exchange)?;
        }
    }

    /// Sends `request`, to a new process if none is running.
    fn receive_first_reply(
        &mut self,
        request: &Arc<Vec<u8>>,
        exchange: &mut Exchange,
    ) -> Result<Vec<u8>, ExchangeError> {
        let is_new_process = self.child.as_ref().is_none_or(ChildProcess::is_stopped);
        if is_new_process {
            self.child = None;
            self.child = Some(self.spawn_child(exchange)?);
        }
        self.get_child().send_message(request.clone());
        let event = self.wait_for_event(exchange)?;
        let had_started = self.has_started;
        let has_read_request =
            matches!(event, Some(ChildEvent::Reply(_))) || self.get_child().stop() < request.len();
        self.has_started |= has_read_request;
        let error = match event {
            Some(ChildEvent::Reply(line)) => return Ok(line),
            Some(ChildEvent::Invalid(error)) => error,
            Some(ChildEvent::Exited(status)) if has_read_request => ProcessError::ExitedBeforeReply(status),
            Some(ChildEvent::Exited(status)) if is_new_process => ProcessError::ExitedBeforeRequest(status),
            // The process exited after its previous reply, so this input has not been tried.
            Some(ChildEvent::Exited(_)) => {
                exchange.start = Instant::now();
                return self.receive_first_reply(request, exchange);
            }
            None if had_started => ProcessError::ReplyTimeout { seconds: self.get_timeout() },
            None => ProcessError::FirstReplyTimeout { seconds: self.get_timeout() },
        };
        Err(self.stop_with_error(error))
    }

    fn receive_next_part(&mut self, exchange: &Exchange) -> Result<Vec<u8>, ExchangeError> {
        // Parts in quick succession leave no pause in which polling would notice the timeout or an interrupt.
        self.check_interrupt()?;
        let event = if self.is_timed_out(exchange) { None } else { self.wait_for_event(exchange)? };
        let error = match event {
            Some(ChildEvent::Reply(line)) => return Ok(line),
            Some(ChildEvent::Invalid(error)) => error,
            Some(ChildEvent::Exited(status)) => ProcessError::ExitedBeforeLastPart(status),
            None => ProcessError::LastPartTimeout { seconds: self.get_timeout() },
        };
        Err(self.stop_with_error(error))
    }

    /// Returns `None` at the timeout.
    fn wait_for_event(&mut self, exchange: &Exchange) -> Result<Option<ChildEvent>, ExchangeError> {
        loop {
            let event = self.get_child().poll_event(exchange.id);
            if !matches!(event, Some(ChildEvent::Reply(_))) {
                self.check_interrupt()?;
            }
            if event.is_some() || self.is_timed_out(exchange) && !self.get_child().may_have_replied() {
                return Ok(event);
            }
        }
    }

    fn check_interrupt(&mut self) -> Result<(), ExchangeError> {
        if !self.context.interrupt.is_raised() {
            return Ok(());
        }
        self.get_child().stop();
        Err(ExchangeError::Interrupted)
    }

    fn spawn_child(&self, exchange: &Exchange) -> Result<ChildProcess, ExchangeError> {
        let command_line = [self.launcher.as_slice(), &self.command.command_line].concat();
        let directory = self.command.working_directory.clone();
        let log = Log(self.context.log.clone());
        let interrupt = self.context.interrupt.clone();
        ChildProcess::spawn(&command_line, &directory, log, interrupt, exchange.max_reply_bytes).map_err(
            |source| {
                let source = if self.launcher.is_empty() {
                    ProcessError::Spawn { directory, source }
                } else {
                    ProcessError::SpawnLauncher { directory, source }
                };
                ExchangeError::Process {
                    program: self.command.command_line[0].clone(),
                    source,
                    stderr_tail: String::new(),
                }
            },
        )
    }

    fn stop_with_error(&mut self, source: ProcessError) -> ExchangeError {
        let child = self.get_child();
        child.stop();
        let stderr_tail = child.get_stderr_tail();
        ExchangeError::Process { program: self.command.command_line[0].clone(), source, stderr_tail }
    }

    fn get_child(&mut self) -> &mut ChildProcess {
        self.child.as_mut().expect("a process is spawned before each request")
    }

    fn get_timeout(&self) -> f64 {
        self.command.timeout.unwrap_or(f64::INFINITY)
    }

    fn is_timed_out(&self, exchange: &Exchange) -> bool {
        exchange.start.elapsed().as_secs_f64() > self.get_timeout()
    }
}
