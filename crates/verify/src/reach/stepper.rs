//! Extends a symbolic path by one phase and one transition.

use std::rc::Rc;
use std::sync::Arc;

use falsum_core::signal::{Comparison, Space};
use falsum_stl::expr::{Affine, Expr, PiecewiseAffine};
use falsum_systems::equations::{Assignment, Mode, ModeGraph, Model, TIME};

use super::constraint::{PathConstraint, scale_affine};
use super::encoding::AtomEncoding;
use super::error::UndecidedReason;
use super::path::{PathPhase, RateIntegral, SymbolicPath, SymbolicState, Transition, evaluate_symbolically};
use super::query::MAX_DEPTH;
use super::urgency::{GuardEncoder, RateBounds};

pub(super) struct PathStepper {
    model: Arc<Model>,
    pub modes: ModeGraph,
    tick_times: Vec<f64>,
    horizon: f64,
}

/// A path that ends with a phase, and the constraint for that phase, which is not yet among the path's.
struct PhaseExtension {
    path: SymbolicPath,
    constraint: PathConstraint,
}

impl PathStepper {
    pub fn new(model: &Arc<Model>, space: &Space) -> Self {
        let tick_indices = (1..space.time.len()).filter(|&index| model.is_tick(&space.time, index));
        let tick_times = tick_indices.map(|index| space.time[index]).take(MAX_DEPTH + 1).collect();
        Self { model: model.clone(), modes: ModeGraph::new(model), tick_times, horizon: space.horizon() }
    }

    /// The path with no phase.
    pub fn create_initial_path(&mut self, space: &Space) -> Result<SymbolicPath, UndecidedReason> {
        let model = &self.model;
        let zero = Rc::new(PiecewiseAffine::from(Affine::default()));
        let mut path = SymbolicPath {
            mode_index: self.modes.find_initial()?,
            state: vec![zero; model.slot_names.len()],
            ..SymbolicPath::default()
        };
        let mut decision_values = vec![Affine::default(); space.dimension()];
        let slots = model.inputs.values().chain(model.parameters.values());
        for (((_, range), block), &slot) in space.iter_ranges().zip(space.iter_decision_blocks()).zip(slots) {
            let mut value = Affine::constant(range.low);
            if !range.is_point() {
                value = value.add_scaled(range.width(), &path.add_variable(1.0, None));
            }
            decision_values[block].fill(value.clone());
            path.state[slot] = Rc::new(value.into());
        }
        for constraint in space.constraints() {
            let mut slack = Affine::constant(constraint.bound());
            for term in constraint.terms() {
                slack = slack.add_scaled(-term.weight, &decision_values[term.decision_index]);
            }
            let comparison = constraint.comparison();
            let at_most =
                PathConstraint::from_margin(&slack, comparison == Comparison::Below, &path.variables);
            let at_least = (comparison == Comparison::Equal)
                .then(|| path.require_non_negative(&scale_affine(-1.0, &slack)));
            path.constraints.push(PathConstraint::conjoin(at_least.into_iter().chain([at_most])).into());
        }
        for assignment in model.iter_start_assignments() {
            path.state[assignment.slot] = evaluate_symbolically(&assignment.value, &path.state)?;
        }
        Ok(path)
    }

    /// The jumps of a mode, then a tick if one is left after `tick_count`.
    pub fn list_transitions(&self, mode_index: usize, tick_count: usize) -> Vec<Transition> {
        let tick = (tick_count < self.tick_times.len()).then_some(Transition::Tick);
        (0..self.modes[mode_index].jumps.len()).map(Transition::Jump).chain(tick).collect()
    }

    /// The index of the mode after `transition`.
    pub fn find_target(
        &mut self,
        mode_index: usize,
        transition: Transition,
    ) -> Result<usize, UndecidedReason> {
        Ok(match transition {
            Transition::Jump(jump_index) => self.modes.find_target(mode_index, jump_index)?,
            Transition::Tick => mode_index,
        })
    }

