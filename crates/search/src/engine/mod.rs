//! The loop that proposes, simulates, evaluates and commits. Only the engine runs the system under test.
//!
//! A [`Search`] holds the whole state of a run and does no input or output, so workers, a replayed journal and a
//! test rig all drive it alike. [`run`] drives it with workers. A [`Sampler`] runs independent simulations, for
//! estimates of probability.

mod driver;
mod early_stop;
mod failure;
mod failure_counter;
mod observer;
mod repeats;
mod requirement_state;
mod sampler;
mod search;
mod settings;
mod simulation;
mod worker_pool;

pub use self::driver::run;
pub use self::early_stop::EarlyStopCondition;
pub use self::failure::SimulationFailure;
pub use self::observer::Observer;
pub use self::repeats::RepeatIncumbent;
pub use self::requirement_state::{EvaluatedCandidate, RequirementState, are_distinct_inputs};
pub use self::sampler::{SampleEvaluation, SampleInput, Sampler};
pub use self::search::Search;
pub use self::settings::{Clock, Settings, StopReason};
pub use self::simulation::{simulate, simulate_until};
