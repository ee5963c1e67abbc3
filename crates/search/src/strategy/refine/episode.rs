//! The search between two restarts, and its trust region, as in Eriksson et al., "Scalable global
//! optimization via local Bayesian optimization", NeurIPS 2019.

use rand::RngExt;
use serde::Deserialize;

use super::SampleStore;
use crate::OptionReader;
use crate::surrogate::{ActiveVariables, Rng};
use falsum_core::history::History;
use falsum_stl::error::Result;

/// The radius at which the trust region covers the unit cube from any centre.
pub(super) const MAX_RADIUS: f64 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum RestartPolicy {
    /// Restarts from a random input after a fixed number of rounds, on a duplicate or on an unstable model.
    Count,
    /// Restarts from a random input or another good sample after a number of rounds without improvement.
    Stall,
}

pub(super) struct EpisodeOptions {
    /// `restart`: when an episode ends.
    restart_policy: RestartPolicy,
    /// `reset`: the number of rounds that the policy allows.
    max_round_count: usize,
    /// The fraction by which the incumbent's normalised robustness must fall to count as an improvement.
    min_relative_improvement: f64,
    /// The factor on the radius after an improvement.
    radius_growth_factor: f64,
    /// The factor on the radius after a round without one.
    radius_shrink_factor: f64,
    /// The probability that an episode after a stall starts from the best sample of an unexplored basin.
    basin_restart_probability: f64,
    /// Basins are sought among this many best samples.
    basin_candidate_count: usize,
    /// Two samples lie in different basins if the root mean square difference of their variables exceeds this.
    min_basin_distance: f64,
}

impl EpisodeOptions {
    pub fn read(reader: &mut OptionReader) -> Result<Self> {
        Ok(Self {
            restart_policy: reader.read("restart", RestartPolicy::Stall)?,
            max_round_count: reader.read_in_range("reset", 12, 1..=100_000)?,
            min_relative_improvement: 0.04,
            radius_growth_factor: 2.0,
            radius_shrink_factor: 0.85,
            basin_restart_probability: 0.5,
            basin_candidate_count: 200,
            min_basin_distance: 0.15,
        })
    }
}

/// The search since the last restart.
pub struct Episode {
    options: EpisodeOptions,
    sample_indices: Vec<usize>,
    radius: f64,
    /// The rounds of the surrogate search since the restart.
    round_count: usize,
    stalled_round_count: usize,
    /// The final incumbent of each earlier episode.
    past_incumbents: Vec<usize>,
}

impl Episode {
    pub(super) fn new(options: EpisodeOptions) -> Self {
        Self {
            options,
            sample_indices: Vec::new(),
            radius: MAX_RADIUS,
            round_count: 0,
            stalled_round_count: 0,
            past_incumbents: Vec::new(),
        }
    }

    /// The samples since the restart that have a trace, oldest first.
    pub fn sample_indices(&self) -> &[usize] {
        &self.sample_indices
    }

    /// Half the side of the trust region around the incumbent.
    pub fn radius(&self) -> f64 {
        self.radius
    }

    /// The rounds of the surrogate search since the last improvement.
    pub fn stalled_round_count(&self) -> usize {
        self.stalled_round_count
    }

    pub(super) fn restart_policy(&self) -> RestartPolicy {
        self.options.restart_policy
    }

    /// Returns the sample of this episode with the lowest normalised robustness.
    pub fn find_incumbent(&self, samples: &SampleStore) -> Option<usize> {
        let robustness = samples.normalized_robustness();
        self.sample_indices.iter().copied().min_by(|&lhs, &rhs| robustness[lhs].total_cmp(&robustness[rhs]))
    }

    /// Whether the episode has used the rounds that its restart policy allows.
    pub(super) fn is_exhausted(&self) -> bool {
        let used_round_count = match self.options.restart_policy {
            RestartPolicy::Count => self.round_count,
            RestartPolicy::Stall => self.stalled_round_count,
        };
        used_round_count >= self.options.max_round_count
    }

    /// Takes in the newest of `samples`. Any sample can be an improvement, but only one that `is_episode_round`
    /// counts towards a restart.
    pub(super) fn observe_sample(&mut self, samples: &SampleStore, has_trace: bool, is_episode_round: bool) {
        let options = &self.options;
        let robustness = samples.normalized_robustness();
        let sample_index = robustness.len() - 1;
        let best_value =
            self.find_incumbent(samples).map_or(f64::MAX, |index| robustness[index].min(f64::MAX));
        let is_first = has_trace && self.sample_indices.is_empty();
        if is_first
            || robustness[sample_index] < best_value - options.min_relative_improvement * best_value.abs()
        {
            self.radius = (options.radius_growth_factor * self.radius).min(MAX_RADIUS);
            self.stalled_round_count = 0;
        } else if is_episode_round {
            self.radius *= options.radius_shrink_factor;
            self.stalled_round_count += 1;
        }
        self.sample_indices.extend(has_trace.then_some(sample_index));
        self.round_count += usize::from(is_episode_round);
    }

    /// Starts the next episode, which is empty or holds the best sample of an unexplored basin.
    pub(super) fn restart_search(
        &mut self,
        history: &History,
        samples: &SampleStore,
        active_variables: &ActiveVariables,
        rng: &mut Rng,
    ) {
        self.past_incumbents.extend(self.find_incumbent(samples));
        self.sample_indices.clear();
        self.radius = MAX_RADIUS;
        self.round_count = 0;
        self.stalled_round_count = 0;
        if self.options.restart_policy == RestartPolicy::Stall
            && rng.random_bool(self.options.basin_restart_probability)
            && let Some(sample_index) = self.find_unexplored_basin(history, samples, active_variables)
        {
            self.sample_indices.push(sample_index);
            self.radius = 2.0 * self.options.min_basin_distance;
        }
    }

    /// Returns the best sample that is far from all better ones, and on which no episode has ended.
    fn find_unexplored_basin(
        &self,
        history: &History,
        samples: &SampleStore,
        active_variables: &ActiveVariables,
    ) -> Option<usize> {
        let EpisodeOptions { basin_candidate_count, min_basin_distance, .. } = self.options;
        let min_squared_distance = min_basin_distance * min_basin_distance * active_variables.count() as f64;
        let are_distant = |lhs: usize, rhs: usize| {
            active_variables
                .compute_squared_distance(&history.samples[lhs].decisions, &history.samples[rhs].decisions)
                > min_squared_distance
        };
        let elite = samples.select_best_samples(basin_candidate_count);
        let rank = (0..elite.len()).find(|&rank| {
            !self.past_incumbents.contains(&elite[rank])
                && elite[..rank].iter().all(|&better_index| are_distant(better_index, elite[rank]))
        })?;
        Some(elite[rank])
    }
}
