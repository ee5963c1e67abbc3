//! The result file of the ARCH-COMP falsification category: one line for each trial, with its input.

mod benchmark;
mod export;
mod input_rules;
mod submitted_input;
mod validate;

pub(crate) use self::export::{check_exportable, export_trials};
pub use self::validate::{Claim, ValidationStatus, validate};
