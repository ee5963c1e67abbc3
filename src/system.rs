//! The systems under test, and the trait that they implement. Only the engine calls them.

pub use falsum_core::system::*;
pub use falsum_systems::*;
