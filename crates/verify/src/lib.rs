//! Verification of models that are written as equations.
//!
//! A search tries some runs of a system. [`reach`] covers all runs of a linear hybrid model up to a number of jumps.
//!
//! A clock that starts at 0 and runs for 10 s violates `always (x <= 8)`:
//!
//! ```
//! use std::sync::Arc;
//!
//! use falsum_core::signal::{Space, generate_timestamps};
//! use falsum_core::system::Interrupt;
//! use falsum_stl::expr::Expr;
//! use falsum_stl::stl::{Formula, Scope};
//! use falsum_systems::equations::{Automaton, Flow, Location, Model};
//! use falsum_verify::reach::{ReachOutcome, ReachQuery, WorkBudget};
//!
//! let flow = Flow { slot: 1, rate: Expr::constant(1.0), interval: None };
//! let location = Location { flows: vec![flow.into()], ..Location::default() };
//! let model = Arc::new(Model {
//!     slot_names: vec!["time".into(), "x".into()],
//!     outputs: [("x".into(), Expr::variable(1))].into(),
//!     automata: vec![Automaton { locations: vec![location], edges: vec![] }],
//!     ..Model::default()
//! });
//! let space = Space::new(generate_timestamps(10.0, 1.0), Default::default(), Default::default());
//! let formula = Formula::parse("always (x <= 8)", &Scope::of_signals(["x"])).unwrap();
//!
//! let query = ReachQuery::new(&model, &space, &formula).unwrap();
//! let outcome = query.decide(5, &mut WorkBudget::new(1_000, Interrupt::default()));
//! assert!(matches!(outcome, ReachOutcome::Violated { witness, .. } if witness.steps.is_empty()));
//! ```

pub mod reach;