    /// Executes the assignments of `transition` on a `state` of numbers or of symbolic values.
    pub fn apply_assignments<V>(
        &self,
        mode_index: usize,
        transition: Transition,
        state: &mut [V],
        evaluate: impl Fn(&Expr, &[V]) -> Result<V, UndecidedReason>,
    ) -> Result<(), UndecidedReason> {
        let mode = &self.modes[mode_index];
        let (simultaneous, sequential): (_, Vec<&Assignment>) = match transition {
            Transition::Jump(jump_index) => {
                let jump = &mode.jumps[jump_index];
                (&jump.resets, jump.timers.iter().map(Arc::as_ref).collect())
            }
            Transition::Tick => (&mode.updates, self.model.noise.iter().collect()),
        };
        let values: Vec<V> = simultaneous
            .iter()
            .map(|assignment| evaluate(&assignment.value, state))
            .collect::<Result<_, _>>()?;
        for (assignment, value) in simultaneous.iter().zip(values) {
            state[assignment.slot] = value;
        }
        for assignment in sequential {
            state[assignment.slot] = evaluate(&assignment.value, state)?;
        }
        Ok(())
    }

    /// `path` with a phase and then `transition`; `None` if that is infeasible without a linear program.
    pub fn append_transition(
        &mut self,
        path: &SymbolicPath,
        transition: Transition,
    ) -> Result<Option<SymbolicPath>, UndecidedReason> {
        let duration = (transition == Transition::Tick).then(|| self.compute_remaining_time(path));
        let Some(mut extended) = self.append_phase(path, Some(transition), duration)? else {
            return Ok(None);
        };
        self.apply_assignments(path.mode_index, transition, &mut extended.state, evaluate_symbolically)?;
        extended.mode_index = self.find_target(path.mode_index, transition)?;
        if transition == Transition::Tick {
            extended.tick_count += 1;
            extended.satisfies_invariant = false;
        }
        Ok(Some(extended))
    }

    /// `path` with a last phase. That has no duration if nothing moves, unless the bad set `reads_time`.
    pub fn append_last_phase(
        &self,
        path: &SymbolicPath,
        reads_time: bool,
    ) -> Result<Option<SymbolicPath>, UndecidedReason> {
        let is_static = !reads_time && self.modes[path.mode_index].flows.is_empty();
        self.append_phase(path, None, is_static.then(Affine::default))
    }

    /// `path` with a phase that ends where `transition` is enabled. Without a `duration`, that is a new variable.
    fn append_phase(
        &self,
        path: &SymbolicPath,
        transition: Option<Transition>,
        duration: Option<Affine>,
    ) -> Result<Option<SymbolicPath>, UndecidedReason> {
        let is_free = duration.is_none();
        let mut extension = self.encode_phase(path, transition, duration)?;
        // A constant in place of a variable with only one feasible value keeps the programs small.
        if is_free && let Some(value) = extension.constraint.find_forced_value(path.variables.len()) {
            extension =
                self.encode_phase(path, transition, Some(Affine::constant(value * self.get_time_unit())))?;
        }
        if extension.constraint.is_false() {
            return Ok(None);
        }
        if !extension.constraint.is_true() {
            extension.path.constraints.push(extension.constraint.into());
        }
        Ok(Some(extension.path))
    }

