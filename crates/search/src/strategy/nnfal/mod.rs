//! Falsification by adversarial attack on a neural network: Kundu, Gon and Ray, "Data-driven falsification of
//! cyber-physical systems", ISEC 2024.
//!
//! A network maps decisions and time to the signals that the requirement references. Projected gradient descent
//! (Madry et al., ICLR 2018) searches for decisions on which the prediction violates the requirement. If the
//! simulation does not, later searches exclude that candidate, and the network is trained on its trace.

mod descent;
mod model;
mod robustness;
mod strategy;

pub(super) use self::strategy::create_strategy;
