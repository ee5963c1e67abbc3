//! How a system differs from an earlier version of itself.

/// A difference between a system as it was recorded and as it is now.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Change {
    /// The file at this path, relative to the problem's directory, has other content.
    #[error("the file `{0}` has changed")]
    FileModified(String),
    /// The file at this path no longer exists.
    #[error("the file `{0}` has been removed")]
    FileRemoved(String),
    /// The function's variable of this name has another value.
    #[error("the function's `{0}` has changed")]
    Variable(String),
}
