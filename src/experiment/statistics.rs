//! Statistics of trials that are right-censored by the budget.
//!
//! - Percentile bootstrap: Efron and Tibshirani, "An Introduction to the Bootstrap", 1993, chapter 13.
//! - Log-rank test: Mantel, "Evaluation of survival data and two new rank order statistics arising in its
//!   consideration", Cancer Chemotherapy Reports 50(3), 1966.
//! - A12: Vargha and Delaney, "A critique and improvement of the CL common language effect size statistics
//!   of McGraw and Wong", J. Educational and Behavioral Statistics 25(2), 2000.
//! - Holm, "A simple sequentially rejective multiple test procedure", Scand. J. Statistics 6(2), 1979.

use rand::{RngExt, SeedableRng};
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal};
use statrs::statistics::Statistics;

use crate::statistics::{QuantileMethod, compute_quantile};
use crate::strategy::Rng;

const RESAMPLE_COUNT: usize = 2000;
/// The probability on each side of a 95% interval.
const TAIL_PROBABILITY: f64 = 0.025;
/// The denominator of the cost if no trial is solved.
const MIN_SOLVED_COUNT: f64 = 0.5;

/// The simulations that one trial used.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TrialCost {
    /// The number of simulations.
    pub simulation_count: usize,
    /// If false, the trial is censored: a violation would have taken more simulations.
    pub is_solved: bool,
}

/// A positive statistic with its 95% bootstrap interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct BootstrapEstimate {
    /// The value on the data.
    pub value: f64,
    /// The lower end of the interval.
    pub low: f64,
    /// The upper end of the interval.
    pub high: f64,
}

/// The bootstrap distribution of a positive statistic.
#[derive(Clone, Debug)]
pub(super) struct Bootstrap {
    value: f64,
    /// The value on each of [`RESAMPLE_COUNT`] resamples.
    replicates: Vec<f64>,
}

impl Bootstrap {
    /// Resamples [`compute_cost`] of `costs`, which are ordered by seed. Lists of equal length are resampled with
    /// the same indices, which preserves the correlation between statistics that share seeds.
    pub fn from_trial_costs(costs: &[TrialCost]) -> Self {
        let mut rng = Rng::seed_from_u64(0);
        let replicates = (0..RESAMPLE_COUNT)
            .map(|_| compute_cost((0..costs.len()).map(|_| costs[rng.random_range(0..costs.len())])))
            .collect();
        Self { value: compute_cost(costs.iter().copied()), replicates }
    }

    pub fn from_constant(value: f64) -> Self {
        Self { value, replicates: vec![value; RESAMPLE_COUNT] }
    }

    /// Returns `None` if `factors` is empty.
    pub fn from_geometric_mean<'a>(factors: impl IntoIterator<Item = &'a Self>) -> Option<Self> {
        let factors: Vec<&Self> = factors.into_iter().collect();
        let value = compute_geometric_mean(factors.iter().map(|factor| factor.value))?;
        let replicates = (0..RESAMPLE_COUNT)
            .map(|index| compute_geometric_mean(factors.iter().map(|factor| factor.replicates[index])))
            .collect::<Option<_>>()?;
        Some(Self { value, replicates })
    }

    pub fn divide_by(&self, divisor: &Self) -> Self {
        let replicates =
            self.replicates.iter().zip(&divisor.replicates).map(|(lhs, rhs)| lhs / rhs).collect();
        Self { value: self.value / divisor.value, replicates }
    }

    /// Rounds both quantiles inwards, so that equally many replicates lie on each side of the interval.
    pub fn to_estimate(&self) -> BootstrapEstimate {
        BootstrapEstimate {
            value: self.value,
            low: self.compute_quantile(TAIL_PROBABILITY, QuantileMethod::Upper),
            high: self.compute_quantile(1.0 - TAIL_PROBABILITY, QuantileMethod::Lower),
        }
    }

    fn compute_quantile(&self, probability: f64, method: QuantileMethod) -> f64 {
        compute_quantile(self.replicates.iter().copied(), probability, method)
            .expect("`replicates` is not empty")
    }
}

/// Returns the simulations of all trials, divided by the number of solved trials.
fn compute_cost(costs: impl IntoIterator<Item = TrialCost>) -> f64 {
    let mut simulation_count = 0;
    let mut solved_count = 0;
    for cost in costs {
        simulation_count += cost.simulation_count;
        solved_count += usize::from(cost.is_solved);
    }
    simulation_count as f64 / (solved_count as f64).max(MIN_SOLVED_COUNT)
}

/// Returns `None` if `values` is empty.
pub(crate) fn compute_mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut sum = 0.0;
    let mut count = 0_usize;
    for value in values {
        sum += value;
        count += 1;
    }
    (count > 0).then(|| sum / count as f64)
}

/// Returns `None` if `values` is empty.
pub(super) fn compute_geometric_mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    Some(values.geometric_mean()).filter(|mean| !mean.is_nan())
}

