//! The positions at which a plan is evaluated.

use std::ops::Range;
use std::sync::Arc;

use super::evaluation::MonitorError;
use super::formula::Formula;
use super::profile::TimeProfile;
use super::refinement::Refinement;
use super::step::Step;
use super::sweep;
use super::window::{Span, TimeWindow, Window};
use crate::signal::Trace;

/// A trace's samples and, with a `refinement`, positions between them. Without one, a position is a sample.
#[derive(Clone)]
pub struct Timeline<'a> {
    pub time: &'a [f64],
    /// See [`Trace::is_cut`].
    pub is_truncated: bool,
    pub refinement: Option<Arc<Refinement>>,
}

impl<'a> Timeline<'a> {
    /// The samples of a complete trace with the timestamps `time`.
    pub fn from_timestamps(time: &'a [f64]) -> Self {
        Self { time, is_truncated: false, refinement: None }
    }

    /// The samples of `trace`.
    pub fn from_trace(trace: &'a Trace) -> Self {
        Self { time: trace.time(), is_truncated: trace.is_truncated(), refinement: None }
    }

    pub fn with_refinement(self, refinement: Refinement) -> Self {
        Self { refinement: Some(Arc::new(refinement)), ..self }
    }

    /// Adds the positions between samples that `steps` need for an exact result, if any.
    pub fn refine_for(self, formula: &Formula, steps: &[Step]) -> Result<Self, MonitorError> {
        let profile = TimeProfile::new(formula, steps);
        if !profile.needs_continuous_time(self.time) {
            return Ok(self);
        }
        let refinement = Refinement::from_steps(formula, steps, &profile, self.time)?;
        Ok(self.with_refinement(refinement))
    }

    /// The number of positions.
    pub fn len(&self) -> usize {
        self.refinement.as_ref().map_or(self.time.len(), |refinement| refinement.positions.len())
    }

    pub fn get_time(&self, position: usize) -> f64 {
        match &self.refinement {
            Some(refinement) => refinement.positions[position].time,
            None => self.time[position],
        }
    }

    /// The index of the sample in force at `position`.
    pub fn get_sample_index(&self, position: usize) -> usize {
        self.refinement.as_ref().map_or(position, |refinement| refinement.sample_indices[position] as usize)
    }

    /// The position of the sample `sample_index`.
    pub fn get_position(&self, sample_index: usize) -> usize {
        self.refinement
            .as_ref()
            .map_or(sample_index, |refinement| refinement.position_indices[sample_index] as usize)
    }

    pub fn is_sample(&self, position: usize) -> bool {
        self.refinement.as_ref().is_none_or(|refinement| refinement.positions[position].is_sample())
    }

    /// The positions from the first of `samples` to the last.
    pub fn get_position_range(&self, samples: Range<usize>) -> Range<usize> {
        map_range(samples, |sample_index| self.get_position(sample_index))
    }

    /// The samples that are in force at `positions`.
    pub fn get_sample_range(&self, positions: Range<usize>) -> Range<usize> {
        map_range(positions, |position| self.get_sample_index(position))
    }

    /// Removes from `values`, which start at `first_position`, those that are not at samples.
    pub fn retain_samples<V>(&self, first_position: usize, values: &mut Vec<V>) {
        if let Some(refinement) = &self.refinement {
            let mut positions = refinement.positions[first_position..].iter();
            values.retain(|_| positions.next().is_some_and(|position| position.is_sample()));
        }
    }

    /// The span of `window` at each of `positions`.
    pub fn find_spans(&self, window: Window, positions: Range<usize>) -> Vec<Span> {
        match &self.refinement {
            Some(refinement) => refinement.find_spans(window, positions),
            None => sweep::find_spans(window, self.time, positions),
        }
    }

    /// The number of positions at which `window` does not extend past the trace.
    pub fn count_known_positions(&self, window: Window) -> usize {
        match &self.refinement {
            Some(refinement) => refinement.count_known_positions(window, self.is_truncated),
            None => sweep::count_known_samples(window, self.time, self.is_truncated),
        }
    }

    /// The number of positions at which a predicate reads no signal past the trace.
    pub fn count_known_for_predicate(&self, formula: &Formula, predicate_index: usize) -> usize {
        let window = TimeWindow::from_shift(formula.get_shifts(predicate_index).fold(0.0, f64::max));
        window.map_or(self.len(), |window| self.count_known_positions(Window::Timed(window)))
    }

    /// For each position, the sample that a signal reference with the time shift `shift` reads. Before the trace's
    /// start, that is the first. `None` if that is the position itself.
    pub fn find_sources(&self, shift: f64) -> Option<Arc<[u32]>> {
        let Some(window) = TimeWindow::from_shift(shift) else {
            return self.refinement.as_ref().map(|refinement| refinement.sample_indices.clone());
        };
        let spans = self.find_spans(Window::Timed(window), 0..self.len());
        Some(
            spans
                .iter()
                .map(|span| self.get_sample_index(span.range().end.saturating_sub(1)) as u32)
                .collect(),
        )
    }
}

/// The range from the image of the first of `indices` to the image of the last.
fn map_range(indices: Range<usize>, map_index: impl Fn(usize) -> usize) -> Range<usize> {
    if indices.is_empty() { 0..0 } else { map_index(indices.start)..map_index(indices.end - 1) + 1 }
}
