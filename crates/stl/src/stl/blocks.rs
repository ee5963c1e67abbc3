//! Robustness at every sample, on borrowed columns.
//!
//! The samples are evaluated in blocks. A block fits in the cache, and needs a single pass unless its windows extend
//! past the trace.

use std::ops::Range;

use super::evaluate::Buffers;
use super::evaluation::MonitorError;
use super::formula::{Formula, Interval, Node, NodeId};
use super::lattice::{get_identity, select_extreme};
use super::monitor::{Monitor, RobustnessBounds};
use super::plan::Plan;
use super::profile::TimeProfile;
use super::timeline::Timeline;
use crate::error::{Error, Result};
use crate::expr::dispatch_simd;
use crate::signal::{TraceError, check_signal, check_time};

const MIN_BLOCK_SIZE: usize = 4096;

/// A block has at least this many samples for each sample that it reads outside itself.
const MIN_BLOCK_TO_OVERLAP_RATIO: usize = 8;

impl Formula {
    /// Fills `output` with the robustness to report at the first `output.len()` samples.
    ///
    /// `signals` holds the signal of each of [`Formula::readings`], on the timestamps `time`.
    pub fn robustness(&self, time: &[f64], signals: &[&[f64]], output: &mut [f64]) -> Result<()> {
        assert_eq!(
            signals.len(),
            self.readings.len(),
            "`signals` must have one signal for each signal reference"
        );
        dispatch_simd(
            #[inline(always)]
            || self.check_columns(time, signals),
        )
        .map_err(|error| Error::Argument(error.to_string()))?;
        let sample_count = output.len().min(time.len());
        self.write_robustness(time, signals, &mut output[..sample_count])
            .map_err(|error| Error::Argument(error.to_string()))
    }

    #[inline(always)]
    fn check_columns(&self, time: &[f64], signals: &[&[f64]]) -> Result<(), TraceError> {
        check_time(time)?;
        for (reference, values) in self.readings.iter().zip(signals) {
            check_signal(&reference.signal, time, values)?;
        }
        Ok(())
    }

    fn write_robustness(
        &self,
        time: &[f64],
        signals: &[&[f64]],
        output: &mut [f64],
    ) -> Result<(), MonitorError> {
        let timeline = Timeline::from_timestamps(time);
        if TimeProfile::new(self, &Plan::from_node(self, self.root).steps).needs_continuous_time(time) {
            let (plan, timeline) = Plan::build_exact(self, timeline, 0..output.len())?;
            return write_evaluations(&mut Monitor::new(self, signals.to_vec(), &plan), &timeline, output);
        }
        if output.len() == time.len() && self.write_unbounded_robustness(&timeline, signals, output).is_some()
        {
            return Ok(());
        }
        self.visit_blocks(self.root, &timeline, signals, output.len(), |monitor, block| {
            write_block(monitor, &timeline, &mut output[block])
        })
    }

    /// Handles an outermost `always` or `eventually` with no bounds, which would make one block of the whole trace:
    /// evaluates its operand in blocks, and folds the values from the end.
    ///
    /// Returns `None` for any other formula, and if the sign of robustness does not give every verdict.
    fn write_unbounded_robustness(
        &self,
        timeline: &Timeline,
        signals: &[&[f64]],
        output: &mut [f64],
    ) -> Option<()> {
        let (is_min, operand) = match self.nodes[self.root] {
            Node::Always(interval, operand) if interval == Interval::UNBOUNDED => (true, operand),
            Node::Eventually(interval, operand) if interval == Interval::UNBOUNDED => (false, operand),
            _ => return None,
        };
        // The lower bounds, from the first block in which they may differ from the upper bounds.
        let mut lower_tail = Vec::new();
        let store_block = |monitor: &mut Monitor, block: Range<usize>| {
            let RobustnessBounds { lower, upper } = monitor.compute_bounds().ok_or(())?;
            if lower.is_some() || !lower_tail.is_empty() {
                lower_tail.extend(lower.as_ref().unwrap_or(&upper));
            }
            output[block].copy_from_slice(&upper);
            Ok::<_, ()>(())
        };
        self.visit_blocks(operand, timeline, signals, timeline.len(), store_block).ok()?;
        let mut lower: f64 = get_identity(is_min);
        let mut upper = lower;
        for slot in output.iter_mut().rev() {
            lower = select_extreme(is_min, lower, lower_tail.pop().unwrap_or(*slot));
            upper = select_extreme(is_min, upper, *slot);
            if lower == 0.0 && upper != 0.0 {
                return None;
            }
            *slot = select_reported_bound(lower, upper);
        }
        Some(())
    }

    /// Calls `visit` with a monitor of `node` for each block of the first `sample_count` samples.
    fn visit_blocks<E>(
        &self,
        node: NodeId,
        timeline: &Timeline,
        signals: &[&[f64]],
        sample_count: usize,
        mut visit: impl FnMut(&mut Monitor, Range<usize>) -> Result<(), E>,
    ) -> Result<(), E> {
        // The samples whose windows extend past the trace get blocks of their own.
        let tail_time = timeline.time[timeline.len() - 1] - self.compute_horizon();
        let tail_start = timeline.time[..sample_count].partition_point(|&now| now < tail_time);
        let mut plan = Plan::from_node(self, node);
        let mut buffers = Buffers::default();
        let mut block_size = MIN_BLOCK_SIZE;
        let mut block_start = 0;
        while block_start < sample_count {
            let max_end = if block_start < tail_start { tail_start } else { sample_count };
            let block = block_start..max_end.min(block_start + block_size);
            plan.bind_timeline(self, timeline, block.clone());
            let min_size = MIN_BLOCK_TO_OVERLAP_RATIO * plan.find_max_width().saturating_sub(block.len());
            if block.end < max_end && block.len() < min_size {
                block_size = 2 * min_size;
                continue;
            }
            let mut monitor = Monitor::new(self, signals.to_vec(), &plan);
            monitor.buffers = buffers;
            block_start = block.end;
            visit(&mut monitor, block)?;
            buffers = monitor.buffers;
        }
        Ok(())
    }
}

/// Writes the robustness at each planned sample, without computing verdicts if the lower bound is never 0.
fn write_block(monitor: &mut Monitor, timeline: &Timeline, output: &mut [f64]) -> Result<(), MonitorError> {
    let has_no_zero =
        |bounds: &RobustnessBounds| bounds.lower.as_ref().is_none_or(|lower| !lower.contains(&0.0));
    let Some(RobustnessBounds { lower, upper }) = monitor.compute_bounds().filter(has_no_zero) else {
        return write_evaluations(monitor, timeline, output);
    };
    for ((slot, &lower), &upper) in output.iter_mut().zip(lower.as_ref().unwrap_or(&upper)).zip(&upper) {
        *slot = select_reported_bound(lower, upper);
    }
    Ok(())
}

fn write_evaluations(
    monitor: &mut Monitor,
    timeline: &Timeline,
    output: &mut [f64],
) -> Result<(), MonitorError> {
    for (slot, evaluation) in output.iter_mut().zip(monitor.evaluate_samples(timeline)?) {
        *slot = evaluation.robustness();
    }
    Ok(())
}

/// The robustness to report, given that the sign of `lower` tells whether the formula is satisfied.
fn select_reported_bound(lower: f64, upper: f64) -> f64 {
    0.0 + if lower > 0.0 { lower } else { upper }
}
