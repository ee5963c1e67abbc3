//! All integration tests, in one binary so that they link once.

mod commands;
mod equations;
mod experiments;
#[cfg(target_os = "linux")]
mod fmu;
mod limits;
mod matlab;
mod models;
mod probability;
mod report;
mod requirement_import;
mod search;
mod slurm;
mod studies;
mod support;
