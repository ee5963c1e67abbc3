//! Integrates a mode's flows with diffsol, up to the next change of a comparison.
//!
//! A run starts with the explicit pair of Tsitouras, "Runge-Kutta pairs of order 5(4) satisfying only the first
//! column simplifying assumption", Comput. Math. Appl. 62(2), 2011. It changes to backward differentiation
//! formulas once stability, and not accuracy, limits the step.

use std::cell::RefCell;

use diffsol::{
    DiffsolError, NalgebraLU, NalgebraMat, NalgebraVec, OdeBuilder, OdeEquations, OdeSolverMethod,
    OdeSolverStopReason, VectorCommon,
};
use falsum_core::signal::Range;

use super::enclosure::Enclosure;
use super::error::RunError;
use super::events::{EventFunction, EventLocator, Interpolate, update_enclosure};
use super::mode::Mode;
use super::model::{Flow, TIME};
use super::regions::{RegionSampler, RegionTracker};
use super::run::Run;
use super::stiffness::{is_stiff, multiply_by_jacobian};

/// A run may take this many solver steps, and [`MAX_STEPS_PER_SAMPLE`] more for each timestamp.
const MAX_BASE_STEPS: usize = 2_000_000;
const MAX_STEPS_PER_SAMPLE: usize = 100;

/// A run with refined scales may use this fraction of its steps, plus the fraction of the horizon that it has covered.
const REFINED_STEP_ALLOWANCE: f64 = 0.01;

/// The implicit method factors a dense matrix, so a system with more moving variables keeps the explicit one.
const MAX_STIFF_VARIABLES: usize = 1_000;

const STEPS_PER_STIFFNESS_TEST: usize = 50;

/// The solver's absolute tolerance, as a fraction of its relative one.
const ABSOLUTE_TOLERANCE_FACTOR: f64 = 0.01;

/// The fraction of a step that is not searched for other events before a root that the solver has found.
const ROOT_EXCLUSION: f64 = 1e-6;

/// Integrates until one of the `functions` changes, the equations turn out to be stiff, or it is `end_time`. The
/// solver's steps depend on `breakpoint_time` but not on `end_time`, so that a second call repeats them.
pub(super) fn integrate_segment(
    run: &mut Run,
    mode: &Mode,
    functions: &[EventFunction],
    breakpoint_time: f64,
    end_time: f64,
) -> Result<(), RunError> {
    let mut limits = SegmentLimits { breakpoint_time, end_time, branch_time: None };
    while let SolverExit::Restart { branch_time } = start_solver(run, mode, functions, limits)? {
        limits.branch_time = Some(branch_time);
    }
    Ok(())
}

/// The times at which a solver instance stops.
#[derive(Clone, Copy)]
struct SegmentLimits {
    breakpoint_time: f64,
    end_time: f64,
    /// A time at which a step must end, so that the solver evaluates the branch that a rate has there.
    branch_time: Option<f64>,
}

enum SolverExit {
    Finished,
    /// The last step has passed over a branch of a rate at `branch_time`, and the run is back at its start.
    Restart {
        branch_time: f64,
    },
}

/// The solver's scaled state and its derivative at the start of a step.
struct StepStart {
    state: Vec<f64>,
    rates: Vec<f64>,
}

