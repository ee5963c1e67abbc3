//! Mining and conformance.

mod closeness;
mod conform;
mod fixture;
mod mine;
