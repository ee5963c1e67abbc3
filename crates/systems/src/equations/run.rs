//! The state of one run of a model, and the assignments that change it.
//!
//! Other modules extend [`Run`]: `phase` has its main loop, `selection` its free choices, `guard` its comparisons,
//! and `constant_rate` and `ode` the two ways in which time passes.

use std::sync::Arc;

use falsum_core::signal::Stimulus;
use falsum_core::system::{Interrupt, Noise};

use super::choices::{Choices, PathSegment};
use super::error::{RoundedTime, RunError};
use super::mode::Mode;
use super::model::{Assignment, Model, TIME};
use super::samples::SampleBuffer;
use super::scales::VariableScales;

/// The relative difference below which two values or times of a run count as equal.
pub const ROUNDING: f64 = 1e-11;

/// The buffers of a run, which the next run reuses.
pub(super) struct RunState {
    pub slots: Vec<f64>,
    /// The time derivative of each slot.
    pub rates: Vec<f64>,
    pub samples: SampleBuffer,
    /// The index of the first timestamp of the stimulus that has no sample yet.
    pub next_sample_index: usize,
    pub choices: Choices,
    pub solver_progress: SolverProgress,
    pub scales: VariableScales,
    pub scratch: Vec<f64>,
    /// The times of the current phase's samples between timestamps, latest first.
    pub extra_times: Vec<f64>,
    interrupt: Interrupt,
}

/// What the ODE solver has done in this run.
#[derive(Clone, Copy, Default)]
pub(super) struct SolverProgress {
    pub step_count: usize,
    pub is_stiff: bool,
    /// The slot of the first rate that was NaN since the last step.
    pub undefined_slot: Option<usize>,
}

/// How far time can pass in a mode.
pub(super) struct StepBound {
    pub time: f64,
    /// The index of the invariant's atom that ends there, if one does.
    pub blocking_atom: Option<usize>,
}

pub(super) struct Run<'a> {
    pub model: &'a Model,
    pub state: &'a mut RunState,
    pub stimulus: &'a Stimulus,
    /// The path to follow by overwriting the decisions; empty in an ordinary simulation.
    pub target_path: &'a [PathSegment],
    pub noise: &'a mut Noise,
}

impl RunState {
    pub fn new(model: &Model, interrupt: Interrupt) -> Self {
        Self {
            slots: vec![0.0; model.slot_names.len()],
            rates: vec![0.0; model.slot_names.len()],
            samples: SampleBuffer::new(model),
            next_sample_index: 0,
            choices: Choices::new(model),
            solver_progress: SolverProgress::default(),
            scales: VariableScales::new(model),
            scratch: Vec::new(),
            extra_times: Vec::new(),
            interrupt,
        }
    }
}

impl Run<'_> {
    pub fn get_time(&self) -> f64 {
        self.state.slots[TIME]
    }

    pub fn get_rounded_time(&self) -> RoundedTime {
        RoundedTime(self.get_time())
    }

    pub fn get_horizon(&self) -> f64 {
        self.stimulus.time[self.stimulus.time.len() - 1]
    }

    pub fn get_slot_name(&self, slot: usize) -> Box<str> {
        self.model.slot_names[slot].as_str().into()
    }

    /// The first timestamp of the stimulus that has no sample yet.
    pub fn get_next_timestamp(&self) -> Option<f64> {
        self.stimulus.time.get(self.state.next_sample_index).copied()
    }

    /// How far rounding may have moved `time`.
    pub fn compute_slack(&self, time: f64) -> f64 {
        ROUNDING * (time + self.stimulus.time[1])
    }

    pub fn record_sample(&mut self) {
        self.state.samples.push(self.model, &self.state.slots);
    }

    pub fn check_interrupt(&self) -> Result<(), RunError> {
        if self.state.interrupt.is_raised() { Err(RunError::Interrupted) } else { Ok(()) }
    }

    /// Executes the `assignments` so that each reads the results of those before it.
    pub fn assign_in_sequence<'b>(
        &mut self,
        assignments: impl Iterator<Item = &'b Assignment>,
    ) -> Result<(), RunError> {
        for assignment in assignments {
            self.state.slots[assignment.slot] = self.evaluate_assignment(assignment)?;
        }
        Ok(())
    }

    /// Evaluates simultaneous `assignments`, and keeps their values for [`Run::commit_assignments`].
    pub fn stage_assignments(&mut self, assignments: &[Arc<Assignment>]) -> Result<(), RunError> {
        self.state.scratch.clear();
        for assignment in assignments {
            let value = self.evaluate_assignment(assignment)?;
            self.state.scratch.push(value);
        }
        Ok(())
    }

    /// Stores the values that [`Run::stage_assignments`] computed.
    pub fn commit_assignments(&mut self, assignments: &[Arc<Assignment>]) {
        for (assignment, &value) in assignments.iter().zip(&self.state.scratch) {
            self.state.slots[assignment.slot] = value;
        }
    }

    /// Evaluates the flows of `mode` in the current state.
    pub fn update_rates(&mut self, mode: &Mode) -> Result<(), RunError> {
        self.state.rates.fill(0.0);
        self.state.rates[TIME] = 1.0;
        for flow in &mode.flows {
            let rate = flow.rate.evaluate_at(&self.state.slots);
            if !rate.is_finite() {
                let name = self.get_slot_name(flow.slot);
                return Err(RunError::NonFiniteRate { time: self.get_rounded_time(), name, rate });
            }
            self.state.rates[flow.slot] = rate;
        }
        Ok(())
    }

    fn evaluate_assignment(&mut self, assignment: &Assignment) -> Result<f64, RunError> {
        for draw in &assignment.draws {
            let value = draw
                .family
                .transform_variate(draw.evaluate_arguments(&self.state.slots), self.noise.normal());
            self.state.slots[draw.slot] =
                value.map_err(|source| RunError::Distribution { time: self.get_rounded_time(), source })?;
        }
        let value = assignment.value.evaluate_at(&self.state.slots);
        if !value.is_finite() {
            let name = self.get_slot_name(assignment.slot);
            return Err(RunError::NonFiniteValue { time: self.get_rounded_time(), name, value });
        }
        Ok(value)
    }
}