/// Creates a solver in the current state, and runs it.
fn start_solver(
    run: &mut Run,
    mode: &Mode,
    functions: &[EventFunction],
    limits: SegmentLimits,
) -> Result<SolverExit, RunError> {
    let start_time = run.get_time();
    let tolerance = run.model.tolerance;
    let is_stiff = run.state.solver_progress.is_stiff;
    let mut initial_state: Vec<f64> =
        mode.flows.iter().map(|flow| run.state.slots[flow.slot] / run.get_scale(flow)).collect();
    // The solver needs a state and a root function, even where the mode has none.
    initial_state.resize(initial_state.len().max(1), 0.0);
    let root_count = functions.len().max(1);

    let segment = IntegrationSegment { run: RefCell::new(run), mode, functions, limits, is_stiff };
    let rhs = |state: &[f64], time: f64, rates: &mut [f64]| segment.evaluate_rates(state, time, rates);
    let convert_error = |error| segment.run.borrow().convert_solver_error(error);
    let mut problem = OdeBuilder::<NalgebraMat<f64>>::new()
        .t0(start_time)
        .rtol(tolerance)
        .atol([ABSOLUTE_TOLERANCE_FACTOR * tolerance])
        .rhs_implicit(
            |state, _, time, rates| rhs(state, time, rates),
            |state, _, time, direction, product| multiply_by_jacobian(&rhs, state, time, direction, product),
        )
        .init(|_, _, state| state.copy_from_slice(&initial_state), initial_state.len())
        .root(|state, _, time, distances| segment.evaluate_distances(state, time, distances), root_count)
        .build()
        .map_err(convert_error)?;
    problem.ode_options.max_number_timesteps = usize::MAX;
    if is_stiff {
        segment.run_solver(problem.bdf::<NalgebraLU<f64>>().map_err(convert_error)?)
    } else {
        segment.run_solver(problem.tsit45().map_err(convert_error)?)
    }
}

impl Run<'_> {
    fn get_scale(&self, flow: &Flow) -> f64 {
        self.state.scales.get(flow.slot).expect("a slot with a flow has a scale")
    }

    /// Sets the slots from the solver's scaled `state`.
    fn load_solver_state(&mut self, mode: &Mode, state: &[f64], time: f64) {
        self.state.slots[TIME] = time;
        for (flow, &value) in mode.flows.iter().zip(state) {
            self.state.slots[flow.slot] = value * self.get_scale(flow);
        }
    }

    /// Makes `enclosure` that of an explicit `step`, from its ends and from the slots, which are at its middle.
    fn enclose_explicit_step(
        &self,
        mode: &Mode,
        enclosure: &mut Enclosure,
        step: Range,
        start: &StepStart,
        [end_state, end_rates]: [&[f64]; 2],
    ) {
        enclosure.set_quartic(TIME, [step.low, self.get_time(), step.high], [step.width(); 2]);
        for (index, flow) in mode.flows.iter().enumerate() {
            let scale = self.get_scale(flow);
            let values = [scale * start.state[index], self.state.slots[flow.slot], scale * end_state[index]];
            let slopes = [start.rates[index], end_rates[index]].map(|rate| scale * step.width() * rate);
            enclosure.set_quartic(flow.slot, values, slopes);
        }
    }

    /// A time in the first branch of the rates that `step` both enters and leaves, if there is one.
    fn find_skipped_branch(&self, entry_times: &[f64], step: Range) -> Option<f64> {
        let (_, passed_times) = entry_times.split_last()?;
        let slack = self.compute_slack(step.high);
        passed_times.iter().copied().find(|&time| step.low + slack < time && time < step.high - slack)
    }

    fn convert_solver_error(&self, error: DiffsolError) -> RunError {
        let time = self.get_rounded_time();
        match self.state.solver_progress.undefined_slot {
            Some(slot) => RunError::UndefinedRate { time, name: self.get_slot_name(slot) },
            None => RunError::SolverFailed { time, message: error.to_string() },
        }
    }

    /// Records a sample at each timestamp before `end_time` that has none.
    fn record_samples_before(
        &mut self,
        mode: &Mode,
        end_time: f64,
        interpolate: Interpolate,
    ) -> Result<(), RunError> {
        while let Some(timestamp) = self.get_next_timestamp()
            && timestamp < end_time - self.compute_slack(end_time)
        {
            interpolate(self, timestamp)?;
            self.snap_to_boundaries(mode, mode.invariant.iter());
            self.record_sample();
            self.state.scales.update_peaks(mode, &self.state.slots);
            self.state.next_sample_index += 1;
        }
        Ok(())
    }

    fn check_step_count(&self, time: f64) -> Result<(), RunError> {
        let max_step_count = MAX_BASE_STEPS + MAX_STEPS_PER_SAMPLE * self.stimulus.time.len();
        let allowed_fraction = if self.state.scales.is_refined() {
            (REFINED_STEP_ALLOWANCE + time / self.get_horizon()).min(1.0)
        } else {
            1.0
        };
        if self.state.solver_progress.step_count as f64 > allowed_fraction * max_step_count as f64 {
            return Err(RunError::TooManySteps { time: self.get_rounded_time(), max_step_count });
        }
        Ok(())
    }
}

