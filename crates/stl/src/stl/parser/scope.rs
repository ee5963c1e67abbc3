//! The names that a formula may use.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use indexmap::IndexMap;

use super::error::{ParseError, ParseResult};
use crate::stl::limits::{BYTES_PER_OPERAND, MAX_TOTAL_SIZE};

/// The names that a formula may use.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// The names of the signals.
    pub signals: Vec<String>,
    /// The value of each named number.
    pub constants: IndexMap<String, f64>,
    /// The text of each named condition or arithmetic expression.
    pub definitions: IndexMap<String, String>,
    /// Whether any other name is a signal too.
    pub accepts_any_signal: bool,
    /// Parameters that have no value yet, and hide any constants of these names. A formula that uses one is only
    /// valid in a [`FormulaTemplate`](crate::stl::FormulaTemplate).
    pub unknowns: Vec<String>,
    /// If the formulas belong to one file, the size of all that have been parsed so far.
    pub total_size: Option<Arc<AtomicUsize>>,
}

impl Scope {
    /// A scope that has only these `signals`.
    pub fn of_signals<S: ToString>(signals: impl IntoIterator<Item = S>) -> Self {
        Self { signals: signals.into_iter().map(|name| name.to_string()).collect(), ..Self::default() }
    }

    /// Limits the total size of the formulas parsed in this scope. Without that, families and definitions let a
    /// short file expand to any size.
    pub fn with_total_size_limit(self) -> Self {
        Self { total_size: Some(Arc::default()), ..self }
    }

    /// Counts the length of `text` towards the total size. It is an error to exceed the limit.
    pub fn count_text(&self, text: &str) -> Result<(), ParseError> {
        self.add_to_total_size(text.len() / BYTES_PER_OPERAND, 0..0)
    }

    pub(super) fn add_to_total_size(&self, size: usize, span: Range<usize>) -> ParseResult<()> {
        let Some(total_size) = &self.total_size else { return Ok(()) };
        if total_size.fetch_add(size, Ordering::Relaxed) + size > MAX_TOTAL_SIZE {
            let message = format!("written out, the file's formulas have more than {MAX_TOTAL_SIZE} parts");
            return Err(ParseError::new(message, span));
        }
        Ok(())
    }
}
