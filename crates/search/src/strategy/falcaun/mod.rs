//! Robustness-guided black-box checking: Waga, "Falsification of cyber-physical systems with robustness-guided
//! black-box checking", HSCC 2020.
//!
//! One Mealy machine is learnt for all requirements, and each new hypothesis is model-checked. A word that
//! violates a requirement on the hypothesis is simulated: either it violates the requirement on the system, or
//! it refines the hypothesis. The equivalence test is a genetic search for low robustness.

mod alphabet;
mod cache;
mod dot;
mod genetic;
mod model_checker;
mod options;
mod outputs;
mod session;
mod strategy;

pub(super) use self::strategy::create_strategy;
