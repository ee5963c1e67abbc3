//! Bounded reachability for linear hybrid automata and max-plus systems, by one linear program for each path, after
//! Bu et al., "BACH: bounded reachability checker for linear hybrid automata", FMCAD 2008.
//!
//! In place of BACH's infeasible cores, four things keep the paths few:
//!
//! - Each part of the bad set is first checked on its cone of influence: the automata that it depends on.
//! - The discrete states give a lower bound on the jumps still needed, which orders the search and prunes most paths.
//! - An infeasible path is not extended.
//! - Programs that differ only in the indices of their unknowns, as those of symmetric paths do, are solved once.
//!
//! A violation is reported only with a [`Witness`] that the simulator and the monitor have confirmed.

mod budget;
mod cone;
mod constraint;
mod discrete;
mod encoding;
mod error;
mod linearity;
mod path;
mod query;
mod search;
mod solver;
mod stepper;
mod urgency;
mod witness;

pub use self::budget::WorkBudget;
pub use self::error::{QueryError, UndecidedReason, WitnessError};
pub use self::query::{MAX_DEPTH, ReachQuery};
pub use self::search::ReachOutcome;
pub use self::witness::{TimedStep, Witness};
