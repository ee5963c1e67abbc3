//! An abstraction that keeps only the locations and the discrete values, and each state's distance to the bad set.
//!
//! A value that is not discrete is NaN here, and so is whatever is computed from it.

use std::collections::VecDeque;

use falsum_stl::expr::Expr;
use falsum_systems::equations::{Atom, Condition, Jump, ROUNDING};
use indexmap::IndexSet;

use super::constraint::MAX_ROUNDING_ERROR;
use super::encoding::NumericComparison;
use super::error::UndecidedReason;
use super::path::Transition;
use super::stepper::PathStepper;

/// The maximum number of states, and of values in all of them. The states beyond have the distance 0.
const MAX_STATES: usize = 100_000;
const MAX_VALUES: usize = 20_000_000;

const UNREACHABLE: usize = usize::MAX;

#[derive(Clone, PartialEq, Eq, Hash)]
struct DiscreteState {
    mode_index: usize,
    tick_count: usize,
    /// The bits of each slot's value.
    value_bits: Vec<u64>,
}

/// A transition, and the index of the state that it leads to.
#[derive(Clone, Copy)]
pub(super) struct Successor {
    pub transition: Transition,
    pub state_index: usize,
}

/// The initial state has the index 0.
pub(super) struct DiscreteGraph {
    /// For each state; `None` if it was not expanded because the graph was full.
    successors: Vec<Option<Vec<Successor>>>,
    /// A lower bound on the number of transitions from each state to the bad set.
    distances: Vec<usize>,
}

impl DiscreteState {
    /// A slot that is NaN in `initial_values` stays NaN.
    fn new(mode_index: usize, tick_count: usize, values: &[f64], initial_values: &[f64]) -> Self {
        let pairs = values.iter().zip(initial_values);
        let value_bits =
            pairs.map(|(value, initial)| if initial.is_nan() { initial } else { value }.to_bits()).collect();
        Self { mode_index, tick_count, value_bits }
    }

    fn to_values(&self) -> Vec<f64> {
        self.value_bits.iter().copied().map(f64::from_bits).collect()
    }

    /// The transitions whose guards may hold, with their targets.
    fn list_targets(
        &self,
        stepper: &mut PathStepper,
        initial_values: &[f64],
    ) -> Result<Vec<(Transition, Self)>, UndecidedReason> {
        let values = self.to_values();
        let mut targets = Vec::new();
        for transition in stepper.list_transitions(self.mode_index, self.tick_count) {
            if let Transition::Jump(jump_index) = transition
                && !may_be_enabled(&stepper.modes[self.mode_index].jumps[jump_index], &values)
            {
                continue;
            }
            let mut target_values = values.clone();
            let evaluate = |expression: &Expr, values: &[f64]| Ok(expression.evaluate_at(values));
            stepper.apply_assignments(self.mode_index, transition, &mut target_values, evaluate)?;
            let mode_index = stepper.find_target(self.mode_index, transition)?;
            let tick_count = self.tick_count + usize::from(transition == Transition::Tick);
            targets.push((transition, Self::new(mode_index, tick_count, &target_values, initial_values)));
        }
        Ok(targets)
    }
}

impl DiscreteGraph {
    /// Explores the states within `max_depth` transitions of the one with the `initial_values`, breadth first.
    pub fn new(
        stepper: &mut PathStepper,
        initial_values: &[f64],
        bad_set: &Condition,
        max_depth: usize,
    ) -> Result<Self, UndecidedReason> {
        let max_state_count = MAX_STATES.min(MAX_VALUES / initial_values.len());
        let initial_state =
            DiscreteState::new(stepper.modes.find_initial()?, 0, initial_values, initial_values);
        let mut states = IndexSet::from([initial_state]);
        let mut depths = vec![0];
        let mut graph = Self { successors: Vec::new(), distances: Vec::new() };
        while let Some(state) = states.get_index(graph.distances.len()) {
            let depth = depths[graph.distances.len()];
            if depth < max_depth && states.len() > max_state_count {
                graph.distances.push(0);
                graph.successors.push(None);
                continue;
            }
            graph.distances.push(if may_be_bad(bad_set, &state.to_values()) { 0 } else { UNREACHABLE });
            let targets =
                if depth < max_depth { state.list_targets(stepper, initial_values)? } else { Vec::new() };
            let intern_target =
                |(transition, target)| Successor { transition, state_index: states.insert_full(target).0 };
            graph.successors.push(Some(targets.into_iter().map(intern_target).collect()));
            depths.resize(states.len(), depth + 1);
        }
        graph.propagate_distances();
        Ok(graph)
    }

    /// The lower bound for a state. A state outside the graph has no index, and the bound 0.
    pub fn get_distance(&self, state_index: Option<usize>) -> usize {
        state_index.map_or(0, |index| self.distances[index])
    }

    pub fn get_successors(&self, state_index: usize) -> Option<&[Successor]> {
        self.successors[state_index].as_deref()
    }

    /// Searches backwards, breadth first, from the states at distance 0.
    fn propagate_distances(&mut self) {
        let mut predecessors = vec![Vec::new(); self.distances.len()];
        for (state_index, successors) in self.successors.iter().enumerate() {
            for successor in successors.iter().flatten() {
                predecessors[successor.state_index].push(state_index);
            }
        }
        let mut queue: VecDeque<usize> =
            (0..self.distances.len()).filter(|&index| self.distances[index] == 0).collect();
        while let Some(state_index) = queue.pop_front() {
            for &predecessor in &predecessors[state_index] {
                if self.distances[predecessor] == UNREACHABLE {
                    self.distances[predecessor] = self.distances[state_index] + 1;
                    queue.push_back(predecessor);
                }
            }
        }
    }
}

fn may_hold(atom: &Atom, values: &[f64], relative_tolerance: f64) -> bool {
    let greater = atom.greater.evaluate_at(values);
    let lesser = atom.lesser.evaluate_at(values);
    let comparison = NumericComparison { greater, lesser, strict: atom.strict, relative_tolerance };
    greater.is_nan() || lesser.is_nan() || comparison.holds(atom, |slot| values[slot])
}

fn may_be_enabled(jump: &Jump, values: &[f64]) -> bool {
    jump.guard.iter().any(|atoms| atoms.iter().all(|atom| may_hold(atom, values, ROUNDING)))
}

fn may_be_bad(bad_set: &Condition, values: &[f64]) -> bool {
    match bad_set {
        Condition::Atom(atom) => may_hold(atom, values, if atom.strict { 0.0 } else { MAX_ROUNDING_ERROR }),
        Condition::All(operands) => operands.iter().all(|operand| may_be_bad(operand, values)),
        Condition::Any(operands) => operands.iter().any(|operand| may_be_bad(operand, values)),
    }
}
