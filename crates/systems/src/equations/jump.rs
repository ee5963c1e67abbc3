//! The jumps of a network: sets of edges that their labels synchronise.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use falsum_stl::expr::Expr;

use super::condition::{Atom, Conjunction, MAX_ALTERNATIVES, conjoin_alternatives};
use super::model::{Assignment, Edge, Model};

/// The maximum number of jumps that one edge leads at once.
const MAX_COMBINATIONS: usize = 10_000;

/// The maximum number of edges, resets and comparisons in all the jumps of one mode.
pub(super) const MAX_MODE_SIZE: usize = 1_000_000;

/// A mode whose jumps are too many to enumerate.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum ModeError {
    /// The jumps are too large in total.
    #[error("the jumps from one state have more than {MAX_MODE_SIZE} edges, resets and comparisons")]
    TooLarge,
    /// One label gives too many jumps.
    #[error("a label joins edges in more than {MAX_COMBINATIONS} ways")]
    TooManyCombinations,
    /// The guard of one jump is too large.
    #[error("the guards of a label have more than {MAX_ALTERNATIVES} alternatives")]
    TooManyAlternatives,
}

/// An edge of a network.
#[derive(Clone, Copy, Debug)]
pub struct EdgeId {
    /// The index in [`Model::automata`].
    pub automaton_index: usize,
    /// The index among that automaton's edges.
    pub edge_index: usize,
}

/// Edges that are taken together.
pub struct Jump {
    /// One edge of each automaton that takes part.
    pub edges: Vec<EdgeId>,
    /// The alternatives of the edges' guards, each with the condition for the invariants to hold afterwards.
    pub guard: Vec<Conjunction>,
    /// Executed simultaneously.
    pub resets: Vec<Arc<Assignment>>,
    /// Executed in sequence, after the resets.
    pub timers: Vec<Arc<Assignment>>,
    /// Whether any of the edges is urgent.
    pub urgent: bool,
    /// Whether its guard, resets or timers read an input.
    pub reads_input: bool,
}

impl EdgeId {
    /// The edge in `model`.
    pub fn get_edge(self, model: &Model) -> &Edge {
        &model.automata[self.automaton_index].edges[self.edge_index]
    }
}

impl Jump {
    /// The number of its edges, assignments and comparisons.
    pub(super) fn compute_size(&self) -> usize {
        self.edges.len() + self.resets.len() + self.timers.len() + count_elements(&self.guard)
    }
}

/// Builds the jumps of a model's modes.
pub(super) struct JumpBuilder {
    model: Arc<Model>,
    /// For each label, the automata that use it.
    label_users: BTreeMap<usize, BTreeSet<usize>>,
    /// For each slot, the automata with an invariant that reads it.
    invariant_readers: Vec<BTreeSet<usize>>,
}

/// The location that an automaton is in after a jump.
struct TargetLocation {
    location_index: usize,
    /// Whether an edge of the jump leads there.
    is_entered: bool,
}

impl JumpBuilder {
    pub fn new(model: &Arc<Model>) -> Self {
        let mut label_users = BTreeMap::<usize, BTreeSet<usize>>::new();
        let mut invariant_readers = vec![BTreeSet::new(); model.slot_names.len()];
        for (automaton_index, automaton) in model.automata.iter().enumerate() {
            for slot in automaton.iter_invariant_atoms().flat_map(|atom| atom.iter_slots()) {
                invariant_readers[slot].insert(automaton_index);
            }
            for label in automaton.iter_labels() {
                label_users.entry(label).or_default().insert(automaton_index);
            }
        }
        Self { model: model.clone(), label_users, invariant_readers }
    }

    /// The jumps from the mode with these `locations`, in the order of the file.
    pub fn build_jumps(&self, locations: &[usize]) -> Result<Vec<Jump>, ModeError> {
        let mut jumps = Vec::new();
        let mut size = 0;
        for edges in self.list_combinations(locations)? {
            let jump = self.build_jump(locations, edges)?;
            size += jump.compute_size();
            check_size(size)?;
            jumps.push(jump);
        }
        Ok(jumps)
    }

    /// The edges that leave the current location of one automaton.
    fn iter_outgoing_edges(
        &self,
        locations: &[usize],
        automaton_index: usize,
    ) -> impl Iterator<Item = EdgeId> {
        let edges = self.model.automata[automaton_index].edges.iter().enumerate();
        edges
            .filter(move |(_, edge)| edge.from == locations[automaton_index])
            .map(move |(edge_index, _)| EdgeId { automaton_index, edge_index })
    }

