//! The part of `result.json` that the journal does not hold.

use std::fs;

use serde::Deserialize;

use crate::engine::StopReason;
use crate::report::expectation::Expectation;
use crate::report::result::RunResult;
use crate::run_directory::{RunDirectory, layout};
use crate::strategy::ViolatingVolume;

#[derive(Deserialize)]
pub struct RunSummary {
    #[serde(rename = "simulations")]
    pub simulation_count: usize,
    pub stop_reason: Option<StopReason>,
    pub requirements: Vec<RequirementSummary>,
}

#[derive(Deserialize)]
pub struct RequirementSummary {
    /// The run's count at the first counterexample, or else at its end.
    #[serde(rename = "simulations")]
    pub simulation_count: usize,
    pub triggers_never_held: Vec<String>,
    pub volume: Option<ViolatingVolume>,
    pub expectation: Option<Expectation>,
}

impl RunSummary {
    /// `None` if the run has no readable `result.json`.
    pub fn read(directory: &RunDirectory) -> Option<Self> {
        serde_json::from_slice(&fs::read(directory.path.join(layout::RESULT)).ok()?).ok()
    }
}

impl From<&RunResult> for RunSummary {
    fn from(result: &RunResult) -> Self {
        let requirements = result.requirements.iter().map(|requirement| RequirementSummary {
            simulation_count: requirement.simulations,
            triggers_never_held: requirement.triggers_never_held.clone(),
            volume: requirement.volume.clone(),
            expectation: requirement.expectation.clone(),
        });
        Self {
            simulation_count: result.simulations,
            stop_reason: result.stop_reason,
            requirements: requirements.collect(),
        }
    }
}
