//! The data from which a run's report is made.

use serde::Serialize;

use super::trace_view::TraceView;
use crate::analysis::{Coverage, Observation};
use crate::problem::Problem;
use crate::report::expectation::Expectation;
use crate::report::result::FailedSimulation;
use crate::report::verdict::SearchVerdict;
use crate::strategy::ViolatingVolume;

/// A command that the report offers for copying.
#[derive(Serialize)]
pub struct DescribedCommand {
    pub purpose: &'static str,
    pub command: String,
}

/// What the report says about the run as a whole.
pub struct RunOverview<'a> {
    pub title: String,
    pub problem: &'a Problem,
    /// Short phrases on the run's settings and on how it stopped.
    pub facts: Vec<String>,
    pub simulation_count: usize,
    pub failures: Vec<FailedSimulation>,
    pub coverage: Vec<Coverage>,
    /// The number of simulations that produced a trace.
    pub trace_count: usize,
    pub requirement_count: usize,
    /// The commands that reproduce the run.
    pub commands: Vec<DescribedCommand>,
}

/// What the report says about one requirement.
pub struct RequirementOverview<'a> {
    pub name: &'a str,
    pub verdict: SearchVerdict,
    /// Why the verdict is undecided.
    pub remark: Option<String>,
    /// Each simulation that could be evaluated, with the run's simulation count at that point.
    pub observations: Vec<(usize, Observation<'a>)>,
    /// The `observations` without repeats of an input, which would overstate the evidence for a pattern.
    pub independent_observations: Vec<Observation<'a>>,
    /// The first counterexample, or else the nearest miss.
    pub main_trace: Option<TraceView<'a>>,
    /// The run's simulation count at that trace; 0 if it was imported.
    pub simulation_number: usize,
    /// The simplest counterexample that `shrink` found.
    pub shrunk_trace: Option<TraceView<'a>>,
    pub triggers_never_held: Vec<String>,
    pub inconclusive_trace_count: usize,
    pub volume: Option<&'a ViolatingVolume>,
    pub expectation: Option<&'a Expectation>,
    /// The commands that reproduce a trace.
    pub commands: Vec<DescribedCommand>,
}
