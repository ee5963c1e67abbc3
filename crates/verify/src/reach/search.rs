//! The search over paths, in order of the least depth at which each could reach the bad set.

use std::rc::Rc;
use std::sync::Arc;

use falsum_systems::equations::{Condition, Model, TIME};

use super::budget::WorkBudget;
use super::discrete::DiscreteGraph;
use super::encoding::AtomEncoding;
use super::error::{UndecidedReason, WitnessError};
use super::path::{SymbolicPath, Transition};
use super::query::ReachQuery;
use super::solver::{ConstraintSolver, FeasiblePoint};
use super::stepper::PathStepper;
use super::witness::Witness;

/// The answer to a [`ReachQuery`].
pub enum ReachOutcome {
    /// A run violates the requirement.
    Violated {
        /// A shortest run that the simulator has confirmed.
        witness: Box<Witness>,
        /// The depth of a shorter path into the bad set that it did not confirm.
        unconfirmed_depth: Option<usize>,
    },
    /// No run violates the requirement within the depth and the horizon.
    NotViolated,
    /// The search has shown neither.
    Undecided {
        /// Why it has not.
        reason: UndecidedReason,
        /// The greatest depth within which there is no violation, if that is known for any.
        safe_depth: Option<usize>,
    },
}

/// A path and a transition that is still to be appended to it.
#[derive(Clone)]
struct FrontierEntry {
    path: Rc<SymbolicPath>,
    transition: Option<Transition>,
    /// The discrete state after the transition, if the graph has it.
    state_index: Option<usize>,
}

/// The paths that are still to be explored.
struct Frontier {
    graph: DiscreteGraph,
    /// One stack for each lower bound on the depth at which the bad set is reached.
    stacks: Vec<Vec<FrontierEntry>>,
}

/// A path that ends in the bad set, with the points at which it does.
struct BadPath {
    path: SymbolicPath,
    points: Vec<FeasiblePoint>,
}

pub(super) struct PathSearch<'a> {
    query: &'a ReachQuery<'a>,
    stepper: PathStepper,
    solver: ConstraintSolver,
    bad_set: Condition,
    budget: &'a mut WorkBudget,
    /// Every path with fewer transitions has been explored.
    depth: usize,
    /// The depth of the first bad path that the simulator did not confirm, and the reason.
    first_unconfirmed: Option<(usize, WitnessError)>,
}

impl Frontier {
    /// Adds `entry` unless it cannot reach the bad set in time, given that its path has `depth` transitions.
    fn push(&mut self, entry: FrontierEntry, depth: usize) {
        if let Some(stack) =
            self.stacks.get_mut(self.graph.get_distance(entry.state_index).saturating_add(depth))
        {
            stack.push(entry);
        }
    }

    /// Adds each transition from the end of `path`, so that they are popped in the order of the file.
    fn push_successors(
        &mut self,
        stepper: &PathStepper,
        path: &Rc<SymbolicPath>,
        state_index: Option<usize>,
    ) {
        let create_entry = |transition, state_index| FrontierEntry {
            path: path.clone(),
            transition: Some(transition),
            state_index,
        };
        let entries: Vec<_> = match state_index.and_then(|index| self.graph.get_successors(index)) {
            Some(successors) => successors
                .iter()
                .map(|successor| create_entry(successor.transition, Some(successor.state_index)))
                .collect(),
            None => {
                let transitions = stepper.list_transitions(path.mode_index, path.tick_count);
                transitions.into_iter().map(|transition| create_entry(transition, None)).collect()
            }
        };
        for entry in entries.into_iter().rev() {
            self.push(entry, path.phases.len() + 1);
        }
    }
}

impl<'a> PathSearch<'a> {
    /// A search for the union of `bad_conditions` in `model`, which is that of the `query` or a part of it.
    pub fn new(
        query: &'a ReachQuery,
        model: &Arc<Model>,
        bad_conditions: Vec<Condition>,
        budget: &'a mut WorkBudget,
    ) -> Self {
        Self {
            query,
            stepper: PathStepper::new(model, query.space),
            solver: ConstraintSolver::default(),
            bad_set: Condition::Any(bad_conditions),
            budget,
            depth: 0,
            first_unconfirmed: None,
        }
    }

    /// Whether the search shows that no path of at most `max_depth` transitions reaches the bad set.
    pub fn prove_unreachable(mut self, max_depth: usize) -> bool {
        let bad_path =
            self.create_frontier(max_depth).and_then(|mut frontier| self.find_next_bad_path(&mut frontier));
        matches!(bad_path, Ok(None))
    }

