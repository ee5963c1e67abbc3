//! Confidence intervals for a sample whose size was fixed in advance.

use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::function::beta::inv_beta_reg;
use statrs::statistics::Statistics;

/// The exact interval of Clopper and Pearson, Biometrika 26(4), 1934, widened to allow for either verdict on each
/// undecided trial.
pub(crate) fn compute_binomial_interval(
    trial_count: usize,
    event_count: usize,
    undecided_count: usize,
    alpha: f64,
) -> [f64; 2] {
    let compute_lower_bound = |count: usize| match count {
        0 => 0.0,
        _ => inv_beta_reg(count as f64, (trial_count - count + 1) as f64, alpha / 2.0),
    };
    [compute_lower_bound(event_count), 1.0 - compute_lower_bound(trial_count - event_count - undecided_count)]
}

/// The mean of `values`, and Student's interval for it if there are at least two and all are finite.
pub(crate) fn compute_mean_interval(values: &[f64], alpha: f64) -> (Option<f64>, Option<[f64; 2]>) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let interval = StudentsT::new(0.0, 1.0, count - 1.0)
        .ok()
        .map(|distribution| distribution.inverse_cdf(1.0 - alpha / 2.0) * values.std_dev() / count.sqrt())
        .filter(|half_width| half_width.is_finite())
        .map(|half_width| [mean - half_width, mean + half_width]);
    ((!mean.is_nan()).then_some(mean), interval)
}
