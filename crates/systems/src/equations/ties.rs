//! Whether two edges of a model can be enabled at the same instant, so that their order is a free choice.

use std::collections::BTreeSet;

use falsum_stl::expr::{Affine, BinaryOperator, PostfixTerm};

use super::condition::{Atom, Conjunction};
use super::model::{Assignment, Automaton, Edge, Model};
use super::random::DistributionFamily;

impl Model {
    /// Whether a run may have to choose between two edges at one instant. It is false only if their guards exclude
    /// each other, one has a continuously distributed delay, or their automata share no variable that either writes.
    pub fn may_have_ties(&self) -> bool {
        let edges: Vec<Vec<&Edge>> = self.automata.iter().map(list_tying_edges).collect();
        let used_slots: Vec<BTreeSet<usize>> = self.automata.iter().map(Automaton::collect_slots).collect();
        let has_local_tie = |edges: &Vec<&Edge>| {
            edges.iter().enumerate().any(|(index, edge)| {
                edges[..index].iter().any(|other| other.from == edge.from && may_overlap(edge, other))
            })
        };
        let has_network_tie = |index: usize, other_index: usize| {
            let are_rivals = |edge: &Edge, other: &Edge| {
                (edge.label.is_none() || edge.label != other.label) && may_overlap(edge, other)
            };
            index != other_index
                && self.automata[index]
                    .iter_written_slots()
                    .any(|slot| used_slots[other_index].contains(&slot))
                && edges[index]
                    .iter()
                    .any(|edge| edges[other_index].iter().any(|other| are_rivals(edge, other)))
        };
        let indices = 0..edges.len();
        edges.iter().any(has_local_tie)
            || indices.clone().any(|index| indices.clone().any(|other| has_network_tie(index, other)))
    }
}

/// The edges of `automaton`, except those whose delay ends at any given instant with probability 0.
fn list_tying_edges(automaton: &Automaton) -> Vec<&Edge> {
    let has_continuous_delay = |edge: &Edge| {
        let timers = automaton.locations[edge.from].timers.iter();
        let mut guard_slots = edge.guard.iter().flatten().flat_map(|atom| atom.iter_slots());
        guard_slots.any(|slot| timers.clone().any(|timer| timer.slot == slot && is_continuous(timer)))
    };
    automaton.edges.iter().filter(|edge| !has_continuous_delay(edge)).collect()
}

/// Whether `timer` is random, with no Bernoulli draw, `min` or `max` to give one value a positive probability.
fn is_continuous(timer: &Assignment) -> bool {
    let is_clamp =
        |term: &PostfixTerm| matches!(term, PostfixTerm::Binary(BinaryOperator::Min | BinaryOperator::Max));
    !timer.draws.is_empty()
        && !timer.draws.iter().any(|draw| matches!(draw.family, DistributionFamily::Bernoulli))
        && !timer.value.terms().iter().any(is_clamp)
}

fn may_overlap(first: &Edge, second: &Edge) -> bool {
    let are_disjoint = |left: &Conjunction, right: &Conjunction| {
        left.iter().any(|atom| right.iter().any(|other| are_exclusive(atom, other)))
    };
    first.guard.iter().any(|left| second.guard.iter().any(|right| !are_disjoint(left, right)))
}

fn are_exclusive(left: &Atom, right: &Atom) -> bool {
    let is_strict = left.strict || right.strict;
    let (Some(left_margin), Some(right_margin)) = (&left.affine, &right.affine) else {
        return is_strict && left.greater == right.lesser && left.lesser == right.greater;
    };
    let Affine { constant, weights } = left_margin.clone().add_scaled(1.0, right_margin);
    weights.is_empty() && (constant < 0.0 || constant == 0.0 && is_strict)
}
