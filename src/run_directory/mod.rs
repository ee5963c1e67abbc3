//! A run's directory on disk: its manifest, journal and traces. `docs/run-folder.md` describes the files.
//!
//! The operations of [`api`](crate::api) create and continue runs. [`Journal`] reads their simulations:
//!
//! ```no_run
//! use falsum::run_directory::{Event, Journal};
//!
//! let (journal, events) = Journal::read("falsum-runs/car-001".as_ref())?;
//! for outcome in events.iter().filter_map(Event::outcome) {
//!     if let Some(trace) = journal.load_trace(outcome)? {
//!         println!("{} samples", trace.time().len());
//!     }
//! }
//! # Ok::<(), falsum::error::Error>(())
//! ```

mod directory;
mod encoding;
mod error;
mod event;
mod journal;
pub(crate) mod layout;
mod legacy_digest;
mod location;
mod manifest;
mod reader;
mod samples;
mod shrink_journal;
mod study;
mod system_journal;
mod tracker;

pub(crate) use self::directory::RunDirectory;
pub use self::encoding::TraceHeader;
pub(crate) use self::error::{JournalMismatch, RunDirectoryError};
pub use self::event::{Event, StoredEvaluation, StoredOutcome};
pub use self::journal::Journal;
pub use self::manifest::FORMAT;
pub(crate) use self::manifest::Manifest;
pub(crate) use self::reader::StoredRun;
pub(crate) use self::samples::{SampleOrigin, StoredSample};
pub(crate) use self::shrink_journal::ShrinkJournal;
pub(crate) use self::study::{ConformanceSettings, Study, SystemSource};
pub(crate) use self::system_journal::SystemJournal;
pub(crate) use self::tracker::SystemTracker;
