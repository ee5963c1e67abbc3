//! A confidence sequence: intervals that contain the true probability simultaneously, so at any stopping time.
//!
//! Robbins, "Statistical methods related to the law of the iterated logarithm", Ann. Math. Statist. 41(5), 1970.
//! The ratio of a beta mixture's likelihood to that of the true probability is a martingale of mean 1. By Ville's
//! inequality, it ever reaches `1 / alpha` with a probability of at most `alpha`.

use statrs::function::beta::ln_beta;

use super::numerics::bisect_boundary;

const BISECTION_STEPS: usize = 50;

#[derive(Clone, Copy, Debug)]
pub(super) struct ConfidenceSequence {
    alpha: f64,
    /// The parameters of the beta prior.
    prior: [f64; 2],
}

impl ConfidenceSequence {
    /// A sequence that narrows fastest for probabilities near `prior_mean`.
    pub fn new(alpha: f64, prior_mean: f64) -> Self {
        let scale = prior_mean.min(1.0 - prior_mean);
        Self { alpha, prior: [prior_mean / scale, (1.0 - prior_mean) / scale] }
    }

    pub fn compute_interval(&self, trial_count: usize, event_count: usize) -> [f64; 2] {
        if trial_count == 0 {
            return [0.0, 1.0];
        }
        let [a, b] = self.prior;
        let events = event_count as f64;
        let non_events = (trial_count - event_count) as f64;
        let min_log_likelihood = ln_beta(a + events, b + non_events) - ln_beta(a, b) + self.alpha.ln();
        let is_rejected = |p: f64| events * p.ln() + non_events * (-p).ln_1p() <= min_log_likelihood;
        [0.0, 1.0].map(|end| bisect_boundary(events / trial_count as f64, end, BISECTION_STEPS, is_rejected))
    }
}
