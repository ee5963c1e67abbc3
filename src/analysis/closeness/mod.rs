//! The (tau, epsilon)-closeness of two traces.
//!
//! Abbas, Mittelmann and Fainekos, "Formal property verification in a conformance testing framework", MEMOCODE
//! 2014: each sample of either trace has a sample of the other within tau in time and epsilon in value. The minimum
//! such epsilon is the maximum distance of a sample to its nearest neighbour, over both directions.

mod matching;
mod sample_tree;

pub use self::matching::find_nearest_samples;
pub use self::sample_tree::NearestSample;
