//! An input that is to be simulated.

use std::sync::Arc;

use falsum_stl::signal::Trace;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// Predictions are clamped to this magnitude, so that they are finite in single precision.
const MAX_PREDICTED_MAGNITUDE: f64 = 1e38;

/// A feasible input, with the record of its proposal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    /// Counts from 1 in the order of proposal. It has no meaning for an imported candidate.
    pub id: usize,
    /// A journal tells this by the kind of event, so it is not stored.
    #[serde(skip)]
    pub origin: CandidateOrigin,
    /// The input, as a point of the unit cube.
    pub decisions: Vec<f64>,
    /// The seed for a noisy simulator.
    pub seed: u64,
    /// The index of the target requirement; `None` if no strategy proposed this.
    pub requirement: Option<usize>,
    /// The CPU time of the proposal.
    pub proposal_seconds: f64,
    /// The outputs that a surrogate predicted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prediction: Option<Arc<Prediction>>,
    /// The earlier candidate that this one repeats.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeat: Option<Repeat>,
}

/// Where a [`Candidate`] comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CandidateOrigin {
    /// This run proposed it, and its simulation uses budget.
    #[default]
    Proposed,
    /// It comes with its result from an earlier run or a log.
    Imported,
}

impl Candidate {
    /// A candidate of this run that no strategy proposed.
    pub fn new(id: usize, decisions: Vec<f64>, seed: u64) -> Self {
        Self {
            id,
            origin: CandidateOrigin::Proposed,
            decisions,
            seed,
            requirement: None,
            proposal_seconds: 0.0,
            prediction: None,
            repeat: None,
        }
    }

    /// The input of a sample from an earlier run or a log.
    pub fn from_import(decisions: Vec<f64>, seed: u64) -> Self {
        Self { origin: CandidateOrigin::Imported, ..Self::new(0, decisions, seed) }
    }

    /// Whether it comes from an earlier run or a log.
    pub fn is_imported(&self) -> bool {
        self.origin == CandidateOrigin::Imported
    }
}

/// Marks a candidate as an earlier one with another seed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repeat {
    /// The id of the first candidate with this input.
    #[serde(rename = "of")]
    pub first_id: usize,
    /// Whether it confirms the search's result, and so is hidden from the strategy.
    #[serde(rename = "confirms")]
    pub is_confirmation: bool,
}

/// The outputs that a surrogate predicted for a candidate. They are only plotted, so single precision suffices.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Prediction {
    /// The timestamps.
    pub time: Vec<f32>,
    /// The values of each predicted output.
    pub outputs: IndexMap<String, Vec<f32>>,
}

impl Prediction {
    /// Those of the `output_names` that the predicted `trace` has.
    pub fn new(trace: &Trace, output_names: &[String]) -> Self {
        let outputs = output_names
            .iter()
            .filter_map(|name| Some((name.clone(), to_single_precision(trace.signal(name)?))));
        Self { time: to_single_precision(trace.time()), outputs: outputs.collect() }
    }
}

fn to_single_precision(values: &[f64]) -> Vec<f32> {
    values
        .iter()
        .map(|&value| value.clamp(-MAX_PREDICTED_MAGNITUDE, MAX_PREDICTED_MAGNITUDE) as f32)
        .collect()
}
