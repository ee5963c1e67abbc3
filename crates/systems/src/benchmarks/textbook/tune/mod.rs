//! The half on which methods may be tuned.

pub mod glucose;
pub mod pendulum;
pub mod reactor;
pub mod rooms;
pub mod rover;
pub mod servo;
pub mod suspension;
