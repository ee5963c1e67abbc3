//! The explanations and the HTML report of a run. Both come from its journal, and load only the traces that they show.

mod commands;
mod html;
mod summary;
mod view;
mod writer;

pub use self::writer::{refresh_report, write_report, write_result_and_report};
