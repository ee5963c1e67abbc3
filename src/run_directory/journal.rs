//! The append-only record of a run: one line of JSON for each event, and the traces in a second file.
//!
//! A trace is on disk before the line that refers to it, so a crash can leave only the last line incomplete.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use super::encoding::{TraceHeader, decode_trace, encode_trace};
use super::error::{JournalMismatch, RunDirectoryError};
use super::event::{Event, StoredEvaluation, StoredOutcome};
use super::layout::{JOURNAL, TRACES};
use crate::engine::SimulationFailure;
use crate::error::{Error, Result};
use crate::history::Simulation;
use crate::signal::Trace;

/// The lock is tried this many times during its timeout.
const LOCK_ATTEMPTS: u32 = 200;

/// The open files `journal.jsonl` and `traces.bin` of a directory.
pub struct Journal {
    directory: PathBuf,
    event_file: File,
    trace_file: File,
}

impl Drop for Journal {
    /// Closing the file would leave it locked while any child process lives that a function has forked.
    fn drop(&mut self) {
        _ = self.event_file.unlock();
    }
}

impl Journal {
    /// Opens the journal in `directory` for reading, and returns its events. Another process may be appending to it.
    pub fn read(directory: &Path) -> Result<(Self, Vec<Event>)> {
        let journal = Self::open(directory, File::options().read(true))?;
        let (events, _) = journal.read_complete_events()?;
        Ok((journal, events))
    }

    /// The trace of `outcome`, which must come from this journal; `None` if the simulation gave none.
    pub fn load_trace(&self, outcome: &StoredOutcome) -> Result<Option<Trace>> {
        let Some(header) = &outcome.trace else { return Ok(None) };
        let mut file = &self.trace_file;
        let mut bytes = vec![0; header.byte_count as usize];
        file.seek(SeekFrom::Start(header.offset)).map_err(self.map_io_error(TRACES))?;
        file.read_exact(&mut bytes).map_err(self.map_io_error(TRACES))?;
        let error = RunDirectoryError::DamagedTrace { offset: header.offset };
        decode_trace(header, &bytes).map(Some).ok_or_else(|| error.with_path(self.directory.join(TRACES)))
    }

    /// The trace of `outcome`, or else its failure message.
    pub(crate) fn load_result(&self, outcome: &StoredOutcome) -> Result<Result<Trace, SimulationFailure>> {
        Ok(self
            .load_trace(outcome)?
            .ok_or_else(|| SimulationFailure::Reported(outcome.failure.clone().unwrap_or_default())))
    }

    pub(super) fn exists(directory: &Path) -> bool {
        directory.join(JOURNAL).is_file()
    }

    /// Opens the journal for appending, which one process at a time may do. An incomplete last event is removed.
    pub(super) fn lock(directory: &Path, lock_timeout: Duration) -> Result<(Self, Vec<Event>)> {
        let journal = Self::open(directory, File::options().read(true).write(true))?;
        journal.acquire_lock(lock_timeout)?;
        let (events, byte_count) = journal.read_complete_events()?;
        let last_trace = events.iter().rev().find_map(|event| event.outcome()?.trace.as_ref());
        let trace_byte_count = last_trace.map_or(0, TraceHeader::end_offset);
        journal.event_file.set_len(byte_count).map_err(journal.map_io_error(JOURNAL))?;
        journal.trace_file.set_len(trace_byte_count).map_err(journal.map_io_error(TRACES))?;
        Ok((journal, events))
    }

    /// Like [`Journal::lock`], but first creates the directory and the files that do not exist.
    pub(super) fn lock_or_create(directory: &Path, lock_timeout: Duration) -> Result<(Self, Vec<Event>)> {
        fs::create_dir_all(directory).map_err(Error::io(directory))?;
        // In this order, a journal that `exists` has both files.
        for path in [TRACES, JOURNAL].map(|name| directory.join(name)) {
            File::options().append(true).create(true).open(&path).map_err(Error::io(&path))?;
        }
        Self::lock(directory, lock_timeout)
    }

    /// Creates and locks a journal. It fails if one exists.
    pub(super) fn create(directory: &Path) -> Result<Self> {
        let journal = Self::open(directory, File::options().read(true).write(true).create_new(true))?;
        journal.acquire_lock(Duration::ZERO)?;
        Ok(journal)
    }

    fn open(directory: &Path, options: &OpenOptions) -> Result<Self> {
        let open_file = |name| options.open(directory.join(name)).map_err(Error::io(directory.join(name)));
        Ok(Self {
            directory: directory.into(),
            event_file: open_file(JOURNAL)?,
            trace_file: open_file(TRACES)?,
        })
    }

    fn acquire_lock(&self, timeout: Duration) -> Result<()> {
        let start = Instant::now();
        loop {
            match self.event_file.try_lock() {
                Err(TryLockError::WouldBlock) if start.elapsed() < timeout => {
                    thread::sleep(timeout / LOCK_ATTEMPTS)
                }
                Err(TryLockError::WouldBlock) => {
                    return Err(RunDirectoryError::Locked.with_path(&self.directory));
                }
                // Some cluster file systems have no locks.
                Err(TryLockError::Error(error)) if error.kind() != ErrorKind::Unsupported => {
                    return Err(self.map_io_error(JOURNAL)(error));
                }
                _ => return Ok(()),
            }
        }
    }

