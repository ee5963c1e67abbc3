//! The product of a model's automata, built lazily as runs reach its modes.

use std::collections::HashMap;
use std::ops::Index;
use std::sync::Arc;

use super::boundary::Boundaries;
use super::condition::{Atom, Conjunction};
use super::jump::{Jump, JumpBuilder, MAX_MODE_SIZE, ModeError};
use super::model::{Assignment, Flow, Model, TIME};

/// The cached modes are dropped once they have this many locations, edges, resets and comparisons.
const MAX_CACHE_SIZE: usize = 4 * MAX_MODE_SIZE;

/// One location of each automaton.
pub struct Mode {
    /// The index of each automaton's location.
    pub locations: Vec<usize>,
    /// The flows of those locations, sorted by slot.
    pub flows: Vec<Arc<Flow>>,
    /// Their updates.
    pub updates: Vec<Arc<Assignment>>,
    /// Their invariants.
    pub invariant: Conjunction,
    /// The jumps that leave the mode, in the order of the file.
    pub jumps: Vec<Jump>,
    /// Whether the rates are constant and the conditions are linear in time, so that no solver is needed.
    pub is_constant_rate: bool,
    /// Where an `abs`, `min` or `max` in a rate changes its branch.
    pub(super) rate_branches: Boundaries,
}

/// The modes that were reached so far, by index. The initial mode has the index 0.
pub struct ModeGraph {
    model: Arc<Model>,
    jump_builder: JumpBuilder,
    modes: Vec<Mode>,
    indices_by_locations: HashMap<Vec<usize>, usize>,
    /// For each mode, the target of each of its jumps, once it is known.
    targets: Vec<Vec<Option<usize>>>,
    cache_size: usize,
}

impl Mode {
    /// Whether `slot` is the time or has a flow.
    pub fn is_moving(&self, slot: usize) -> bool {
        slot == TIME || self.flows.binary_search_by_key(&slot, |flow| flow.slot).is_ok()
    }

    /// The invariant's atoms, then the guards'.
    pub fn iter_atoms(&self) -> impl Iterator<Item = &Arc<Atom>> {
        self.invariant.iter().chain(self.jumps.iter().flat_map(|jump| jump.guard.iter().flatten()))
    }

    /// The alternatives of the guards of all urgent jumps.
    pub fn iter_urgent_guards(&self) -> impl Iterator<Item = &Conjunction> {
        self.jumps.iter().filter(|jump| jump.urgent).flat_map(|jump| &jump.guard)
    }

    fn collect_rate_branches(&self) -> Boundaries {
        let mut branches = Boundaries::default();
        for flow in &self.flows {
            branches.add_branches(&flow.rate, &|slot| self.is_moving(slot));
        }
        branches
    }

    fn has_closed_form(&self) -> bool {
        let is_linear_in_time =
            |atom: &Arc<Atom>| atom.affine.is_some() || !atom.iter_slots().any(|slot| self.is_moving(slot));
        let mut rate_slots = self.flows.iter().flat_map(|flow| flow.rate.iter_variables());
        self.iter_atoms().all(is_linear_in_time) && !rate_slots.any(|slot| self.is_moving(slot))
    }
}

impl Index<usize> for ModeGraph {
    type Output = Mode;

    fn index(&self, mode_index: usize) -> &Mode {
        &self.modes[mode_index]
    }
}

impl ModeGraph {
    /// A graph in which no mode is built yet.
    pub fn new(model: &Arc<Model>) -> Self {
        Self {
            model: model.clone(),
            jump_builder: JumpBuilder::new(model),
            modes: Vec::new(),
            indices_by_locations: HashMap::new(),
            targets: Vec::new(),
            cache_size: 0,
        }
    }

    /// The index of the initial mode.
    pub fn find_initial(&mut self) -> Result<usize, ModeError> {
        if self.modes.is_empty() { self.intern_mode(vec![0; self.model.automata.len()]) } else { Ok(0) }
    }

    /// The index of the mode that a jump of the mode `source_index` leads to.
    pub fn find_target(&mut self, source_index: usize, jump_index: usize) -> Result<usize, ModeError> {
        if let Some(target_index) = self.targets[source_index][jump_index] {
            return Ok(target_index);
        }
        let source = &self[source_index];
        let mut locations = source.locations.clone();
        for edge in &source.jumps[jump_index].edges {
            locations[edge.automaton_index] = edge.get_edge(&self.model).to;
        }
        let target_index = self.intern_mode(locations)?;
        self.targets[source_index][jump_index] = Some(target_index);
        Ok(target_index)
    }

    /// Drops the cached modes if they exceed [`MAX_CACHE_SIZE`], and returns the new index of the current mode.
    pub(super) fn trim_cache(&mut self, current_index: usize) -> Result<usize, ModeError> {
        if self.cache_size < MAX_CACHE_SIZE {
            return Ok(current_index);
        }
        let locations = self[current_index].locations.clone();
        *self = Self::new(&self.model);
        self.find_initial()?;
        self.intern_mode(locations)
    }

    fn intern_mode(&mut self, locations: Vec<usize>) -> Result<usize, ModeError> {
        if let Some(&mode_index) = self.indices_by_locations.get(&locations) {
            return Ok(mode_index);
        }
        let mode = self.build_mode(locations.clone())?;
        let mode_index = self.modes.len();
        self.cache_size += mode.jumps.iter().map(Jump::compute_size).sum::<usize>() + locations.len();
        self.indices_by_locations.insert(locations, mode_index);
        self.targets.push(vec![None; mode.jumps.len()]);
        self.modes.push(mode);
        Ok(mode_index)
    }

    fn build_mode(&self, location_indices: Vec<usize>) -> Result<Mode, ModeError> {
        let automata = self.model.automata.iter();
        let locations =
            automata.zip(&location_indices).map(|(automaton, &index)| &automaton.locations[index]);
        let mut mode = Mode {
            flows: locations.clone().flat_map(|location| &location.flows).cloned().collect(),
            updates: locations.clone().flat_map(|location| &location.updates).cloned().collect(),
            invariant: locations.flat_map(|location| &location.invariant).cloned().collect(),
            jumps: self.jump_builder.build_jumps(&location_indices)?,
            is_constant_rate: false,
            rate_branches: Boundaries::default(),
            locations: location_indices,
        };
        mode.flows.sort_by_key(|flow| flow.slot);
        mode.is_constant_rate = mode.has_closed_form();
        if !mode.is_constant_rate {
            mode.rate_branches = mode.collect_rate_branches();
        }
        Ok(mode)
    }
}