    fn encode_phase(
        &self,
        path: &SymbolicPath,
        transition: Option<Transition>,
        duration: Option<Affine>,
    ) -> Result<PhaseExtension, UndecidedReason> {
        let mode = &self.modes[path.mode_index];
        let rate_bounds = evaluate_rate_bounds(mode, &path.state)?;
        let mut extended = path.clone();
        let duration = duration.unwrap_or_else(|| self.add_time_variable(&mut extended, None));
        let rate_integrals = self.apply_flows(&mut extended, &duration, &rate_bounds)?;

        let encode_invariant = |state: &SymbolicState| {
            extended.encode_atoms(&mode.invariant, state, AtomEncoding::Guard).map(PathConstraint::conjoin)
        };
        let invariant_at_start = if path.satisfies_invariant {
            PathConstraint::from_bool(true)
        } else {
            encode_invariant(&path.state)?
        };
        let satisfies_invariant = invariant_at_start.is_true();
        let invariant = PathConstraint::conjoin([invariant_at_start, encode_invariant(&extended.state)?]);

        let guards = GuardEncoder {
            path: &extended,
            mode,
            start_state: &path.state,
            rate_bounds: &rate_bounds,
            horizon: self.horizon,
        };
        let remaining_time = self.compute_remaining_time(path).add_scaled(-1.0, &duration);
        let zero_duration = extended.require_non_negative(&scale_affine(-1.0, &duration));
        let constraint = PathConstraint::conjoin([
            extended.require_non_negative(&remaining_time),
            if satisfies_invariant {
                invariant
            } else {
                PathConstraint::disjoin([zero_duration.clone(), invariant])
            },
            PathConstraint::disjoin([zero_duration, guards.encode_no_urgent_jump_before_end()?]),
            match transition {
                Some(Transition::Jump(jump_index)) => {
                    guards.encode_enabled(&mode.jumps[jump_index], &remaining_time)?
                }
                Some(Transition::Tick) => guards.encode_no_urgent_jump_at_end()?,
                None => PathConstraint::from_bool(true),
            },
        ]);

        let end_time = extended.get_time().clone();
        extended.phases.push(
            PathPhase { mode_index: path.mode_index, transition, duration, end_time, rate_integrals }.into(),
        );
        extended.satisfies_invariant = satisfies_invariant;
        Ok(PhaseExtension { path: extended, constraint })
    }

    /// Advances the state of `path` by `duration`, with a new variable for each free rate.
    fn apply_flows(
        &self,
        path: &mut SymbolicPath,
        duration: &Affine,
        rate_bounds: &RateBounds,
    ) -> Result<Vec<RateIntegral>, UndecidedReason> {
        let mut rate_integrals = Vec::new();
        add_to_slot(path, TIME, duration.clone())?;
        for flow in &self.modes[path.mode_index].flows {
            let [low, high] = rate_bounds[&flow.slot];
            let mut change = scale_affine(low, duration);
            if let Some(interval) = &flow.interval {
                let value = self.add_time_variable(path, Some(duration));
                change = change.add_scaled(high - low, &value);
                rate_integrals.push(RateIntegral { free_rate_index: interval.free_rate_index, value });
            }
            add_to_slot(path, flow.slot, change)?;
        }
        Ok(rate_integrals)
    }

    /// A new time between 0 and the horizon, which is also at most `max_time` if that is given.
    fn add_time_variable(&self, path: &mut SymbolicPath, max_time: Option<&Affine>) -> Affine {
        let unit = self.get_time_unit();
        let dependent_bound = max_time.map(|time| scale_affine(1.0 / unit, time));
        scale_affine(unit, &path.add_variable(self.horizon / unit, dependent_bound))
    }

    /// The unit of the variables that are times.
    fn get_time_unit(&self) -> f64 {
        self.horizon.min(1.0)
    }

    /// The time from the end of `path` to the next tick, or else to the horizon.
    fn compute_remaining_time(&self, path: &SymbolicPath) -> Affine {
        let limit = self.tick_times.get(path.tick_count).copied().unwrap_or(self.horizon);
        Affine::constant(limit).add_scaled(-1.0, path.get_time())
    }
}

fn evaluate_rate_bounds(mode: &Mode, state: &SymbolicState) -> Result<RateBounds, UndecidedReason> {
    let evaluate_rate =
        |rate: &Expr| evaluate_symbolically(rate, state)?.as_constant().ok_or(UndecidedReason::TooComplex);
    let mut rate_bounds = RateBounds::from([(TIME, [1.0; 2])]);
    for flow in &mode.flows {
        let bounds = match &flow.interval {
            Some(interval) => [evaluate_rate(&interval.bounds[0])?, evaluate_rate(&interval.bounds[1])?],
            None => [evaluate_rate(&flow.rate)?; 2],
        };
        rate_bounds.insert(flow.slot, bounds);
    }
    Ok(rate_bounds)
}

fn add_to_slot(path: &mut SymbolicPath, slot: usize, change: Affine) -> Result<(), UndecidedReason> {
    path.state[slot] = PiecewiseAffine::from(change)
        .checked_add(&path.state[slot])
        .ok_or(UndecidedReason::TooComplex)?
        .into();
    Ok(())
}