    fn map_io_error(&self, name: &str) -> impl FnOnce(io::Error) -> Error + use<> {
        Error::io(self.directory.join(name))
    }

    /// The error for the event at `index`, which cannot belong to the run.
    pub(crate) fn create_mismatch_error(&self, index: usize, cause: JournalMismatch) -> Error {
        RunDirectoryError::MismatchedLine { line: index + 1, cause }.with_path(self.directory.join(JOURNAL))
    }

    /// Checks this journal's `events` against a run with `dimension` decisions and `requirement_count` requirements.
    pub(super) fn validate_events(
        &self,
        events: &[Event],
        dimension: usize,
        requirement_count: usize,
    ) -> Result<()> {
        events.iter().enumerate().try_for_each(|(index, event)| {
            event
                .validate(dimension, requirement_count)
                .map_err(|cause| self.create_mismatch_error(index, cause))
        })
    }

    /// The events without an incomplete last one, and the number of bytes that they take.
    fn read_complete_events(&self) -> Result<(Vec<Event>, u64)> {
        let mut reader = BufReader::new(&self.event_file);
        let mut line = Vec::new();
        let mut events = Vec::new();
        let mut line_offsets = vec![0];
        while reader.read_until(b'\n', &mut line).map_err(self.map_io_error(JOURNAL))? > 0
            && line.ends_with(b"\n")
        {
            match serde_json::from_slice(&line) {
                Ok(event) => events.push(event),
                Err(_) if reader.fill_buf().map_err(self.map_io_error(JOURNAL))?.is_empty() => break,
                Err(source) => {
                    let error = RunDirectoryError::DamagedLine { line: events.len() + 1, source };
                    return Err(error.with_path(self.directory.join(JOURNAL)));
                }
            }
            line_offsets.push(line_offsets[events.len() - 1] + line.len() as u64);
            line.clear();
        }
        self.remove_incomplete_trace(&mut events)?;
        apply_reevaluations(&mut events);
        let byte_count = line_offsets[events.len()];
        Ok((events, byte_count))
    }

    /// An interrupted copy of the directory may lack a part of the last trace. If it lacks more, that is an error.
    fn remove_incomplete_trace(&self, events: &mut Vec<Event>) -> Result<()> {
        let file_size = self.trace_file.metadata().map_err(self.map_io_error(TRACES))?.len();
        let is_incomplete = |event: &Event| {
            let header = event.outcome().and_then(|outcome| outcome.trace.as_ref());
            header.is_some_and(|header| header.end_offset() > file_size)
        };
        let Some(index) = events.iter().position(is_incomplete) else { return Ok(()) };
        if events[index + 1..].iter().any(|event| event.outcome().is_some()) {
            return Err(
                RunDirectoryError::MissingTraces { line: index + 1 }.with_path(self.directory.join(TRACES))
            );
        }
        events.truncate(index);
        Ok(())
    }

    /// Writes the trace of `simulation`, and returns the outcome for an event that refers to it.
    pub(crate) fn append_trace(&mut self, simulation: &Simulation) -> Result<StoredOutcome> {
        let mut header = None;
        if let Some(trace) = &simulation.trace {
            let offset = self.trace_file.seek(SeekFrom::End(0)).map_err(self.map_io_error(TRACES))?;
            let (encoded_header, bytes) = encode_trace(trace, offset);
            self.trace_file.write_all(&bytes).map_err(self.map_io_error(TRACES))?;
            header = Some(encoded_header);
        }
        let evaluations = StoredEvaluation::list_all(simulation);
        Ok(StoredOutcome { failure: simulation.failure.clone(), evaluations, trace: header })
    }

    /// Appends an event. It survives a crash of this process; after [`Journal::sync`], also a power failure.
    pub(crate) fn append_event(&mut self, event: &Event) -> Result<()> {
        let mut line = serde_json::to_vec(event).expect("an event is valid JSON");
        line.push(b'\n');
        self.event_file.seek(SeekFrom::End(0)).map_err(self.map_io_error(JOURNAL))?;
        self.event_file.write_all(&line).map_err(self.map_io_error(JOURNAL))
    }

    /// Appends the finished `simulation`, and returns once it is on disk.
    pub(crate) fn append_simulation(&mut self, simulation: &Simulation) -> Result<StoredOutcome> {
        let outcome = self.append_trace(simulation)?;
        self.trace_file.sync_data().map_err(self.map_io_error(TRACES))?;
        self.append_event(&Event::Finished {
            id: simulation.candidate.id,
            seconds: simulation.seconds,
            outcome: outcome.clone(),
        })?;
        self.event_file.sync_data().map_err(self.map_io_error(JOURNAL))?;
        Ok(outcome)
    }

    /// Returns once everything that was appended is on disk.
    pub(crate) fn sync(&self) -> Result<()> {
        self.trace_file.sync_data().map_err(self.map_io_error(TRACES))?;
        self.event_file.sync_data().map_err(self.map_io_error(JOURNAL))
    }
}

fn apply_reevaluations(events: &mut [Event]) {
    for index in 0..events.len() {
        if let [earlier @ .., Event::Reevaluated { line, evaluations }] = &mut events[..=index]
            && let Some(Event::Finished { outcome, .. } | Event::Imported { outcome, .. }) =
                earlier.get_mut(line.wrapping_sub(1))
        {
            outcome.evaluations.clone_from(evaluations);
        }
    }
}
