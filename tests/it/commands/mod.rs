//! The commands, run as a user runs them, on small simulators in Python.

mod ask_tell;
mod changed_system;
mod early_termination;
mod estimate;
mod fixture;
mod follow;
mod history;
mod inputs;
mod monitor;
mod output_directory;
mod parts;
mod problem_file;
mod process;
mod readme;
mod resume;
mod route_agreement;
mod run;
mod shared_files;
mod sparse_traces;
mod stored_directories;
mod trace_validation;
mod undecided;
