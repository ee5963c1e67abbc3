//! The ways in which an FMU can be unusable or fail.

use std::ffi::NulError;
use std::io;
use std::path::PathBuf;

use falsum_stl::error::describe_unknown_name;
use falsum_stl::signal::TraceError;
use zip::result::ZipError;

#[derive(Debug, thiserror::Error)]
pub(super) enum ArchiveError {
    #[error("not an FMU: {0}")]
    NotZip(ZipError),
    #[error("not an FMU: modelDescription.xml: {0}")]
    MissingDescription(ZipError),
    #[error("the FMU has {file_count} files; the limit is {max_files}")]
    TooManyFiles { file_count: usize, max_files: usize },
    #[error("the FMU unpacks to {} MiB; the limit is {} MiB", .byte_count.div_ceil(1 << 20), .max_bytes >> 20)]
    TooLarge { byte_count: u128, max_bytes: u128 },
    #[error("modelDescription.xml is over the limit of {} MiB", .max_bytes >> 20)]
    DescriptionTooLarge { max_bytes: u64 },
    #[error("the entry `{name}` would be unpacked outside the FMU's directory")]
    EscapingEntry { name: String },
    #[error("modelDescription.xml: {0}")]
    InvalidDescription(#[from] DescriptionError),
    #[error(
        "the FMU has no `{binary_path}`, which this machine needs; its platforms: {}",
        if .platforms.is_empty() { "none".into() } else { .platforms.join(", ") }
    )]
    MissingBinary { binary_path: String, platforms: Vec<String> },
    #[error("cannot unpack it into {}: {source}", .directory.display())]
    Unpack { directory: PathBuf, source: io::Error },
    #[error(transparent)]
    Zip(#[from] ZipError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

#[derive(Debug, thiserror::Error)]
pub(super) enum DescriptionError {
    #[error(transparent)]
    Xml(#[from] roxmltree::Error),
    #[error("this is FMI {version}; export the model as FMI 2.0 or 3.0")]
    UnsupportedVersion { version: String },
    #[error("the FMU has no solver of its own; export the model for co-simulation")]
    NotCoSimulation,
    #[error("the model identifier `{identifier}` is not a file name")]
    InvalidIdentifier { identifier: String },
    #[error("`{text}` is not a value reference")]
    InvalidReference { text: String },
    #[error("<{element}> on line {line_number} has no `{attribute}`")]
    MissingAttribute { element: String, line_number: u32, attribute: &'static str },
}

/// Why a problem cannot use a variable of an FMU.
#[derive(Debug, thiserror::Error)]
pub enum VariableError {
    /// The FMU has no variable of this name.
    #[error("{}", describe_unknown_name("FMU variable", .name, .usable_names))]
    Unknown {
        /// The requested name.
        name: String,
        /// The variables that can have the requested role.
        usable_names: Vec<String>,
    },
    /// The named variable is a string, a clock, binary data or an array.
    #[error("the FMU's `{0}` is not a single real, integer or Boolean value")]
    NotNumeric(String),
    /// The named variable can only be set before initialisation.
    #[error("the FMU's `{0}` cannot change during a simulation; make it a parameter")]
    NotTunable(String),
    /// The named variable cannot be set.
    #[error("the FMU does not let `{0}` be set")]
    ReadOnly(String),
}

/// Why one simulation failed. Each `log_message` is the FMU's latest warning or error.
#[derive(Debug, thiserror::Error)]
pub(super) enum FmuError {
    #[error("a request needs at least two timestamps, and one value of each input for each")]
    InvalidRequest,
    #[error("the FMU's binary has no function `{function}`")]
    MissingFunction { function: String },
    #[error("the FMU could not be instantiated{}", format_log_message(.log_message))]
    Instantiation { log_message: Option<String> },
    #[error("{function} was discarded{}", format_log_message(.log_message))]
    Discarded { function: String, log_message: Option<String> },
    #[error("{function} failed{}", format_log_message(.log_message))]
    CallFailed { function: String, log_message: Option<String> },
    #[error("{value} does not fit the FMU's type {type_name}")]
    OutOfRange { value: f64, type_name: String },
    #[error("{source} (in the step from t = {time})")]
    InStep { time: f64, source: Box<Self> },
    #[error(transparent)]
    Variable(#[from] VariableError),
    #[error(transparent)]
    Trace(#[from] TraceError),
    #[error(transparent)]
    Nul(#[from] NulError),
}

fn format_log_message(log_message: &Option<String>) -> String {
    log_message.as_ref().map(|message| format!(": {message}")).unwrap_or_default()
}