    /// Simulates each bad path until one is confirmed. The model must be that of the query.
    pub fn find_witness(mut self, max_depth: usize) -> ReachOutcome {
        match (self.confirm_bad_paths(max_depth), self.first_unconfirmed) {
            (Ok(Some(witness)), unconfirmed) => {
                let unconfirmed_depth =
                    unconfirmed.map(|(depth, _)| depth).filter(|&depth| depth < witness.steps.len());
                ReachOutcome::Violated { witness: witness.into(), unconfirmed_depth }
            }
            (Err(reason @ UndecidedReason::Interrupted), _) => {
                ReachOutcome::Undecided { reason, safe_depth: None }
            }
            (_, Some((depth, source))) => ReachOutcome::Undecided {
                reason: UndecidedReason::UnconfirmedPath { depth, source },
                safe_depth: None,
            },
            (Err(reason), None) => ReachOutcome::Undecided { reason, safe_depth: self.depth.checked_sub(1) },
            (Ok(None), None) => ReachOutcome::NotViolated,
        }
    }

    fn confirm_bad_paths(&mut self, max_depth: usize) -> Result<Option<Witness>, UndecidedReason> {
        let mut frontier = self.create_frontier(max_depth)?;
        while let Some(bad_path) = self.find_next_bad_path(&mut frontier)? {
            if let Some(witness) = self.confirm_path(bad_path)? {
                return Ok(Some(witness));
            }
        }
        Ok(None)
    }

    fn create_frontier(&mut self, max_depth: usize) -> Result<Frontier, UndecidedReason> {
        let path = self.stepper.create_initial_path(self.query.space)?;
        let slots = path.state.iter().zip(&self.query.is_discrete);
        let initial_values: Vec<f64> = slots
            .map(|(value, &is_discrete)| value.as_constant().filter(|_| is_discrete).unwrap_or(f64::NAN))
            .collect();
        let graph = DiscreteGraph::new(&mut self.stepper, &initial_values, &self.bad_set, max_depth)?;
        let mut frontier = Frontier { graph, stacks: vec![Vec::new(); max_depth + 1] };
        frontier.push(FrontierEntry { path: path.into(), transition: None, state_index: Some(0) }, 0);
        Ok(frontier)
    }

    fn find_next_bad_path(&mut self, frontier: &mut Frontier) -> Result<Option<BadPath>, UndecidedReason> {
        let reads_time =
            self.bad_set.collect_atoms().iter().flat_map(|atom| atom.iter_slots()).any(|slot| slot == TIME);
        while let Some(stack) = frontier.stacks.get_mut(self.depth) {
            let Some(entry) = stack.pop() else {
                self.depth += 1;
                continue;
            };
            self.budget.count_path()?;
            let Some(path) = self.extend_if_feasible(entry.path, entry.transition)? else { continue };
            frontier.push_successors(&self.stepper, &path, entry.state_index);
            if frontier.graph.get_distance(entry.state_index) == 0
                && let Some(path) = self.stepper.append_last_phase(&path, reads_time)?
            {
                let points = self.find_bad_points(&path, AtomEncoding::Exact)?;
                if !points.is_empty() {
                    return Ok(Some(BadPath { path, points }));
                }
            }
        }
        Ok(None)
    }

    fn extend_if_feasible(
        &mut self,
        path: Rc<SymbolicPath>,
        transition: Option<Transition>,
    ) -> Result<Option<Rc<SymbolicPath>>, UndecidedReason> {
        let Some(transition) = transition else { return Ok(Some(path)) };
        let Some(extended) = self.stepper.append_transition(&path, transition)? else { return Ok(None) };
        let is_feasible = extended.constraints.len() == path.constraints.len()
            || !self
                .solver
                .find_points(&extended.variables, extended.iter_constraints(), self.budget)?
                .is_empty();
        Ok(is_feasible.then(|| extended.into()))
    }

    fn find_bad_points(
        &mut self,
        path: &SymbolicPath,
        encoding: AtomEncoding,
    ) -> Result<Vec<FeasiblePoint>, UndecidedReason> {
        let is_bad = path.encode_condition(&self.bad_set, encoding)?;
        if is_bad.is_false() {
            return Ok(Vec::new());
        }
        self.solver.find_points(&path.variables, path.iter_constraints().chain([&is_bad]), self.budget)
    }

    /// Simulates the path: to a point in the interior of the bad set if there is one, and then to its own points.
    /// A marginal point whose simulation does not violate the requirement is on the boundary, and so is safe.
    fn confirm_path(
        &mut self,
        BadPath { path, points }: BadPath,
    ) -> Result<Option<Witness>, UndecidedReason> {
        let interior_points = self.find_bad_points(&path, AtomEncoding::ExactInterior)?;
        for point in interior_points.into_iter().filter(|point| !point.is_marginal).chain(points) {
            match Witness::confirm(self.query, &self.stepper.modes, &path, &point.values) {
                Ok(witness) => return Ok(Some(witness)),
                Err(_) if point.is_marginal => {}
                Err(error) => _ = self.first_unconfirmed.get_or_insert((path.phases.len() - 1, error)),
            }
        }
        Ok(None)
    }
}
