//! How well each strategy's surrogate predicts test inputs, as its training set grows.

mod measurement;
mod results;
mod score;

pub use self::results::{Accuracy, RowAccuracy};
pub use self::score::{AccuracyScore, ScoreTable};
