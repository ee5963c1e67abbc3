//! The systems under test. Each implements [`falsum_core::system::System`].
//!
//! A [`Simulator`] describes a system, and creates one instance for each worker:
//!
//! | Kind | Where it runs |
//! |---|---|
//! | [`Command`] | In a child process that exchanges JSON lines |
//! | [`fmu`] | In a child process that loads a co-simulation FMU |
//! | [`Function`] | In the calling program |
//! | [`equations`] | In falsum, as a network of hybrid automata |
//! | [`benchmarks`], [`Lstm`] | In falsum, as a built-in model or a trained network |
//!
//! This crate does not depend on the search, and only the engine calls it during a run.
//!
//! # Example
//!
//! One simulation of the built-in automatic transmission, at full throttle:
//!
//! ```
//! use falsum_core::signal::Stimulus;
//! use falsum_systems::{Simulator, SystemContext, benchmarks};
//!
//! let simulator = Simulator::Builtin(benchmarks::find_model("at").unwrap());
//! let mut system = simulator.create_system(&SystemContext::default());
//! let stimulus = Stimulus {
//!     time: vec![0.0, 1.0, 2.0],
//!     inputs: [("throttle".into(), vec![100.0; 3]), ("brake".into(), vec![0.0; 3])].into(),
//!     parameters: Default::default(),
//! };
//! let trace = system.simulate(&stimulus, 0).unwrap();
//! let speed = trace.signal("speed").unwrap();
//! assert!(speed[0] < speed[1] && speed[1] < speed[2]);
//! ```

pub mod benchmarks;
mod context;
pub mod equations;
pub mod fmu;
mod function;
mod lstm;
mod numerics;
mod process;
mod simulator;
mod unavailable;

pub use context::SystemContext;
pub use equations::Model;
pub use function::Function;
pub use lstm::Lstm;
pub use process::Command;
#[cfg(fuzzing)]
pub use process::Reply;
pub use simulator::Simulator;
