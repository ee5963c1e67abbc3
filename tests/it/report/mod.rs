//! The output of a run: reports, the editor, shrinking, and the first commands that a user runs.

#[cfg(unix)]
mod browser;
#[cfg(unix)]
mod editor;
mod fixture;
mod getting_started;
mod page;
#[cfg(unix)]
mod plots;
mod schema;
mod shrink;
mod strategy_outputs;
