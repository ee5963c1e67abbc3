//! An F-16 in a banked dive, which an autopilot must level and pull up before it meets the ground.
//!
//! Heidlauf, Collins, Bolender and Bak, "Verification challenges in F-16 ground collision avoidance and other
//! automated maneuvers", ARCH 2018. Units are feet, seconds, pounds and radians.

mod airframe;
pub(super) mod model;
mod state;
