//! Simplifies the counterexamples of a run. Its simulations have their own journal, in `shrunk/`.

mod operation;
mod oracle;

pub use self::operation::{ShrinkOptions, shrink};