    /// The sets of edges that can be taken together. The first automaton that uses a label leads its sets.
    fn list_combinations(&self, locations: &[usize]) -> Result<Vec<Vec<EdgeId>>, ModeError> {
        let mut all_combinations = Vec::new();
        let mut size = 0;
        for leading_edge in (0..locations.len()).flat_map(|index| self.iter_outgoing_edges(locations, index))
        {
            let label = leading_edge.get_edge(&self.model).label;
            let mut users = label.iter().flat_map(|label| &self.label_users[label]);
            if users.next().is_some_and(|&leader| leader != leading_edge.automaton_index) {
                continue;
            }
            let mut combinations = vec![vec![leading_edge]];
            for &user in users {
                let has_label = |edge: &EdgeId| edge.get_edge(&self.model).label == label;
                let partners: Vec<EdgeId> =
                    self.iter_outgoing_edges(locations, user).filter(has_label).collect();
                if combinations.len() * partners.len() > MAX_COMBINATIONS {
                    return Err(ModeError::TooManyCombinations);
                }
                check_size(size + partners.len() * count_elements(&combinations))?;
                combinations = combinations
                    .iter()
                    .flat_map(|edges| partners.iter().map(move |&partner| [&edges[..], &[partner]].concat()))
                    .collect();
            }
            size += count_elements(&combinations);
            all_combinations.extend(combinations);
        }
        Ok(all_combinations)
    }

    fn build_jump(&self, locations: &[usize], edge_ids: Vec<EdgeId>) -> Result<Jump, ModeError> {
        let edges = edge_ids.iter().map(|id| id.get_edge(&self.model));
        let resets: Vec<_> = edges.clone().flat_map(|edge| &edge.resets).cloned().collect();

        let mut preconditions = Vec::new();
        let mut timers = Vec::new();
        for (automaton_index, target) in self.find_affected_locations(locations, &edge_ids, &resets) {
            let location = &self.model.automata[automaton_index].locations[target.location_index];
            if target.is_entered {
                timers.extend_from_slice(&location.timers);
            }
            let invariant = location.invariant.iter();
            preconditions
                .extend(invariant.filter_map(|atom| derive_precondition(atom, &resets, target.is_entered)));
        }
        let guard = edges
            .clone()
            .try_fold(vec![preconditions], |guard, edge| conjoin_alternatives(guard, &edge.guard))
            .ok_or(ModeError::TooManyAlternatives)?;

        let guard_slots = guard.iter().flatten().flat_map(|atom| atom.iter_slots());
        let assignment_slots =
            resets.iter().chain(&timers).flat_map(|assignment| assignment.iter_read_slots());
        let reads_input = guard_slots
            .chain(assignment_slots)
            .any(|slot| self.model.inputs.values().any(|&input| input == slot));
        let urgent = edges.clone().any(|edge| edge.urgent);
        Ok(Jump { edges: edge_ids, guard, resets, timers, urgent, reads_input })
    }

    /// The location after a jump of each automaton that takes part in it, or whose invariant reads a reset slot.
    fn find_affected_locations(
        &self,
        locations: &[usize],
        edges: &[EdgeId],
        resets: &[Arc<Assignment>],
    ) -> BTreeMap<usize, TargetLocation> {
        let mut targets = BTreeMap::new();
        for &reader in resets.iter().flat_map(|reset| &self.invariant_readers[reset.slot]) {
            targets.insert(reader, TargetLocation { location_index: locations[reader], is_entered: false });
        }
        for edge in edges {
            let location_index = edge.get_edge(&self.model).to;
            targets.insert(edge.automaton_index, TargetLocation { location_index, is_entered: true });
        }
        targets
    }
}

/// What must hold before the `resets` for the invariant's `atom` to hold after them. It is `None` if the atom holds
/// already and does not change, or if a random reset decides it.
fn derive_precondition(atom: &Arc<Atom>, resets: &[Arc<Assignment>], is_entered: bool) -> Option<Arc<Atom>> {
    let find_reset = |slot: usize| resets.iter().find(|reset| reset.slot == slot);
    let substitute_resets = |expression: &Expr| {
        expression.substitute_variables(|slot| {
            find_reset(slot).map_or(Expr::variable(slot), |reset| reset.value.clone())
        })
    };
    match atom.iter_slots().filter_map(find_reset).map(|reset| reset.draws.len()).max() {
        None if is_entered => Some(atom.clone()),
        Some(0) => Some(Atom::new(
            substitute_resets(&atom.greater),
            substitute_resets(&atom.lesser),
            atom.strict,
            &atom.text,
        )),
        _ => None,
    }
}

fn count_elements<T>(lists: &[Vec<T>]) -> usize {
    lists.iter().map(Vec::len).sum()
}

fn check_size(size: usize) -> Result<(), ModeError> {
    if size > MAX_MODE_SIZE { Err(ModeError::TooLarge) } else { Ok(()) }
}
