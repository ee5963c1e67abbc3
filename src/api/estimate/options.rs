//! The options of `estimate`, their defaults and their validation.

use std::path::PathBuf;

use serde::Deserialize;

use crate::analysis::probability::{RareEventOptions, SearchDirection, StoppingRule};
use crate::api::options::MAX_JOBS;

const DEFAULT_HALF_WIDTH: f64 = 0.01;
const DEFAULT_CONFIDENCE: f64 = 0.95;
const DEFAULT_RELATIVE_ERROR: f64 = 0.1;

/// With a threshold, the default half-width is its distance from 0 or 1 over this.
const THRESHOLD_HALF_WIDTH_DIVISOR: f64 = 10.0;

/// The default budget of importance sampling, for each requirement.
const DEFAULT_RARE_BUDGET: usize = 1_000_000;

/// The default search budget is this multiple of the worst case of an interval with at least the given half-width.
const SEARCH_BUDGET_FACTOR: usize = 2;
const MIN_SEARCH_HALF_WIDTH: f64 = 1e-3;

/// The minimum half-width and relative error, and the minimum distance of a probability from 0 and 1.
const MIN_RESOLUTION: f64 = 1e-9;

/// How the inputs, parameters and free choices are resolved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Choices {
    /// Sampled anew for each simulation
    #[default]
    Uniform,
    /// Searched for the highest probability of a violation
    Max,
    /// Searched for the lowest probability of a violation
    Min,
}

impl Choices {
    pub(super) fn to_search_direction(self) -> Option<SearchDirection> {
        match self {
            Self::Uniform => None,
            Self::Max => Some(SearchDirection::Maximize),
            Self::Min => Some(SearchDirection::Minimize),
        }
    }
}

/// The options of [`estimate`](crate::api::estimate). `docs/probability.md` gives the defaults.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EstimateOptions {
    /// The names of the requirements to estimate; all if it is empty.
    pub requirements: Vec<String>,
    /// Sampling stops once an interval is at most twice this wide.
    pub half_width: Option<f64>,
    /// The confidence level of each interval.
    pub confidence: f64,
    /// Sampling also stops once an interval excludes this probability.
    pub threshold: Option<f64>,
    /// Whether to use importance sampling.
    pub rare: bool,
    /// With `rare`, the half-width as a fraction of the estimate.
    pub relative_error: Option<f64>,
    /// Whether the inputs are sampled or searched.
    pub choices: Choices,
    /// The maximum number of simulations for searching each requirement's choices.
    pub search_budget: Option<usize>,
    /// A CSV file that fixes the input.
    pub input: Option<PathBuf>,
    /// A directory for the inputs that a search chose.
    pub save_inputs: Option<PathBuf>,
    /// The maximum number of simulations.
    pub budget: Option<usize>,
    /// The seed of all random draws.
    pub seed: u64,
    /// The number of simulators that run concurrently.
    pub jobs: Option<usize>,
}

impl Default for EstimateOptions {
    fn default() -> Self {
        Self {
            requirements: Vec::new(),
            half_width: None,
            confidence: DEFAULT_CONFIDENCE,
            threshold: None,
            rare: false,
            relative_error: None,
            choices: Choices::Uniform,
            search_budget: None,
            input: None,
            save_inputs: None,
            budget: None,
            seed: 0,
            jobs: None,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub(super) enum EstimateOptionError {
    #[error("the half-width must be in [1e-9, 0.5], got {0}")]
    HalfWidth(f64),
    #[error("the confidence must be in [0.5, 1 - 1e-9], such as 0.95, got {0}")]
    Confidence(f64),
    #[error("the threshold must be in [1e-9, 1 - 1e-9], got {0}")]
    Threshold(f64),
    #[error("the relative error must be in [1e-9, 1], such as 0.1, got {0}")]
    RelativeError(f64),
    #[error("the budget must be 1 or more")]
    ZeroBudget,
    #[error("the number of jobs must be from 1 to {MAX_JOBS}, got {0}")]
    JobCount(usize),
    #[error("a rare event takes a relative error, not a half-width")]
    RareWithHalfWidth,
    #[error("a test against a threshold cannot use importance sampling")]
    RareWithThreshold,
    #[error("a relative error is only for a rare event")]
    RelativeErrorWithoutRare,
    #[error("a fixed input leaves no choices to search")]
    SearchWithFixedInput,
    #[error("a search budget and saved inputs need the choices `max` or `min`")]
    SearchOptionWithoutSearch,
}

impl EstimateOptions {
    pub(super) fn validate(&self) -> Result<(), EstimateOptionError> {
        use EstimateOptionError::*;

        let find_outside = |value: Option<f64>, min, max| value.filter(|value| !(min..=max).contains(value));
        let is_searched = self.choices != Choices::Uniform;
        let has_search_option = self.search_budget.is_some() || self.save_inputs.is_some();
        let errors = [
            find_outside(self.half_width, MIN_RESOLUTION, 0.5).map(HalfWidth),
            find_outside(Some(self.confidence), 0.5, 1.0 - MIN_RESOLUTION).map(Confidence),
            find_outside(self.threshold, MIN_RESOLUTION, 1.0 - MIN_RESOLUTION).map(Threshold),
            find_outside(self.relative_error, MIN_RESOLUTION, 1.0).map(RelativeError),
            (self.budget == Some(0)).then_some(ZeroBudget),
            (self.rare && self.half_width.is_some()).then_some(RareWithHalfWidth),
            (self.rare && self.threshold.is_some()).then_some(RareWithThreshold),
            (!self.rare && self.relative_error.is_some()).then_some(RelativeErrorWithoutRare),
            (is_searched && self.input.is_some()).then_some(SearchWithFixedInput),
            (!is_searched && has_search_option).then_some(SearchOptionWithoutSearch),
            self.jobs.filter(|job_count| !(1..=MAX_JOBS).contains(job_count)).map(JobCount),
        ];
        errors.into_iter().flatten().next().map_or(Ok(()), Err)
    }

    fn get_alpha(&self) -> f64 {
        1.0 - self.confidence
    }

    fn get_half_width(&self) -> f64 {
        let threshold_default = self.threshold.map(|p| p.min(1.0 - p) / THRESHOLD_HALF_WIDTH_DIVISOR);
        self.half_width.or(threshold_default).unwrap_or(DEFAULT_HALF_WIDTH)
    }

    pub(super) fn get_budget(&self, requirement_count: usize) -> usize {
        self.budget.unwrap_or(if self.rare { DEFAULT_RARE_BUDGET * requirement_count } else { usize::MAX })
    }

    pub(super) fn get_search_budget(&self) -> usize {
        let half_width = self.get_half_width().max(MIN_SEARCH_HALF_WIDTH);
        self.search_budget.unwrap_or_else(|| {
            SEARCH_BUDGET_FACTOR * StoppingRule::compute_max_trials(half_width, self.get_alpha())
        })
    }

    /// The approximate number of simulations of plain Monte Carlo in the worst case.
    pub(super) fn compute_max_trials(&self) -> usize {
        StoppingRule::compute_max_trials(self.get_half_width(), self.get_alpha())
    }

    pub(super) fn create_stopping_rule(&self, budget: usize) -> StoppingRule {
        StoppingRule::new(self.get_half_width(), self.get_alpha(), self.threshold, budget)
    }

    pub(super) fn create_rare_event_options(&self, budget: usize) -> RareEventOptions {
        let relative_error = self.relative_error.unwrap_or(DEFAULT_RELATIVE_ERROR);
        RareEventOptions { relative_error, alpha: self.get_alpha(), budget, seed: self.seed }
    }
}
