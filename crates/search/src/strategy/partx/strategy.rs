//! The implementation of [`Strategy`] for `partx`.

use std::collections::HashMap;

use super::leaf::LeafSample;
use super::options::PartXOptions;
use super::partition::{Partition, SampledPoint};
use super::volume::estimate_volume;
use crate::strategy::{ByProducts, Options, Rng, Round, Strategy};
use crate::surrogate::{ActiveVariables, Encoder, GridFormula};
use falsum_core::history::History;
use falsum_core::signal::Trace;
use falsum_stl::error::Result;

struct PartX {
    options: PartXOptions,
    /// One for each requirement. Each contains every sample.
    partitions: Vec<Partition>,
    /// For each sample, the point before its projection onto the feasible set, which determines its subregion.
    points: Vec<Vec<f64>>,
    /// The proposals that have not been observed, by the hash of their feasible input.
    pending_proposals: HashMap<u64, PendingProposal>,
}

struct PendingProposal {
    sampled: SampledPoint,
    requirement_index: usize,
}

pub fn create_strategy(overrides: &Options, history: &History) -> Result<Box<dyn Strategy>> {
    let options = PartXOptions::from_overrides(overrides)?;
    let space = &history.task.space;
    let encoder = Encoder::new(history);
    let partitions = history.task.requirements.iter().map(|formula| {
        let active_variables = ActiveVariables::new(space, &encoder, &GridFormula::new(history, formula));
        Partition::new(active_variables, space.dimension())
    });
    let partitions = partitions.collect();
    Ok(Box::new(PartX { options, partitions, points: Vec::new(), pending_proposals: HashMap::new() }))
}

impl Strategy for PartX {
    fn observe(&mut self, history: &History, _: Option<&Trace>) {
        let sample_index = self.points.len();
        let sample = &history.samples[sample_index];
        let proposal = self.pending_proposals.remove(&history.task.space.hash_stimulus(&sample.decisions));
        let point = proposal.as_ref().map_or(&sample.decisions, |proposal| &proposal.sampled.point);
        // The initial design covers the unit cube. Later points are uniform only in their own partition.
        let is_initial = sample_index < self.options.initial_sample_count;
        for (requirement_index, partition) in self.partitions.iter_mut().enumerate() {
            let is_uniform = proposal.as_ref().is_some_and(|proposal| {
                proposal.sampled.is_uniform && (is_initial || proposal.requirement_index == requirement_index)
            });
            let robustness = sample.robustness[requirement_index];
            partition.insert_sample(point, LeafSample { sample_index, robustness, is_uniform });
        }
        self.points.push(point.clone());
    }

    fn propose(&mut self, round: &mut Round) -> Vec<f64> {
        let requirement_index = round.requirement;
        let partition = &mut self.partitions[requirement_index];
        let sampled = partition.propose_point(&self.options, &self.points, round.pending, &mut round.rng);
        let space = &round.history.task.space;
        let mut decisions = sampled.point.clone();
        space.project_to_feasible(&mut decisions);
        self.pending_proposals
            .insert(space.hash_stimulus(&decisions), PendingProposal { sampled, requirement_index });
        decisions
    }

    fn by_products(&self, history: &History, rng: &mut Rng) -> ByProducts {
        let space = &history.task.space;
        let volumes = (self.partitions.iter())
            .map(|partition| estimate_volume(partition, &self.options, &self.points, space, rng))
            .collect();
        ByProducts { volumes, ..ByProducts::default() }
    }
}
