//! The time robustness of a formula on a trace.

use std::ops::Range;

use indexmap::IndexMap;

use super::continuous::compute_continuous_bound;
use super::direction::{LiteralTruths, TimeDirection};
use crate::signal::Trace;
use crate::stl::evaluate::Buffers;
use crate::stl::evaluation::{Evaluation, MonitorError};
use crate::stl::evaluator::Evaluator;
use crate::stl::formula::Formula;
use crate::stl::lattice::Lattice;
use crate::stl::monitor::{LiteralScores, Monitor};
use crate::stl::plan::Plan;
use crate::stl::profile::TimeProfile;
use crate::stl::step::{Literal, Op};
use crate::stl::timeline::Timeline;

impl Formula {
    /// The exact verdict at each of `samples`, with the bounds of time robustness in seconds.
    ///
    /// It is computed in discrete time if `trace` is evenly spaced with a step that divides every time bound, and
    /// otherwise in continuous time.
    pub fn evaluate_time_robustness(
        &self,
        trace: &Trace,
        direction: TimeDirection,
        samples: Range<usize>,
    ) -> Result<Vec<Evaluation>, MonitorError> {
        let mut evaluations = Evaluator::new(self).evaluate_samples(trace, samples.clone())?;
        let plan = Plan::for_trace(self, self.root, trace, samples.clone());
        let profile = TimeProfile::new(self, &plan.steps);
        let is_aligned = profile.is_aligned(trace.time());
        let compute_bound = |unknown: f64| {
            if is_aligned {
                self.compute_discrete_bound(&plan, trace, direction, unknown)
            } else {
                Ok(compute_continuous_bound(self, &plan, &profile, trace, direction, unknown)?
                    [samples.clone()]
                .to_vec())
            }
        };
        let lower_bounds = compute_bound(f64::BOTTOM)?;
        let upper_bounds = compute_bound(f64::TOP)?;
        for ((evaluation, lower), upper) in evaluations.iter_mut().zip(lower_bounds).zip(upper_bounds) {
            evaluation.lower = lower;
            evaluation.upper = upper;
        }
        Ok(evaluations)
    }

    /// Like [`Formula::compute_literal_scores`], for the upper bound of time robustness.
    pub fn compute_time_scores(
        &self,
        trace: &Trace,
        direction: TimeDirection,
    ) -> Result<(Plan, IndexMap<Literal, LiteralScores>), MonitorError> {
        let plan = Plan::for_trace(self, self.root, trace, 0..1);
        let scores = self.score_literals(&plan, trace, direction, f64::TOP)?;
        Ok((plan, scores))
    }

    /// Time robustness at the samples of `plan`, with `unknown` substituted for what the trace does not determine.
    fn compute_discrete_bound(
        &self,
        plan: &Plan,
        trace: &Trace,
        direction: TimeDirection,
        unknown: f64,
    ) -> Result<Vec<f64>, MonitorError> {
        let mut scores = self.score_literals(plan, trace, direction, unknown)?;
        let write_literal = |literal: Literal, _, output: &mut Vec<f64>| {
            *output = scores.swap_remove(&literal).map(|scores| scores.values).unwrap_or_default();
            output.iter_mut().filter(|score| score.is_nan()).for_each(|score| *score = unknown);
        };
        Ok(plan.evaluate(&mut Buffers::default(), unknown, write_literal).to_vec())
    }

    /// Each literal's time robustness where `plan` reads it, if the literal has the sign of `unknown` past the trace.
    fn score_literals(
        &self,
        plan: &Plan,
        trace: &Trace,
        direction: TimeDirection,
        unknown: f64,
    ) -> Result<IndexMap<Literal, LiteralScores>, MonitorError> {
        let monitor = Monitor::from_trace(self, trace, plan)?;
        let timeline = Timeline::from_trace(trace);
        let mut scores = IndexMap::new();
        for step in &plan.steps {
            let Op::Literal(literal) = step.op else { continue };
            let LiteralTruths { mut values, end_time } =
                LiteralTruths::new(self, &monitor, &timeline, literal, unknown);
            direction.score_truths(trace.time(), &mut values, end_time);
            values.truncate(step.get_known_samples().end);
            values.drain(..step.samples.start.min(values.len()));
            scores.insert(literal, LiteralScores { first_index: step.samples.start, values });
        }
        Ok(scores)
    }
}
