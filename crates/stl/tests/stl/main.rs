//! The integration tests of formulas and monitors.

mod csv_stream;
mod english;
mod fitness;
mod held_values;
mod offline;
mod online;
mod parser;
mod random;
mod reference;
mod requirement_files;
mod semantics;
mod support;
mod templates;
mod time_robustness;
