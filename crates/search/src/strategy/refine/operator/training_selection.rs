//! The samples and outputs to which one surrogate is fitted.

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_distr::Exp1;
use serde::Deserialize;

use crate::OptionReader;
use crate::strategy::refine::RefinementContext;
use crate::surrogate::Rng;
use falsum_stl::error::Result;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum TrainingPolicy {
    /// The traces since the restart.
    Episode,
    /// The same without the first, which is random, once there is a second.
    #[serde(rename = "guided")]
    EpisodeWithoutFirst,
    /// A random number of the traces nearest the incumbent, with random weights.
    Nearest,
}

pub(super) struct TrainingOptions {
    /// `training`: how the traces are selected.
    policy: TrainingPolicy,
    /// Of an episode, only this many of the newest traces are used.
    max_episode_trace_count: usize,
    /// The number of nearest traces is one of these.
    nearest_trace_counts: &'static [usize],
    /// The weight of each of them is this plus a standard exponential variate.
    min_weight: f64,
    /// Besides the outputs that the formula reads, a model has random others, up to this many in total.
    max_output_count: usize,
}

#[derive(Clone, Copy)]
pub(super) struct WeightedSample {
    pub sample_index: usize,
    pub weight: f64,
}

impl WeightedSample {
    pub fn with_unit_weight(sample_index: usize) -> Self {
        Self { sample_index, weight: 1.0 }
    }
}

impl TrainingOptions {
    pub fn read(reader: &mut OptionReader) -> Result<Self> {
        Ok(Self {
            policy: reader.read("training", TrainingPolicy::Nearest)?,
            max_episode_trace_count: 32,
            nearest_trace_counts: &[4, 7, 13, 25],
            min_weight: 0.1,
            max_output_count: 10,
        })
    }

    /// Returns the training samples, the most relevant first. `neighbors` are the samples nearest the incumbent.
    pub fn select_samples(
        &self,
        context: &RefinementContext,
        neighbors: &[usize],
        rng: &mut Rng,
    ) -> Vec<WeightedSample> {
        let episode_samples = context.episode.sample_indices();
        let select_newest = |sample_indices: &[usize]| {
            let newest = sample_indices.iter().rev().take(self.max_episode_trace_count);
            newest.copied().map(WeightedSample::with_unit_weight).collect()
        };
        match self.policy {
            TrainingPolicy::EpisodeWithoutFirst if episode_samples.len() > 1 => {
                select_newest(&episode_samples[1..])
            }
            TrainingPolicy::Episode | TrainingPolicy::EpisodeWithoutFirst => select_newest(episode_samples),
            TrainingPolicy::Nearest => {
                let count =
                    *self.nearest_trace_counts.choose(rng).expect("`nearest_trace_counts` is not empty");
                let assign_weight = |&sample_index: &usize| WeightedSample {
                    sample_index,
                    weight: self.min_weight + rng.sample::<f64, _>(Exp1),
                };
                neighbors.iter().take(count).map(assign_weight).collect()
            }
        }
    }

    /// Returns the indices, among the task's signals, of the outputs to model.
    pub fn select_outputs(&self, context: &RefinementContext, rng: &mut Rng) -> Vec<usize> {
        let input_count = context.encoder.input_count();
        let all_outputs = input_count..input_count + context.history.task.outputs.len();
        let (required_outputs, mut other_outputs): (Vec<usize>, Vec<usize>) =
            all_outputs.partition(|column| context.formula.columns.contains(column));
        other_outputs.shuffle(rng);
        other_outputs.truncate(self.max_output_count.saturating_sub(required_outputs.len()));
        [required_outputs, other_outputs].concat()
    }
}
