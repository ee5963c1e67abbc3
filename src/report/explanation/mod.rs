//! Sentences that explain a verdict, and lines that describe an input.

mod facts;
mod stimulus;
#[cfg(test)]
mod tests;

pub use self::facts::{describe_untested_parts, explain_verdict, format_explanation};
pub use self::stimulus::{describe_parameters, describe_stimulus, format_series_name, is_next_choice};
