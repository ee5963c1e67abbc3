//! Results, and their output formats: JSON, terminal text, JUnit XML, HTML and tables.
//!
//! The result types serialise to the JSON of `--json`, so their fields have the names of its keys. All markup comes
//! from the files in `templates/`, with the style sheets and scripts in `assets/`: each page builds a serialisable
//! view, and the template escapes every value of it.

pub mod check;
pub mod comparison;
pub(crate) mod editor;
pub mod estimate;
pub mod expectation;
pub(crate) mod explanation;
pub(crate) mod junit;
mod markup;
mod plot;
mod progress;
pub mod reach;
pub mod result;
mod robustness;
mod rows;
pub(crate) mod run;
pub(crate) mod shell;
pub mod shrunk;
pub mod study;
mod table;
pub mod terminal;
pub(crate) mod text;
pub(crate) mod validation;
pub mod verdict;

pub use self::progress::Progress;
pub use self::rows::RowWriter;
