//! A formula's steps, bound to timestamps.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::evaluation::MonitorError;
use super::formula::{Formula, NodeId};
use super::step::{Op, Step, StepIndices, lower_formula};
use super::timeline::Timeline;
use super::window::Window;
use crate::signal::Trace;

/// The steps that compute a formula on given timestamps, for any signal values and any
/// [`Lattice`](super::Lattice).
///
/// The public constructors evaluate every subformula at the samples only. That is exact if the timestamps are
/// evenly spaced with a step that divides every time bound, and otherwise an approximation for guiding a search.
/// Verdicts come from [`Formula::judge`].
#[derive(Clone, Debug)]
pub struct Plan {
    /// The steps in evaluation order. The last is the result.
    pub steps: Vec<Step>,
    pub(super) step_indices: StepIndices,
    /// For each signal reference, the result of [`Timeline::find_sources`].
    sources: Vec<Option<Arc<[u32]>>>,
}

impl Plan {
    /// The plan for the value of `formula` at the first of the timestamps `time`.
    pub fn new(formula: &Formula, time: &[f64]) -> Self {
        Self::for_timeline(formula, formula.root, &Timeline::from_timestamps(time), 0..1)
    }

    /// The plan for the values of `node` at `samples` of `trace`, which may be truncated.
    pub fn for_trace(formula: &Formula, node: NodeId, trace: &Trace, samples: Range<usize>) -> Self {
        Self::for_timeline(formula, node, &Timeline::from_trace(trace), samples)
    }

    /// The plan for the values of `node` at `positions` of `timeline`.
    pub(super) fn for_timeline(
        formula: &Formula,
        node: NodeId,
        timeline: &Timeline,
        positions: Range<usize>,
    ) -> Self {
        let mut plan = Self::from_node(formula, node);
        plan.bind_timeline(formula, timeline, positions);
        plan
    }

    /// The plan for the exact values of `formula` at `samples` of `timeline`, with the refined timeline.
    pub(super) fn build_exact<'a>(
        formula: &Formula,
        timeline: Timeline<'a>,
        samples: Range<usize>,
    ) -> Result<(Self, Timeline<'a>), MonitorError> {
        let mut plan = Self::from_node(formula, formula.root);
        let timeline = timeline.refine_for(formula, &plan.steps)?;
        plan.bind_timeline(formula, &timeline, timeline.get_position_range(samples));
        Ok((plan, timeline))
    }

    /// The steps of `node`, bound to no timeline.
    pub(super) fn from_node(formula: &Formula, node: NodeId) -> Self {
        let (steps, step_indices) = lower_formula(formula, node);
        Self { steps, step_indices, sources: vec![] }
    }

    /// Makes it the plan for the result at `positions` of `timeline`.
    pub(super) fn bind_timeline(&mut self, formula: &Formula, timeline: &Timeline, positions: Range<usize>) {
        self.sources.clear();
        self.sources.extend(formula.readings.iter().map(|reference| timeline.find_sources(reference.shift)));
        self.steps.iter_mut().for_each(|step| step.samples = 0..0);
        let root = self.steps.len() - 1;
        self.steps[root].samples = positions;
        for index in (0..=root).rev() {
            self.bind_step(index, formula, timeline);
        }
    }

    /// Finds the windows of the step `index`, and extends its operands' ranges to the positions that it reads.
    fn bind_step(&mut self, index: usize, formula: &Formula, timeline: &Timeline) {
        let step = &mut self.steps[index];
        let mut read_range = step.samples.clone();
        let is_held = step.is_sample_based && timeline.refinement.is_some();
        step.spans.clear();
        if let Some(window) = step.window.or(is_held.then_some(Window::Held)) {
            step.spans = timeline.find_spans(window, read_range);
            step.known_end = timeline.count_known_positions(window);
            let outer_spans = step.spans.first().zip(step.spans.last());
            read_range = outer_spans.map_or(0..0, |(first, last)| first.range().start..last.range().end);
            if step.window.is_none() {
                read_range = compute_range_hull(read_range, step.samples.clone());
            }
        } else if let Op::Literal(literal) = step.op {
            step.known_end = timeline.count_known_for_predicate(formula, literal.predicate);
        } else {
            step.known_end = usize::MAX;
        }
        for operand in step.op.operands() {
            let operand = &mut self.steps[operand];
            operand.samples = compute_range_hull(operand.samples.clone(), read_range.clone());
        }
    }

    /// The positions at which the result is computed.
    pub(super) fn get_result_range(&self) -> Range<usize> {
        self.steps[self.steps.len() - 1].samples.clone()
    }

    /// The steps of `node` and of its negation, as far as the plan has them.
    pub(super) fn find_steps(&self, node: NodeId) -> impl Iterator<Item = &Step> {
        let indices =
            [false, true].into_iter().filter_map(move |negated| self.step_indices.get(&(node, negated)));
        indices.map(|&index| &self.steps[index])
    }

    /// Whether the result depends on what follows the trace.
    pub(super) fn is_open_ended(&self) -> bool {
        self.steps.iter().any(|step| step.known_end < step.samples.end)
    }

    /// The largest number of positions that a step or a shifted signal covers.
    pub(super) fn find_max_width(&self) -> usize {
        let source_widths = self.sources.iter().flatten().map(|sources| sources.len());
        self.steps.iter().map(|step| step.samples.len()).chain(source_widths).max().unwrap_or(0)
    }

    /// The sample that the signal reference `reference_index` reads at the sample `sample_index`. Before the
    /// trace's start, that is the first.
    #[inline]
    pub fn get_source_index(&self, reference_index: usize, sample_index: usize) -> usize {
        self.sources[reference_index].as_ref().map_or(sample_index, |sources| sources[sample_index] as usize)
    }

    /// The values of the signal reference `reference_index` at `samples`, given its `signal`.
    #[inline(always)]
    pub fn read_signal<'a, N: Copy>(
        &self,
        reference_index: usize,
        signal: &'a [N],
        samples: Range<usize>,
    ) -> Cow<'a, [N]> {
        match &self.sources[reference_index] {
            None => signal[samples].into(),
            Some(sources) => sources[samples].iter().map(|&source| signal[source as usize]).collect(),
        }
    }
}

/// The smallest range that contains both ranges.
pub fn compute_range_hull(first: Range<usize>, second: Range<usize>) -> Range<usize> {
    if first.is_empty() {
        second
    } else if second.is_empty() {
        first
    } else {
        first.start.min(second.start)..first.end.max(second.end)
    }
}
