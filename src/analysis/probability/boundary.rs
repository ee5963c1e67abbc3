//! A stopping boundary for an interval of a given width, and the exact interval after stopping at it.
//!
//! At each checkpoint, sampling stops if the normal approximation, with a margin, predicts the width. The interval
//! comes from the exact distribution of the stopping point, as in Jennison and Turnbull, "Confidence intervals for a
//! binomial parameter following a multistage test", Technometrics 25(1), 1983. Stopping points are ordered from the
//! earliest with few events to the earliest with many. Their distribution function then decreases with the
//! probability of an event.

use super::count_distribution::{CountDistribution, find_likely_counts};
use super::numerics::{bisect_boundary, compute_critical_value};

/// The ratio between the trial counts of consecutive checkpoints.
const CHECKPOINT_RATIO: f64 = 1.03;

/// The variance is taken at a probability this many half-widths closer to 0.5 than the fraction of events.
const VARIANCE_MARGIN: f64 = 0.4;

/// Trial counts are planned for a half-width that is smaller by this factor, to allow for rounding.
const SAFETY_FACTOR: f64 = 1.001;

/// The number of bisections for each end of the interval, which is rounded outwards.
const BISECTION_STEPS: usize = 15;

/// Tails below `exp(-NEGLIGIBLE_TAIL_EXPONENT)` times `tail_alpha` are omitted from the sums. The fraction
/// `TRUNCATION_ALLOWANCE` of `tail_alpha` covers all of them.
const NEGLIGIBLE_TAIL_EXPONENT: f64 = 18.0;
const TRUNCATION_ALLOWANCE: f64 = 1e-4;

#[derive(Clone, Copy, Debug)]
struct Checkpoint {
    trial_count: usize,
    /// Sampling stops if the number of events, or that of the other trials, is at most this.
    max_minority_count: usize,
}

#[derive(Clone, Debug)]
pub(super) struct StoppingBoundary {
    /// Sampling always stops at the last.
    checkpoints: Vec<Checkpoint>,
    /// The error probability of each end of the interval.
    tail_alpha: f64,
}

impl StoppingBoundary {
    /// The number of trials for a probability of 0.5, which is the worst case.
    pub fn compute_max_trials(half_width: f64, alpha: f64) -> usize {
        (compute_trials_per_variance(half_width, alpha) / 4.0 + 1.0 / half_width).ceil() as usize
    }

    pub fn new(half_width: f64, alpha: f64, budget: usize) -> Self {
        let trials_per_variance = compute_trials_per_variance(half_width, alpha);
        let create_checkpoint = |trial_count: usize| {
            let variance = (trial_count as f64 - 1.0 / half_width) / trials_per_variance;
            // The smaller root of `p * (1 - p) = variance`, less the margin.
            let fraction =
                variance / (0.5 + (0.25 - variance).max(0.0).sqrt()) - VARIANCE_MARGIN * half_width;
            let max_minority_count = (fraction * trial_count as f64) as usize;
            (fraction >= 0.0).then_some(Checkpoint { trial_count, max_minority_count })
        };
        let max_trials = Self::compute_max_trials(half_width, alpha);
        let final_count = max_trials.min(budget);
        let descending_counts = std::iter::successors(Some(max_trials), |&count| {
            Some((count as f64 / CHECKPOINT_RATIO) as usize)
        });
        let mut checkpoints = vec![Checkpoint { trial_count: final_count, max_minority_count: final_count }];
        checkpoints.extend(
            descending_counts
                .map_while(create_checkpoint)
                .filter(|checkpoint| checkpoint.trial_count < final_count),
        );
        checkpoints.reverse();
        Self { checkpoints, tail_alpha: alpha / 2.0 }
    }

    /// The smallest number of trials, from `trial_count` on, at which sampling could stop.
    pub fn find_next_checkpoint(&self, trial_count: usize, event_count: usize) -> usize {
        let minority_count = event_count.min(trial_count - event_count);
        self.checkpoints
            .iter()
            .find(|checkpoint| {
                checkpoint.trial_count >= trial_count && minority_count <= checkpoint.max_minority_count
            })
            .map_or(trial_count, |checkpoint| checkpoint.trial_count)
    }

    /// The interval for a stopping point, intersected with `outer_interval`.
    pub fn compute_interval(
        &self,
        trial_count: usize,
        event_count: usize,
        outer_interval: [f64; 2],
    ) -> [f64; 2] {
        let is_too_high = |count, p| {
            self.compute_stopping_cdf(trial_count, count, p) <= self.tail_alpha * (1.0 - TRUNCATION_ALLOWANCE)
        };
        let [low, high] = outer_interval;
        [
            bisect_boundary(high, low, BISECTION_STEPS, |p| is_too_high(trial_count - event_count, 1.0 - p)),
            bisect_boundary(low, high, BISECTION_STEPS, |p| is_too_high(event_count, p)),
        ]
    }

    /// The probability of stopping at or before the given point in the order, if an event has probability `p`.
    fn compute_stopping_cdf(&self, trial_count: usize, event_count: usize, p: f64) -> f64 {
        let tail_exponent = NEGLIGIBLE_TAIL_EXPONENT - self.tail_alpha.ln();
        let create_binomial = |count: usize| CountDistribution::binomial(count, p, tail_exponent);
        // The event count after `convolved_count` trials, on the paths that have not stopped.
        let mut running = CountDistribution::zero();
        let mut convolved_count = 0;
        let mut lower_stop_probability = 0.0;
        for checkpoint in
            self.checkpoints.iter().take_while(|checkpoint| checkpoint.trial_count < trial_count)
        {
            let likely = find_likely_counts(checkpoint.trial_count, p, tail_exponent);
            let continuing =
                checkpoint.max_minority_count + 1..checkpoint.trial_count - checkpoint.max_minority_count;
            if likely.start < continuing.start || continuing.end < likely.end {
                running = running.convolve(&create_binomial(checkpoint.trial_count - convolved_count));
                lower_stop_probability += running.sum_below(continuing.start);
                running.restrict_to(likely.start.max(continuing.start)..likely.end.min(continuing.end));
                convolved_count = checkpoint.trial_count;
            }
        }
        let final_counts = running.convolve(&create_binomial(trial_count - convolved_count));
        lower_stop_probability + final_counts.sum_below(event_count + 1)
    }
}

/// The number of trials that the normal approximation requires for a variance of 1.
fn compute_trials_per_variance(half_width: f64, alpha: f64) -> f64 {
    (SAFETY_FACTOR * compute_critical_value(alpha) / half_width).powi(2)
}
