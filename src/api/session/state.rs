//! The parts of an open run.

use super::recorder::Recorder;
use crate::engine::Search;
use crate::problem::Problem;
use crate::run_directory::Manifest;

/// An open run. It comes from [`Session::create`] or [`Session::open`]. [`Session::search`] then runs the problem's
/// simulator; or the caller supplies the simulations, and calls [`Session::write_results`].
pub struct Session {
    pub problem: Problem,
    pub manifest: Manifest,
    pub search: Search,
    pub recorder: Recorder,
}
