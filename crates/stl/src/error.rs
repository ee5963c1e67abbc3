//! The error type of falsum's operations. Its messages are written for the user.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// A result whose error is an [`Error`] by default.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed, classified by what the user has to correct.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Reading or writing a file failed.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file, or a name such as `standard input`.
        path: PathBuf,
        /// The operating system's error.
        source: io::Error,
    },
    /// Invalid input at a known span of a text.
    #[error("{message}\n{excerpt}")]
    Located {
        /// The cause.
        message: String,
        /// The source lines, with the span underlined.
        excerpt: String,
    },
    /// A file or directory with invalid content.
    #[error("{}: {message}", path.display())]
    File {
        /// The file or directory.
        path: PathBuf,
        /// The cause.
        message: String,
    },
    /// An invalid argument or option of the call.
    #[error("{0}")]
    Argument(String),
    /// A simulator that cannot start or fails repeatedly.
    #[error("{0}")]
    Simulator(String),
}

impl Error {
    /// A function for `map_err` that creates an [`Error::Io`] for `path`.
    pub fn io(path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.as_ref().into(), source }
    }

    /// Creates an [`Error::File`].
    pub fn file(path: impl Into<PathBuf>, message: impl ToString) -> Self {
        Self::File { path: path.into(), message: message.to_string() }
    }

    /// Creates an [`Error::Located`] for the byte range `span` of `text`. `origin` is the text's path or option.
    pub fn located(origin: &str, text: &str, span: Range<usize>, message: impl ToString) -> Self {
        let snippet = Snippet::source(text).path(origin).annotation(AnnotationKind::Primary.span(span));
        let group = Group::with_level(Level::ERROR).element(snippet);
        Self::Located { message: message.to_string(), excerpt: Renderer::plain().render(&[group]) }
    }
}

const MAX_LISTED_NAMES: usize = 15;

/// Names are compared up to this length, as the edit distance costs the product of the two lengths.
const MAX_COMPARED_CHARACTERS: usize = 100;

/// This many edits count as a typing error in a name of any length.
const MIN_TOLERATED_EDITS: usize = 2;

/// The message that there is no `kind` called `name`. It suggests the most similar of the `known_names`, or lists
/// them if none is similar and they are few.
pub fn describe_unknown_name<S: AsRef<str>>(
    kind: &str,
    name: &str,
    known_names: impl IntoIterator<Item = S>,
) -> String {
    let known_names = Vec::from_iter(known_names);
    let known_names: Vec<&str> = known_names.iter().map(S::as_ref).collect();
    match format_hint(name, &known_names) {
        Some(hint) => format!("unknown {kind} `{name}`; {hint}"),
        None => format!("unknown {kind} `{name}`"),
    }
}

fn format_hint(name: &str, known_names: &[&str]) -> Option<String> {
    let name = normalize_name(name);
    let count_edits = |known_name: &str| strsim::osa_distance(&name, &normalize_name(known_name));
    let compute_edits_per_mille =
        |known_name: &&str| count_edits(known_name) * 1000 / (name.len() + known_name.len()).max(1);
    let nearest_name = known_names.iter().copied().min_by_key(compute_edits_per_mille)?;
    let edit_count = count_edits(nearest_name);
    let is_typing_error = edit_count <= (name.len() / 2).max(MIN_TOLERATED_EDITS);
    let has_common_characters = edit_count < name.len().max(nearest_name.len());
    if !is_typing_error && known_names.len() <= MAX_LISTED_NAMES {
        Some(format!("choose from `{}`", known_names.join("`, `")))
    } else {
        (is_typing_error || has_common_characters).then(|| format!("did you mean `{nearest_name}`?"))
    }
}

fn normalize_name(name: &str) -> String {
    name.chars().take(MAX_COMPARED_CHARACTERS).flat_map(char::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_name_suggests_a_similar_name_or_lists_a_few() {
        let known_names = ["speed", "rpm"];
        assert_eq!(
            describe_unknown_name("signal", "Sepeed", known_names),
            "unknown signal `Sepeed`; did you mean `speed`?"
        );
        assert_eq!(
            describe_unknown_name("signal", "torque", known_names),
            "unknown signal `torque`; choose from `speed`, `rpm`"
        );
        let many_names = (0..=MAX_LISTED_NAMES).map(|index| format!("x{index}"));
        assert_eq!(describe_unknown_name("signal", "torque", many_names), "unknown signal `torque`");
    }
}
