//! Turns a model's free choices into parameters of the search space.

use std::collections::HashSet;

use super::names::{Indices, MemberName};
use super::reader::ModelReader;
use crate::error::Result;
use crate::expr::Affine;
use crate::problem::definition::{ModelReference, ParameterDefinition, Section};
use crate::signal::{MAX_DIMENSION, Range, Space};
use crate::system::equations::{Atom, Automaton, Edge, Location, Model};

/// The number of choices of each kind that have a decision of their own, unless the problem gives `choices`.
const DEFAULT_CHOICE_COUNT: usize = 10;

const UNIT_RANGE: Range = Range { low: 0.0, high: 1.0 };

/// Adds a model's decisions to the problem's `space`.
pub struct DecisionBuilder<'a> {
    pub reference: &'a ModelReference,
    /// The problem's own parameters. One with a decision's name narrows or fixes that decision.
    pub parameters: &'a Section<ParameterDefinition>,
    pub space: &'a mut Space,
}

impl DecisionBuilder<'_> {
    /// Adds the decision `name` and returns its slot.
    pub fn add_decision(&mut self, reader: &mut ModelReader, name: String, range: Range) -> Result<usize> {
        if let Some(parameter) = self.parameters.get(&name) {
            let Range { low, high } = range;
            let given_range = self.space.parameters[&name];
            if given_range.low < low || given_range.high > high {
                return Err(
                    parameter.create_key_error(format!("in the model, `{name}` lies in [{low}, {high}]"))
                );
            }
        } else if reader.slots.contains(&name) {
            let message = format!("`{name}` names one of the model's decisions, and something else too");
            return Err(self.reference.path.create_error(message));
        } else if self.space.dimension() >= MAX_DIMENSION {
            let message =
                format!("with the model's choices, there are over {MAX_DIMENSION} values to search");
            return Err(self.reference.path.create_error(message));
        } else {
            self.space.parameters.insert(name.clone(), range);
        }
        Ok(reader.slots.insert_full(name).0)
    }

    /// Adds the decisions on edges, waits and rates. `get_variable_name` takes a variable's slot.
    pub fn add_choices(
        &mut self,
        reader: &mut ModelReader,
        model: &mut Model,
        get_variable_name: &dyn Fn(usize) -> MemberName,
    ) -> Result<()> {
        let has_wait = model.automata.iter().any(has_free_wait);
        let has_branch = model.automata.iter().any(has_optional_branch);
        let optional_automaton_count =
            model.automata.iter().filter(|automaton| iter_optional_edges(automaton).next().is_some()).count();
        let prefix = MemberName::new("choice", None, Indices::new());
        let has_optional_choice = has_wait || has_branch || optional_automaton_count > 1;
        if has_optional_choice {
            model.edge_decisions = self.add_sequence(reader, &prefix, "edge")?;
        }
        if has_wait {
            model.wait_decisions = self.add_sequence(reader, &prefix, "wait")?;
        }
        let shared_slots = collect_shared_slots(model);
        for rate in &mut model.free_rates {
            rate.decisions = self.add_sequence(reader, &get_variable_name(rate.slot), "rate")?;
            rate.owner = rate.owner.filter(|_| !shared_slots.contains(&rate.slot));
        }
        // These come last, so that removing them changes the index of no other decision.
        if !has_optional_choice && model.may_have_ties() {
            model.edge_decisions = self.add_sequence(reader, &prefix, "edge")?;
            model.chooses_only_ties = true;
        }
        Ok(())
    }

    /// Adds the decisions `prefix.kind1`, `prefix.kind2` and so on, and returns their slots.
    fn add_sequence(
        &mut self,
        reader: &mut ModelReader,
        prefix: &MemberName,
        kind: &str,
    ) -> Result<Vec<usize>> {
        (1..=self.reference.choice_count.unwrap_or(DEFAULT_CHOICE_COUNT))
            .map(|number| {
                self.add_decision(reader, prefix.format_attribute(&format!("{kind}{number}")), UNIT_RANGE)
            })
            .collect()
    }
}

fn iter_optional_edges(automaton: &Automaton) -> impl Iterator<Item = &Edge> {
    automaton.edges.iter().filter(|edge| !edge.urgent)
}

/// Whether the time at which some edge is taken is a choice.
fn has_free_wait(automaton: &Automaton) -> bool {
    iter_optional_edges(automaton)
        .any(|edge| !is_enabled_only_on_boundary(edge, &automaton.locations[edge.from]))
}

/// Whether some location has several edges that are not urgent.
fn has_optional_branch(automaton: &Automaton) -> bool {
    let mut sources = HashSet::new();
    iter_optional_edges(automaton).any(|edge| !sources.insert(edge.from))
}

/// Whether `edge` is enabled only on a boundary of the invariant of `source` on which the state cannot stay.
fn is_enabled_only_on_boundary(edge: &Edge, source: &Location) -> bool {
    edge.guard.iter().all(|conjunction| {
        conjunction.iter().any(|atom| {
            has_forced_flow(atom, source) && source.invariant.iter().any(|bound| are_opposite(atom, bound))
        })
    })
}

/// Whether a variable of `atom` has a flow in `location` whose rate is not a choice.
fn has_forced_flow(atom: &Atom, location: &Location) -> bool {
    atom.iter_slots()
        .any(|slot| location.flows.iter().any(|flow| flow.slot == slot && flow.interval.is_none()))
}

fn are_opposite(lhs: &Atom, rhs: &Atom) -> bool {
    match (&lhs.affine, &rhs.affine) {
        (Some(lhs), Some(rhs)) => lhs.clone().add_scaled(1.0, rhs) == Affine::default(),
        _ => lhs.greater == rhs.lesser && lhs.lesser == rhs.greater,
    }
}

/// The slots whose trajectory between the jumps of their own automaton can matter. For any other slot, one constant
/// rate between jumps reaches every state that a varying rate does.
fn collect_shared_slots(model: &Model) -> HashSet<usize> {
    let mut used_slots = HashSet::new();
    let mut shared_slots = HashSet::new();
    for automaton in &model.automata {
        shared_slots.extend(automaton.collect_slots().into_iter().filter(|&slot| !used_slots.insert(slot)));
        for location in &automaton.locations {
            for atom in location.invariant.iter().filter(|atom| atom.iter_slots().count() > 1) {
                shared_slots.extend(atom.iter_slots());
            }
            for update in &location.updates {
                shared_slots.extend(update.value.iter_variables().chain([update.slot]));
            }
            for flow in &location.flows {
                let mut bounds = flow.interval.iter().flat_map(|interval| &interval.bounds);
                if bounds.any(|bound| bound.as_constant().is_none()) {
                    shared_slots.insert(flow.slot);
                }
            }
        }
    }
    shared_slots
}
