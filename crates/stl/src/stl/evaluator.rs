//! The exact offline monitor.

use std::mem;
use std::ops::Range;
use std::sync::Arc;

use super::evaluate::Buffers;
use super::evaluation::{Evaluation, MonitorError};
use super::formula::Formula;
use super::monitor::Monitor;
use super::plan::Plan;
use super::profile::TimeProfile;
use super::refinement::Refinement;
use super::timeline::Timeline;
use crate::signal::Trace;

impl Formula {
    /// Evaluates the formula at the first sample of `trace`.
    ///
    /// An undefined predicate is an error only if the verdict depends on it.
    pub fn judge(&self, trace: &Trace) -> Result<Evaluation, MonitorError> {
        Evaluator::new(self).evaluate(trace)
    }

    /// Evaluates the formula at every sample of `trace`.
    pub fn evaluate_signal(&self, trace: &Trace) -> Result<Vec<Evaluation>, MonitorError> {
        Evaluator::new(self).evaluate_samples(trace, 0..trace.time().len())
    }
}

/// Evaluates one formula on many traces, and reuses its plan and memory.
pub struct Evaluator<'a> {
    formula: &'a Formula,
    profile: TimeProfile,
    plan: Plan,
    /// What `plan` is bound to, if that is a refined timeline.
    binding: Option<Binding>,
    buffers: Buffers<f64>,
}

struct Binding {
    refinement: Arc<Refinement>,
    is_truncated: bool,
    samples: Range<usize>,
}

impl<'a> Evaluator<'a> {
    /// An evaluator of `formula`.
    pub fn new(formula: &'a Formula) -> Self {
        let plan = Plan::from_node(formula, formula.root);
        let profile = TimeProfile::new(formula, &plan.steps);
        Self { formula, profile, plan, binding: None, buffers: Buffers::default() }
    }

    /// Returns the same as [`Formula::judge`].
    pub fn evaluate(&mut self, trace: &Trace) -> Result<Evaluation, MonitorError> {
        Ok(self.evaluate_samples(trace, 0..1)?[0].resolve_termination(trace))
    }

    pub(super) fn evaluate_samples(
        &mut self,
        trace: &Trace,
        samples: Range<usize>,
    ) -> Result<Vec<Evaluation>, MonitorError> {
        if self.profile.needs_continuous_time(trace.time()) {
            return self.evaluate_continuous(trace, samples);
        }
        let mut evaluations = self.evaluate_discrete(trace, samples.clone())?;
        if trace.is_truncated() && !self.profile.is_right_continuous {
            // The rest of the trace may be unevenly spaced, so the bounds must also hold in continuous time.
            for (evaluation, other) in evaluations.iter_mut().zip(self.evaluate_continuous(trace, samples)?) {
                *evaluation = evaluation.compute_hull(other);
            }
        }
        Ok(evaluations)
    }

    fn evaluate_discrete(
        &mut self,
        trace: &Trace,
        samples: Range<usize>,
    ) -> Result<Vec<Evaluation>, MonitorError> {
        let timeline = Timeline::from_trace(trace);
        self.binding = None;
        self.plan.bind_timeline(self.formula, &timeline, samples);
        self.run_monitor(trace, &timeline)
    }

    fn evaluate_continuous(
        &mut self,
        trace: &Trace,
        samples: Range<usize>,
    ) -> Result<Vec<Evaluation>, MonitorError> {
        let mut timeline = Timeline::from_trace(trace);
        if let Some(binding) = &self.binding
            && binding.is_truncated == timeline.is_truncated
            && binding.samples == samples
            && binding.refinement.has_timestamps(timeline.time)
        {
            timeline.refinement = Some(binding.refinement.clone());
        } else {
            let refinement = Arc::new(Refinement::from_steps(
                self.formula,
                &self.plan.steps,
                &self.profile,
                timeline.time,
            )?);
            timeline.refinement = Some(refinement.clone());
            self.plan.bind_timeline(self.formula, &timeline, timeline.get_position_range(samples.clone()));
            self.binding = Some(Binding { refinement, is_truncated: timeline.is_truncated, samples });
        }
        self.run_monitor(trace, &timeline)
    }

    fn run_monitor(&mut self, trace: &Trace, timeline: &Timeline) -> Result<Vec<Evaluation>, MonitorError> {
        let mut monitor = Monitor::from_trace(self.formula, trace, &self.plan)?;
        monitor.buffers = mem::take(&mut self.buffers);
        let evaluations = monitor.evaluate_samples(timeline);
        self.buffers = monitor.buffers;
        evaluations
    }
}
