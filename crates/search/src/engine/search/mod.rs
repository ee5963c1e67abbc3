//! The state of a run. `state` defines [`Search`]; `proposals` and `results` add the methods that change it.

mod proposals;
mod results;
mod state;

pub use self::state::Search;
