//! Time robustness: how far an event may shift before the verdict changes.
//!
//! Left and right are those of Donzé and Maler, "Robust satisfaction of temporal logic over real-valued signals",
//! FORMATS 2010. A predicate scores how long it has had, or keeps, its truth value, and the operators combine those
//! scores like any others. For both sides, it scores the shorter of the two.

mod continuous;
mod direction;
mod linear;
mod monitor;

pub use direction::TimeDirection;
