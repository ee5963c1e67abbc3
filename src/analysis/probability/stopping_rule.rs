//! Decides when a count of events is sufficient, and computes its interval.

use super::boundary::StoppingBoundary;
use super::confidence_sequence::ConfidenceSequence;

/// The fraction of `alpha` that covers an interval at any time other than a planned stop.
const UNPLANNED_STOP_FRACTION: f64 = 0.02;

/// The confidence sequence is checked after the trial count over the divisor, and at least `MIN_CHECK_INTERVAL`,
/// further trials.
const CHECK_INTERVAL_DIVISOR: usize = 32;
const MIN_CHECK_INTERVAL: usize = 8;

#[derive(Clone, Debug)]
pub(crate) struct StoppingRule {
    /// `None` in a test against a threshold, which uses only the `sequence`.
    boundary: Option<StoppingBoundary>,
    sequence: ConfidenceSequence,
    half_width: f64,
    threshold: Option<f64>,
    budget: usize,
}

/// A count of events that a [`StoppingRule`] stops.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct SequentialCount {
    trial_count: usize,
    event_count: usize,
    /// The trial count at which it is checked next.
    next_check: usize,
    /// If the interval at the boundary is too wide, counting continues with the confidence sequence.
    has_reached_boundary: bool,
    /// `Some` once it has stopped.
    final_interval: Option<[f64; 2]>,
}

impl SequentialCount {
    /// It has no effect once the count has stopped.
    pub fn set_counts(&mut self, trial_count: usize, event_count: usize) {
        if self.final_interval.is_none() {
            self.trial_count = trial_count;
            self.event_count = event_count;
        }
    }

    /// The trial count at which it must be checked next; `None` once it has stopped.
    pub fn get_next_check(&self) -> Option<usize> {
        self.final_interval.is_none().then_some(self.next_check)
    }
}

impl StoppingRule {
    /// A rule that stops when the interval has `half_width` or excludes `threshold`, or after `budget` trials.
    pub fn new(half_width: f64, alpha: f64, threshold: Option<f64>, budget: usize) -> Self {
        let boundary = threshold
            .is_none()
            .then(|| StoppingBoundary::new(half_width, alpha * (1.0 - UNPLANNED_STOP_FRACTION), budget));
        let sequence = match threshold {
            Some(threshold) => ConfidenceSequence::new(alpha, threshold),
            None => ConfidenceSequence::new(alpha * UNPLANNED_STOP_FRACTION, 0.5),
        };
        Self { boundary, sequence, half_width, threshold, budget }
    }

    /// The approximate number of trials in the worst case.
    pub fn compute_max_trials(half_width: f64, alpha: f64) -> usize {
        StoppingBoundary::compute_max_trials(half_width, alpha * (1.0 - UNPLANNED_STOP_FRACTION))
    }

    pub(super) fn is_precise(&self, [low, high]: [f64; 2]) -> bool {
        high - low <= 2.0 * self.half_width
    }

    /// If `count` is due for a check, stops it or schedules its next check.
    pub(super) fn check_count(&self, count: &mut SequentialCount) {
        let SequentialCount { trial_count, event_count, .. } = *count;
        if count.get_next_check().is_none_or(|next_check| trial_count < next_check) {
            return;
        }
        let mut interval = self.sequence.compute_interval(trial_count, event_count);
        if let Some(boundary) = &self.boundary
            && !count.has_reached_boundary
        {
            count.next_check = boundary.find_next_checkpoint(trial_count, event_count);
            if count.next_check > trial_count {
                return;
            }
            interval = boundary.compute_interval(trial_count, event_count, interval);
            count.has_reached_boundary = true;
        }
        let [low, high] = interval;
        let excludes_threshold = self.threshold.is_some_and(|threshold| !(low..=high).contains(&threshold));
        let should_stop = excludes_threshold || self.is_precise(interval) || trial_count >= self.budget;
        count.final_interval = should_stop.then_some(interval);
        let check_interval = MIN_CHECK_INTERVAL.max(trial_count / CHECK_INTERVAL_DIVISOR);
        count.next_check = self.budget.min(trial_count + check_interval);
    }

    /// The interval of `count`, which is valid whether or not it has stopped.
    pub(super) fn compute_interval(&self, count: &SequentialCount) -> [f64; 2] {
        count
            .final_interval
            .unwrap_or_else(|| self.sequence.compute_interval(count.trial_count, count.event_count))
    }
}
