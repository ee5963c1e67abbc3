//! The corrections, which model a surrogate's error.
//!
//! To add one, implement [`Correction`] in a new file and add a row to `CORRECTIONS` in `registry.rs`.

mod interface;
mod offset;
mod registry;
mod residual;

pub use interface::Correction;
pub(super) use registry::create_correction;
