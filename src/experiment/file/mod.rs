//! Reads an experiment file. Every error in it is reported before the first trial runs.

mod accuracy;
mod document;
mod rows;
mod settings;
mod values;
mod variants;
