//! Tests of the strategies through the engine, on systems that are defined here.

mod all_strategies;
mod conbo;
mod edge_cases;
mod falcaun;
mod objectives;
mod optimizers;
mod partx;
mod refinement;
mod support;
mod task_builder;
