//! Distributions of an event count, without their negligible tails.

use std::ops::Range;

use crate::expr::dispatch_simd;

/// A range of binomial counts such that each tail outside it has a probability of at most `exp(-tail_exponent)`, by
/// Bernstein's inequality.
pub(super) fn find_likely_counts(trial_count: usize, p: f64, tail_exponent: f64) -> Range<usize> {
    let mean = trial_count as f64 * p;
    let radius = tail_exponent / 3.0
        + (tail_exponent * tail_exponent / 9.0 + 2.0 * tail_exponent * mean * (1.0 - p)).sqrt();
    (mean - radius) as usize..trial_count.min((mean + radius) as usize) + 1
}

pub(super) struct CountDistribution {
    min_count: usize,
    /// The probability of each count from `min_count` on.
    probabilities: Vec<f64>,
}

impl CountDistribution {
    /// The count of no trials.
    pub fn zero() -> Self {
        Self { min_count: 0, probabilities: vec![1.0] }
    }

    /// The binomial distribution, restricted to [`find_likely_counts`].
    pub fn binomial(trial_count: usize, p: f64, tail_exponent: f64) -> Self {
        let counts = find_likely_counts(trial_count, p, tail_exponent);
        let min_count = counts.start;
        let odds = p / (1.0 - p);
        // The probability of `count + 1` over that of `count`.
        let compute_ratio = |count: usize| (trial_count - count) as f64 / (count + 1) as f64 * odds;
        // The recurrence starts at the mean, so that nothing overflows.
        let mean_index = (trial_count as f64 * p).round() as usize - min_count;
        let mut probabilities = vec![1.0; counts.len()];
        for index in mean_index + 1..probabilities.len() {
            probabilities[index] = probabilities[index - 1] * compute_ratio(min_count + index - 1);
        }
        for index in (0..mean_index).rev() {
            probabilities[index] = probabilities[index + 1] * compute_ratio(min_count + index).recip();
        }
        let scale = probabilities.iter().sum::<f64>().recip();
        for probability in &mut probabilities {
            *probability *= scale;
        }
        Self { min_count, probabilities }
    }

    /// The distribution of the sum of two independent counts.
    pub fn convolve(&self, other: &Self) -> Self {
        let mut operands = [&self.probabilities, &other.probabilities];
        operands.sort_by_key(|operand| operand.len());
        let [shorter, longer] = operands;
        let mut probabilities = vec![0.0; shorter.len() + longer.len()];
        dispatch_simd(
            #[inline(always)]
            || {
                for (offset, &weight) in shorter.iter().enumerate() {
                    for (sum, probability) in probabilities[offset..].iter_mut().zip(longer) {
                        *sum += weight * probability;
                    }
                }
            },
        );
        Self { min_count: self.min_count + other.min_count, probabilities }
    }

    /// The probability of a count less than `count`.
    pub fn sum_below(&self, count: usize) -> f64 {
        self.probabilities.iter().take(count.saturating_sub(self.min_count)).sum()
    }

    /// Removes the probability outside `counts`, without normalising.
    pub fn restrict_to(&mut self, counts: Range<usize>) {
        self.probabilities.truncate(counts.end.saturating_sub(self.min_count));
        self.probabilities.drain(..counts.start.saturating_sub(self.min_count).min(self.probabilities.len()));
        self.min_count = self.min_count.max(counts.start);
    }
}
