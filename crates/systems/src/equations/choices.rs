//! The state of a run's free choices: which jump, when, and at which rates.

use super::jump::EdgeId;
use super::model::Model;

/// An interval of time in which a jump is enabled.
#[derive(Clone, Copy, Debug)]
pub(super) struct JumpWindow {
    pub jump_index: usize,
    pub start: f64,
    pub end: f64,
}

/// One phase of a path that a run is to follow.
pub struct PathSegment {
    /// The index in its mode of the jump that ends the phase, if a jump does.
    pub jump_index: Option<usize>,
    /// The time at which the phase ends.
    pub end_time: f64,
    /// The position of each free rate in its interval, from 0 to 1.
    pub rate_fractions: Vec<f64>,
}

pub(super) struct Choices {
    /// The windows of the current phase, sorted by jump.
    pub windows: Vec<JumpWindow>,
    /// The number of jumps in the current burst.
    pub burst_length: usize,
    /// Whether following a path needed more decisions than the model has.
    pub lacks_decisions: bool,
    /// The number of jumps and ticks so far.
    pub step_count: usize,
    pub edge_choice_count: usize,
    pub wait_choice_count: usize,
    /// For each free rate, the number of times that it was chosen.
    pub rate_choice_counts: Vec<usize>,
    /// Whether each free rate is to be chosen again.
    pub is_rate_due: Vec<bool>,
}

impl PathSegment {
    /// The option that follows this segment: the nearest window of its jump, or else the option that lets the most
    /// time pass. An option past the `windows` is to stay.
    pub(super) fn select_option(&self, windows: &[JumpWindow], option_count: usize) -> usize {
        let compute_distance = |option: usize| match (windows.get(option), self.jump_index) {
            (Some(window), Some(jump_index)) if window.jump_index == jump_index => {
                (window.start - self.end_time).max(self.end_time - window.end)
            }
            (_, Some(_)) => f64::INFINITY,
            (Some(window), None) => -window.end,
            (None, None) => f64::NEG_INFINITY,
        };
        (0..option_count)
            .min_by(|&left, &right| compute_distance(left).total_cmp(&compute_distance(right)))
            .unwrap_or(0)
    }
}

impl Choices {
    pub fn new(model: &Model) -> Self {
        let rate_count = model.free_rates.len();
        Self {
            windows: Vec::new(),
            burst_length: 0,
            lacks_decisions: false,
            step_count: 0,
            edge_choice_count: 0,
            wait_choice_count: 0,
            rate_choice_counts: vec![0; rate_count],
            is_rate_due: vec![true; rate_count],
        }
    }

    pub fn reset(&mut self) {
        self.burst_length = 0;
        self.lacks_decisions = false;
        self.step_count = 0;
        self.edge_choice_count = 0;
        self.wait_choice_count = 0;
        self.rate_choice_counts.fill(0);
        self.is_rate_due.fill(true);
    }

    /// Records a jump along the `edges`, or a tick if there are none.
    pub fn record_step(&mut self, model: &Model, edges: &[EdgeId]) {
        self.step_count += 1;
        for (is_due, rate) in self.is_rate_due.iter_mut().zip(&model.free_rates) {
            *is_due |= rate.is_renewed_by(edges.iter().map(|edge| edge.automaton_index));
        }
    }
}
