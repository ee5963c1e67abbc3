//! The kinds of system under test, and the creation of each worker's instance.

use std::sync::Arc;

use falsum_core::signal::Space;
use falsum_core::system::System;

use crate::benchmarks::Builtin;
use crate::context::SystemContext;
use crate::equations::{Model, ModelSystem};
use crate::function::Function;
use crate::lstm::Lstm;
use crate::process::Command;
use crate::unavailable::UnavailableSystem;

const MISSING_SIMULATOR_MESSAGE: &str = "the problem's [system] names no `command` or model to run; for a test rig, \
                                         start with `falsum ask DIR --problem FILE`";

/// The description of a problem's system, from which each worker gets a [`System`].
#[derive(Clone, Debug)]
pub enum Simulator {
    /// A built-in benchmark.
    Builtin(&'static Builtin),
    /// A recurrent network.
    Lstm(Lstm),
    /// An equation model.
    Model(Arc<Model>),
    /// A program that speaks the simulator protocol.
    Command(Command),
    /// An FMU, with the command of the worker process that serves it.
    Fmu(Command),
    /// A function of the calling program, with its search space and the names of its outputs.
    Function(Function, Arc<Space>, Vec<String>),
    /// A test rig, whose traces arrive through `falsum tell`.
    Rig,
}

impl Simulator {
    /// Whether falsum simulates it in its own process, so that more workers cost only cores.
    pub fn is_built_in(&self) -> bool {
        !matches!(self, Self::Command(_) | Self::Fmu(_) | Self::Function(..) | Self::Rig)
    }

    /// A failure's `message` without the arguments and launcher of this simulator's command.
    pub fn redact(&self, message: &str) -> String {
        match self {
            Self::Command(command) | Self::Fmu(command) => command.redact(message),
            _ => message.into(),
        }
    }

    /// An instance for one worker. This is cheap: a process starts with its first simulation.
    pub fn create_system(&self, context: &SystemContext) -> Box<dyn System> {
        match self {
            Self::Builtin(model) => model.create_system(),
            Self::Lstm(network) => Box::new(network.clone()),
            Self::Model(model) => Box::new(ModelSystem::new(model, context.interrupt.clone())),
            Self::Command(command) => command.create_system(context),
            Self::Fmu(command) => crate::fmu::create_system(command, context),
            Self::Function(function, space, outputs) => function.create_system(space, outputs),
            Self::Rig => Box::new(UnavailableSystem { message: MISSING_SIMULATOR_MESSAGE }),
        }
    }
}
