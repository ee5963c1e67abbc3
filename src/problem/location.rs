//! Source locations of TOML values, so that an error can point at the value that caused it.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::error::Error;

/// The text of a TOML file.
pub struct SourceText {
    /// The file's name in errors.
    pub origin: String,
    pub text: String,
}

impl fmt::Debug for SourceText {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("SourceText").field("origin", &self.origin).finish_non_exhaustive()
    }
}

/// Where a key and its value come from.
#[derive(Clone, Debug)]
pub enum SourceLocation {
    /// Byte ranges of a text.
    Span { source: Arc<SourceText>, key_span: Range<usize>, value_span: Range<usize> },
    /// The dotted keys of a value that a program supplied. `path` is empty for the root table.
    KeyPath { origin: String, path: String },
}

impl SourceLocation {
    /// The name of the file or the problem.
    pub fn origin(&self) -> &str {
        match self {
            Self::Span { source, .. } => &source.origin,
            Self::KeyPath { origin, .. } => origin,
        }
    }

    /// Locates a `value` that a program adds to this document under the dotted keys `path`.
    pub fn locate_derived<T>(&self, path: &str, value: T) -> Located<T> {
        Located { value, location: Self::KeyPath { origin: self.origin().into(), path: path.into() } }
    }

    /// An error that points at the value.
    pub fn create_error(&self, message: impl ToString) -> Error {
        match self {
            Self::Span { source, value_span, .. } => {
                Error::located(&source.origin, &source.text, value_span.clone(), message)
            }
            Self::KeyPath { origin, path } if path.is_empty() => Error::file(origin, message),
            Self::KeyPath { origin, path } => Error::file(origin, format!("{path}: {}", message.to_string())),
        }
    }

    /// An error that points at the key.
    pub fn create_key_error(&self, message: impl ToString) -> Error {
        match self {
            Self::Span { source, key_span, .. } => {
                Error::located(&source.origin, &source.text, key_span.clone(), message)
            }
            Self::KeyPath { .. } => self.create_error(message),
        }
    }

    /// The whole text with `entry` in place of this key and value, if they come from a text.
    pub fn replace_entry(&self, entry: &str) -> Option<String> {
        let Self::Span { source, key_span, value_span } = self else { return None };
        Some([&source.text[..key_span.start], entry, &source.text[value_span.end..]].concat())
    }
}

/// A value with its source location.
#[derive(Clone, Debug)]
pub struct Located<T> {
    pub value: T,
    pub location: SourceLocation,
}

impl<T> Located<T> {
    /// An error that points at the value.
    pub fn create_error(&self, message: impl ToString) -> Error {
        self.location.create_error(message)
    }

    /// An error that points at the key.
    pub fn create_key_error(&self, message: impl ToString) -> Error {
        self.location.create_key_error(message)
    }
}

impl Located<String> {
    /// An error that points at the bytes `span` of the string, or at the whole string if its source has escapes.
    pub fn create_span_error(&self, span: Range<usize>, message: impl ToString) -> Error {
        match &self.location {
            SourceLocation::Span { source, value_span, .. } => {
                let Some(offset) = source.text[value_span.clone()].find(&self.value) else {
                    return self.create_error(message);
                };
                let start = value_span.start + offset;
                Error::located(&source.origin, &source.text, start + span.start..start + span.end, message)
            }
            SourceLocation::KeyPath { origin, path } => {
                Error::located(&format!("{origin}: {path}"), &self.value, span, message)
            }
        }
    }
}