/// Returns Spearman's rank correlation, or `None` if either list is constant. Ties share their mean rank.
pub(super) fn compute_rank_correlation(lhs: &[f64], rhs: &[f64]) -> Option<f64> {
    let lhs_ranks = compute_centered_ranks(lhs);
    let rhs_ranks = compute_centered_ranks(rhs);
    let covariance = compute_dot_product(&lhs_ranks, &rhs_ranks);
    let variance_product =
        compute_dot_product(&lhs_ranks, &lhs_ranks) * compute_dot_product(&rhs_ranks, &rhs_ranks);
    Some(covariance / variance_product.sqrt()).filter(|correlation| !correlation.is_nan())
}

/// Returns twice the difference between each value's rank and the mean rank.
fn compute_centered_ranks(values: &[f64]) -> Vec<f64> {
    // Adding zero turns -0 into 0.
    let values = values.iter().map(|value| value + 0.0);
    let mut sorted: Vec<f64> = values.clone().collect();
    sorted.sort_by(f64::total_cmp);
    values
        .map(|value| {
            let first_index = sorted.partition_point(|other| other.total_cmp(&value).is_lt());
            let end_index = sorted.partition_point(|other| other.total_cmp(&value).is_le());
            (first_index + end_index) as f64 - sorted.len() as f64
        })
        .collect()
}

fn compute_dot_product(lhs: &[f64], rhs: &[f64]) -> f64 {
    lhs.iter().zip(rhs).map(|(lhs, rhs)| lhs * rhs).sum()
}

/// Returns the log-rank statistic, with unsolved trials censored. It is positive if the trials of `costs` are
/// solved sooner than those of `reference_costs`, and standard normal if there is no difference.
pub(super) fn compute_log_rank(costs: &[TrialCost], reference_costs: &[TrialCost]) -> f64 {
    struct Observation {
        cost: TrialCost,
        is_tested: bool,
    }
    let tested = costs.iter().map(|&cost| Observation { cost, is_tested: true });
    let reference = reference_costs.iter().map(|&cost| Observation { cost, is_tested: false });
    let mut observations: Vec<Observation> = tested.chain(reference).collect();
    observations.sort_by_key(|observation| observation.cost.simulation_count);

    let mut at_risk_count = observations.len() as f64;
    let mut tested_at_risk_count = costs.len() as f64;
    let mut excess_solved_count = 0.0;
    let mut variance = 0.0;
    for ties in observations.chunk_by(|lhs, rhs| lhs.cost.simulation_count == rhs.cost.simulation_count) {
        let solved = ties.iter().filter(|tie| tie.cost.is_solved);
        let solved_count = solved.clone().count() as f64;
        let tested_solved_count = solved.filter(|tie| tie.is_tested).count() as f64;
        let tested_fraction = tested_at_risk_count / at_risk_count;
        let expected_count = solved_count * tested_fraction;
        excess_solved_count += tested_solved_count - expected_count;
        variance += expected_count * (1.0 - tested_fraction) * (at_risk_count - solved_count)
            / (at_risk_count - 1.0).max(1.0);
        at_risk_count -= ties.len() as f64;
        tested_at_risk_count -= ties.iter().filter(|tie| tie.is_tested).count() as f64;
    }
    if variance > 0.0 { excess_solved_count / variance.sqrt() } else { 0.0 }
}

/// Returns the two-sided p-value of the standard normal statistic `z`.
pub(super) fn compute_p_value(z: f64) -> f64 {
    2.0 * Normal::standard().sf(z.abs())
}

/// Returns the probability that a trial of `costs` is solved sooner than one of `reference_costs`. Ties count
/// half, and two unsolved trials tie.
pub(super) fn compute_a12(costs: &[TrialCost], reference_costs: &[TrialCost]) -> f64 {
    let mut reference_keys: Vec<usize> = reference_costs.iter().map(get_sort_key).collect();
    reference_keys.sort_unstable();
    // A loss counts twice, and a tie once.
    let mut half_loss_count = 0;
    for key in costs.iter().map(get_sort_key) {
        half_loss_count += reference_keys.partition_point(|&other| other < key);
        half_loss_count += reference_keys.partition_point(|&other| other <= key);
    }
    1.0 - half_loss_count as f64 / (2 * costs.len() * reference_costs.len()) as f64
}

fn get_sort_key(cost: &TrialCost) -> usize {
    if cost.is_solved { cost.simulation_count } else { usize::MAX }
}

