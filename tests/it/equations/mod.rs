//! Models written as equations: loading, simulation and bounded reachability.

mod events;
mod fixture;
mod hybrid;
mod language;
mod limits;
mod ode;
mod reach;
mod reach_margins;
mod stochastic;
mod ties;
mod timed_automata;
