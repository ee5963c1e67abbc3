//! The error of the parser.

use std::ops::Range;

pub(super) type ParseResult<T> = Result<T, ParseError>;

/// A syntax, type or name error in a formula.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct ParseError {
    /// The cause, written for the user.
    pub message: String,
    /// The offending byte range, in the text of `definition` if there is one and otherwise in the formula.
    pub span: Range<usize>,
    /// The definition of the scope that contains the error.
    pub definition: Option<String>,
}

impl ParseError {
    pub(super) fn new(message: impl ToString, span: Range<usize>) -> Self {
        Self { message: message.to_string(), span, definition: None }
    }
}
