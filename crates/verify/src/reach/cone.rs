//! Decides a query: first on the cone of influence of each part of the bad set, then on the complete model.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use falsum_systems::equations::{Automaton, Condition, Model};

use super::budget::WorkBudget;
use super::query::ReachQuery;
use super::search::{PathSearch, ReachOutcome};

impl ReachQuery<'_> {
    /// Searches for a shortest run into the bad set with at most `max_depth` jumps and ticks, which must not exceed
    /// [`MAX_DEPTH`](super::MAX_DEPTH).
    pub fn decide(&self, max_depth: usize, budget: &mut WorkBudget) -> ReachOutcome {
        let mut conditions_by_cone = BTreeMap::<_, Vec<Condition>>::new();
        for condition in &self.bad_conditions {
            conditions_by_cone
                .entry(compute_cone(self.model, condition))
                .or_default()
                .push(condition.clone());
        }
        let mut remaining_conditions = Vec::new();
        for (cone, conditions) in conditions_by_cone {
            if !self.is_safe_in_cone(&cone, &conditions, max_depth, budget) {
                remaining_conditions.extend(conditions);
            }
        }
        if remaining_conditions.is_empty() {
            return ReachOutcome::NotViolated;
        }
        PathSearch::new(self, self.model, remaining_conditions, budget).find_witness(max_depth)
    }

    /// Whether the automata of `cone` alone never reach the `conditions`. The others can only restrict them.
    fn is_safe_in_cone(
        &self,
        cone: &BTreeSet<usize>,
        conditions: &[Condition],
        max_depth: usize,
        budget: &mut WorkBudget,
    ) -> bool {
        let automata: Vec<_> = cone.iter().map(|&index| self.model.automata[index].clone()).collect();
        let count_with_edges =
            |automata: &[Automaton]| automata.iter().filter(|automaton| !automaton.edges.is_empty()).count();
        if count_with_edges(&automata) == count_with_edges(&self.model.automata) {
            return false;
        }
        let submodel = Arc::new(Model { automata, ..Model::clone(self.model) });
        PathSearch::new(self, &submodel, conditions.to_vec(), budget).prove_unreachable(max_depth)
    }
}

/// The indices of the automata that write what `condition` reads, of those that they depend on, and so on.
fn compute_cone(model: &Model, condition: &Condition) -> BTreeSet<usize> {
    let mut used_slots: BTreeSet<usize> =
        condition.collect_atoms().iter().flat_map(|atom| atom.iter_slots()).collect();
    used_slots.extend(model.noise.iter().flat_map(|assignment| assignment.iter_read_slots()));
    let mut written_slots = BTreeSet::new();
    let mut labels = BTreeSet::new();
    let mut cone = BTreeSet::new();
    loop {
        let previous_size = cone.len();
        for (index, automaton) in model.automata.iter().enumerate() {
            // An invariant can disable an urgent edge, and so allow more runs.
            let mut invariant_slots = automaton.iter_invariant_atoms().flat_map(|atom| atom.iter_slots());
            if !cone.contains(&index)
                && (invariant_slots.any(|slot| written_slots.contains(&slot))
                    || automaton.iter_written_slots().any(|slot| used_slots.contains(&slot))
                    || automaton.iter_labels().any(|label| labels.contains(&label)))
            {
                cone.insert(index);
                used_slots.extend(automaton.collect_slots());
                labels.extend(automaton.iter_labels());
                written_slots.extend(automaton.iter_written_slots());
            }
        }
        if cone.len() == previous_size {
            return cone;
        }
    }
}
