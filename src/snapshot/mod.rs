//! Detects changes to an external system: a command, an FMU or a function.
//!
//! A problem's [`Fingerprint`](crate::problem::Fingerprint) covers the files that the problem names. A [`Snapshot`]
//! covers what else the system may read: the files in and below the problem's directory, or a function's variables.
//! Some of those are the simulator's logs. A [`WriteDetector`] collects them in [`SimulatorOutputs`], which are
//! exempt from the comparison.
//!
//! A snapshot can show that a system has changed, but never that it has not.

mod change;
mod content;
mod detector;
mod outputs;
mod scan;

pub use self::change::Change;
pub use self::content::{Snapshot, is_falsum_file};
pub use self::detector::WriteDetector;
pub use self::outputs::SimulatorOutputs;
pub use self::scan::{EXPERIMENT_MARKER, list_files};
