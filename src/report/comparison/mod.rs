//! The result files of an experiment: tables in three formats, a plot, and the raw data as CSV.

pub mod accuracy;
mod documents;
mod solved_plot;
mod strategies;
mod tables;

pub use self::strategies::{render_files, terminal};