/// The work of one solver instance. The solver's callbacks share the run.
struct IntegrationSegment<'a, 'b> {
    run: RefCell<&'a mut Run<'b>>,
    mode: &'a Mode,
    functions: &'a [EventFunction<'a>],
    limits: SegmentLimits,
    is_stiff: bool,
}

impl IntegrationSegment<'_, '_> {
    fn evaluate_rates(&self, state: &[f64], time: f64, rates: &mut [f64]) {
        let mut run = self.run.borrow_mut();
        run.load_solver_state(self.mode, state, time);
        rates[0] = 0.0;
        for (flow, rate) in self.mode.flows.iter().zip(rates) {
            *rate = flow.rate.evaluate_at(&run.state.slots) / run.get_scale(flow);
            if rate.is_nan() {
                run.state.solver_progress.undefined_slot.get_or_insert(flow.slot);
            }
        }
    }

    fn evaluate_distances(&self, state: &[f64], time: f64, distances: &mut [f64]) {
        let mut run = self.run.borrow_mut();
        run.load_solver_state(self.mode, state, time);
        distances[0] = 1.0;
        for (function, distance) in self.functions.iter().zip(distances) {
            *distance = function.compute_distance(run.evaluate_guard(self.mode, function.atom).excess);
        }
    }

    fn run_solver<'a, E>(&self, mut solver: impl OdeSolverMethod<'a, E>) -> Result<SolverExit, RunError>
    where
        E: OdeEquations<T = f64, V = NalgebraVec<f64>> + 'a,
    {
        let SegmentLimits { breakpoint_time, end_time, .. } = self.limits;
        let mut run = self.run.borrow_mut();
        run.load_solver_state(self.mode, solver.state().y.inner().as_slice(), solver.state().t);
        let model = run.model;
        let mut locator = EventLocator::new(self.mode, self.functions, &run.state.slots);
        let mut branch_tracker = RegionTracker::new(&run, self.mode, &self.mode.rate_branches);
        let mut sampler = RegionSampler::new(&run, self.mode, &model.requirement_boundaries);
        let mut enclosure = Enclosure::new(&run.state.slots);
        drop(run);
        let needs_enclosure =
            !(locator.is_empty() && branch_tracker.is_empty() && sampler.tracker.is_empty());

        let mut start = StepStart { state: Vec::new(), rates: Vec::new() };
        let mut interpolated_state = solver.state().y.clone();
        let mut stop_time = None;
        loop {
            let step_start = solver.state().t;
            if stop_time.is_none() {
                let time = *stop_time.insert(self.find_stop_time(step_start));
                // The solver refuses a stop time that it has reached but for rounding.
                if solver.set_stop_time(time).is_err() {
                    let state = solver.state().y.inner().as_slice();
                    self.run.borrow_mut().load_solver_state(self.mode, state, time.min(end_time));
                    return Ok(SolverExit::Finished);
                }
            }
            solver.state().y.inner().as_slice().clone_into(&mut start.state);
            solver.state().dy.inner().as_slice().clone_into(&mut start.rates);
            let stop_reason = solver.step().map_err(|error| self.run.borrow().convert_solver_error(error))?;
            let step_end = solver.state().t;
            let has_root = matches!(stop_reason, OdeSolverStopReason::RootFound(..));
            let reached_time = match stop_reason {
                OdeSolverStopReason::RootFound(time, _) => time,
                OdeSolverStopReason::TstopReached => stop_time.take().unwrap_or(breakpoint_time),
                OdeSolverStopReason::InternalTimestep => step_end,
            };

            let mut interpolate = |run: &mut Run, time: f64| {
                // Most samples are at the start of a step, where the explicit method's dense output is its state.
                if time <= step_start && !self.is_stiff {
                    run.load_solver_state(self.mode, &start.state, time);
                    return Ok(());
                }
                let result =
                    solver.interpolate_inplace(time.clamp(step_start, step_end), &mut interpolated_state);
                result.map_err(|error| run.convert_solver_error(error))?;
                run.load_solver_state(self.mode, interpolated_state.inner().as_slice(), time);
                Ok(())
            };
            let end_state = solver.state().y.inner().as_slice();
            let step = Range { low: step_start, high: step_end };
            let mut run = self.run.borrow_mut();
            if needs_enclosure && self.is_stiff {
                update_enclosure(&mut enclosure, &mut run, self.mode, &mut interpolate, step)?;
            } else if needs_enclosure {
                interpolate(&mut run, step_start.midpoint(step_end))?;
                let end_rates = solver.state().dy.inner().as_slice();
                run.enclose_explicit_step(self.mode, &mut enclosure, step, &start, [end_state, end_rates]);
            }

            let entry_times = branch_tracker.find_entries(&mut run, &mut interpolate, &enclosure, step)?;
            if let Some(branch_time) = run.find_skipped_branch(entry_times, step) {
                run.state.solver_progress.step_count += 1;
                run.check_step_count(step_start)?;
                interpolate(&mut run, step_start)?;
                return Ok(SolverExit::Restart { branch_time });
            }

            let excluded_time = if has_root { ROOT_EXCLUSION * (reached_time - step_start) } else { 0.0 };
            let searched_times = Range { low: step_start, high: reached_time - excluded_time };
            let event_time = locator.find_event(&mut run, &mut interpolate, &enclosure, searched_times)?;
            drop(run);
            let reached_time = event_time.unwrap_or(reached_time);

            let is_stopped = has_root || event_time.is_some() || reached_time >= end_time;
            let is_done = is_stopped || self.count_step(end_state, step_end, step.width())?;
            let time = reached_time.min(end_time);
            let mut run = self.run.borrow_mut();
            run.record_samples_before(self.mode, time, &mut interpolate)?;
            sampler.sample_step(&mut run, &mut interpolate, &enclosure, Range { high: time, ..step })?;
            if is_done {
                interpolate(&mut run, time)?;
                return Ok(SolverExit::Finished);
            }
        }
    }

    /// The solver can miss a smooth force that acts only within one step, so no step passes a timestamp.
    fn find_stop_time(&self, time: f64) -> f64 {
        let run = self.run.borrow();
        let mut timestamps = run.stimulus.time[run.state.next_sample_index..].iter().copied();
        let next_timestamp = timestamps.find(|&timestamp| timestamp > time + run.compute_slack(time));
        let branch_time =
            self.limits.branch_time.filter(|&branch_time| branch_time > time + run.compute_slack(time));
        next_timestamp.into_iter().chain(branch_time).fold(self.limits.breakpoint_time, f64::min)
    }

    /// Counts a step that has ended at `time`, and returns whether the equations have turned out to be stiff.
    fn count_step(&self, state: &[f64], time: f64, step_size: f64) -> Result<bool, RunError> {
        let mut progress = self.run.borrow().state.solver_progress;
        progress.step_count += 1;
        progress.undefined_slot = None;
        let turns_stiff = !progress.is_stiff
            && state.len() <= MAX_STIFF_VARIABLES
            && progress.step_count.is_multiple_of(STEPS_PER_STIFFNESS_TEST)
            && is_stiff(
                &|state, time, rates| self.evaluate_rates(state, time, rates),
                state,
                time,
                step_size,
            );
        progress.is_stiff |= turns_stiff;

        let mut run = self.run.borrow_mut();
        run.state.solver_progress = progress;
        run.check_interrupt()?;
        run.check_step_count(time)?;
        Ok(turns_stiff)
    }
}
