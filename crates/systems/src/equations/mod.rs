//! Systems written as equations: networks of hybrid automata, of which an ODE and a difference equation are the
//! simplest. `docs/models.md` has the language and its semantics.
//!
//! A [`Model`] is data. All its values live in one array of *slots*: the time, inputs, parameters, variables,
//! locations and temporaries. A [`Mode`] has one location of each automaton, and a [`ModelSystem`] simulates a
//! model as a sequence of *phases*, each of which ends with a jump, a tick or a change of the inputs.

mod boundary;
mod choices;
mod condition;
mod constant_rate;
mod enclosure;
mod error;
mod events;
mod guard;
mod integration;
mod jump;
mod mode;
mod model;
mod ode;
mod phase;
mod random;
mod regions;
mod rounding;
mod run;
mod samples;
mod scales;
mod selection;
mod stiffness;
mod system;
mod ties;

pub use self::boundary::Boundaries;
pub use self::choices::PathSegment;
pub use self::condition::{Atom, Condition, ConditionError, Conjunction, MAX_ALTERNATIVES};
pub use self::jump::{EdgeId, Jump, ModeError};
pub use self::mode::{Mode, ModeGraph};
pub use self::model::{Assignment, Automaton, Edge, Flow, FreeRate, Location, Model, RateInterval, TIME};
pub use self::random::{DistributionError, DistributionFamily, RandomDraw};
pub use self::run::ROUNDING;
pub use self::system::ModelSystem;
