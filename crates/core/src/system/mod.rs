//! The interface of a system under test. Only the engine calls it.

mod fault;
mod interface;
mod interrupt;
mod noise;
mod parts;

pub use self::fault::Fault;
pub use self::interface::System;
pub use self::interrupt::Interrupt;
pub use self::noise::Noise;
pub use self::parts::{Parts, StopPredicate};