/// Returns `p_values` adjusted for multiple comparisons, in the same order.
pub(super) fn apply_holm_correction(p_values: &[f64]) -> Vec<f64> {
    let mut sorted_indices: Vec<usize> = (0..p_values.len()).collect();
    sorted_indices.sort_by(|&lhs, &rhs| p_values[lhs].total_cmp(&p_values[rhs]));
    let mut adjusted = p_values.to_vec();
    let mut running_max = 0.0_f64;
    for (rank, index) in sorted_indices.into_iter().enumerate() {
        running_max = running_max.max(p_values[index] * (p_values.len() - rank) as f64);
        adjusted[index] = running_max.min(1.0);
    }
    adjusted
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A negative count denotes an unsolved trial.
    fn create_costs(counts: &[i32]) -> Vec<TrialCost> {
        counts
            .iter()
            .map(|&count| TrialCost { simulation_count: count.unsigned_abs() as usize, is_solved: count > 0 })
            .collect()
    }

    /// Samples trials in which each simulation is a violation with `probability`.
    fn sample_geometric_costs(
        probability: f64,
        budget: i32,
        trial_count: usize,
        rng: &mut Rng,
    ) -> Vec<TrialCost> {
        let counts: Vec<i32> = (0..trial_count)
            .map(|_| (1..=budget).find(|_| rng.random_bool(probability)).unwrap_or(-budget))
            .collect();
        create_costs(&counts)
    }

    /// Counts the significant results of 1000 log-rank tests against a violation probability of 0.03.
    fn count_rejections(probability: f64, rng: &mut Rng) -> usize {
        let statistics = (0..1000).map(|_| {
            let costs = sample_geometric_costs(probability, 40, 20, rng);
            compute_log_rank(&costs, &sample_geometric_costs(0.03, 40, 20, rng))
        });
        statistics.filter(|&z| compute_p_value(z) < 0.05).count()
    }

    #[test]
    fn rank_correlation_gives_ties_their_mean_rank() {
        // The ranks are 1, 2.5, 2.5, 4 and 1, 3, 2, 4.
        let correlation =
            compute_rank_correlation(&[-7.0, 0.0, -0.0, f64::INFINITY], &[1.0, 30.0, 2.0, 31.0]);
        assert!((correlation.unwrap() - 4.5 / (4.5f64 * 5.0).sqrt()).abs() < 1e-12);
        assert_eq!(compute_rank_correlation(&[1.0, 2.0, 3.0], &[9.0, 4.0, 1.0]), Some(-1.0));
        assert_eq!(compute_rank_correlation(&[1.0, 2.0], &[5.0, 5.0]), None);
    }

    #[test]
    fn cost_includes_unsolved_trials() {
        assert_eq!(compute_cost(create_costs(&[10, 20, -100])), 65.0);
        assert_eq!(compute_cost(create_costs(&[-100, -100])), 400.0);
    }

    #[test]
    fn log_rank_matches_worked_example() {
        // At 1: 1 - 2/4, variance 1/4. At 2: 0 - 1/3, variance 2/9. At 3: 1 - 1/2, variance 1/4.
        let z = compute_log_rank(&create_costs(&[1, 3]), &create_costs(&[2, -3]));
        assert!((z - (2.0 / 3.0) / (13.0f64 / 18.0).sqrt()).abs() < 1e-12);
        assert!((compute_p_value(1.959964) - 0.05).abs() < 1e-6);
        assert_eq!(compute_log_rank(&create_costs(&[-5, -5]), &create_costs(&[-5, -5])), 0.0);
        assert_eq!(compute_log_rank(&create_costs(&[1, 1]), &create_costs(&[1, 1])), 0.0);
    }

    #[test]
    fn log_rank_has_nominal_level_and_high_power() {
        let rng = &mut Rng::seed_from_u64(1);
        assert!((30..80).contains(&count_rejections(0.03, rng)));
        assert!(count_rejections(0.12, rng) > 900);
    }

    #[test]
    fn a12_matches_pair_count() {
        // 1 wins three times; 5 loses, ties and wins; the unsolved trial loses twice and ties.
        assert_eq!(compute_a12(&create_costs(&[1, 5, -9]), &create_costs(&[2, 5, -9])), 1.0 - 4.0 / 9.0);
        assert_eq!(compute_a12(&create_costs(&[9]), &create_costs(&[-9])), 1.0);
    }

    #[test]
    fn bootstrap_interval_excludes_50_replicates_on_each_side() {
        let replicates = (0..RESAMPLE_COUNT).rev().map(|index| index as f64).collect();
        let estimate = Bootstrap { value: 1000.0, replicates }.to_estimate();
        assert_eq!(estimate, BootstrapEstimate { value: 1000.0, low: 50.0, high: 1949.0 });
    }

    #[test]
    fn bootstrap_interval_covers_true_cost() {
        let rng = &mut Rng::seed_from_u64(2);
        let estimates = (0..200)
            .map(|_| Bootstrap::from_trial_costs(&sample_geometric_costs(0.05, 30, 40, rng)).to_estimate());
        let covering_count = estimates.filter(|cost| (cost.low..=cost.high).contains(&20.0)).count();
        assert!((178..=198).contains(&covering_count), "{covering_count}");
    }

    #[test]
    fn repeated_row_does_not_narrow_interval() {
        let row = Bootstrap::from_trial_costs(&create_costs(&[3, 9, 27, -50, 4]));
        let single = row.to_estimate();
        let repeated = Bootstrap::from_geometric_mean([&row, &row]).unwrap().to_estimate();
        assert!((single.low - repeated.low).abs() < 1e-9);
        assert!((single.high - repeated.high).abs() < 1e-9);
    }

    #[test]
    fn holm_correction_matches_worked_example() {
        assert_eq!(apply_holm_correction(&[0.5, 0.0625, 0.125, 0.125]), [0.5, 0.25, 0.375, 0.375]);
    }
}
