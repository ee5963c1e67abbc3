//! The random number generator.

/// The generator behind every random choice of a search.
pub type Rng = rand_chacha::ChaCha8Rng;
