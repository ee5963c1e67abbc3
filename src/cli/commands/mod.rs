//! One module for each command: its arguments, and the call of `api` that it makes.

pub mod ask;
pub mod benchmarks;
pub mod check;
pub mod compare;
pub mod completions;
pub mod conform;
pub mod edit;
pub mod estimate;
pub mod init;
pub mod matlab;
pub mod mine;
pub mod monitor;
pub mod reach;
pub mod replay;
pub mod report;
pub mod resume;
pub mod run;
pub mod schema;
pub mod serve_fmu;
pub mod shrink;
pub mod simulate;
pub mod tell;
pub mod validate;
