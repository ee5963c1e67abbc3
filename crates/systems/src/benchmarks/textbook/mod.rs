//! Small systems from textbook control, which show whether a method carries over from the competition.
//!
//! Methods may be tuned on one half. The other is only for reporting, so whoever tunes should not read it.
//! The plants are the classical ones; most constants and all controllers are our own. Each model is defined by
//! its fixed step, and claims no fidelity to a real device.

mod blocks;
pub(super) mod holdout;
pub(super) mod tune;
