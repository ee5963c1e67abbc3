//! Co-simulation FMUs, after the Modelica Association's Functional Mock-up Interface 2.0 and 3.0.
//!
//! An FMU is foreign code that may crash or hang. Each worker therefore loads it in a separate process, which runs
//! `falsum serve-fmu` and implements the same protocol as any other simulator.

mod archive;
mod description;
mod error;
mod feedthrough;
mod instance;
mod log;
mod simulation;
mod system;
mod unpack_directory;
mod variable;
mod worker;
mod xml;

pub use self::archive::read_description;
pub use self::description::{FmiVersion, ModelDescription, TypedReference};
pub use self::error::VariableError;
pub(crate) use self::system::create_system;
pub use self::system::{PROGRAM, build_worker_command_line};
pub use self::variable::{FmuVariable, ScalarType, VariableRole};
pub use self::worker::serve_requests;
