//! Chooses the proposal operator of each round.
//!
//! Adaptive shares follow a max k-armed bandit (Cicirello and Smith, AAAI 2005): an operator's prior odds
//! against the surrogate search are multiplied by the ratio of their estimated probabilities of a violation.

use rand::RngExt;

use super::registry::OPERATORS;
use super::surrogate_search::SurrogateSearch;
use super::{OperatorShare, Proposal, ProposalOperator, ProposalRequest};
use crate::OptionReader;
use crate::ranking::sort_indices;
use crate::strategy::Forecast;
use crate::strategy::refine::RefinementContext;
use crate::surrogate::{Rng, SharedSurrogate};
use falsum_stl::error::Result;

/// The index of the surrogate search, which follows those of the rows of the registry.
pub const SURROGATE_SEARCH_INDEX: usize = OPERATORS.len();

/// The reciprocal of the shape parameter of the generalised Pareto tail.
const TAIL_EXPONENT: i32 = 4;
/// Keeps the tail's scale positive if its values tie.
const MIN_TAIL_SCALE: f64 = 1e-12;

struct BanditOptions {
    /// Only this many of an operator's newest results count.
    window_size: usize,
    /// With fewer results, an operator keeps its prior share.
    min_result_count: usize,
    /// The tail is this fraction of the results.
    tail_fraction: f64,
    min_tail_size: usize,
    /// The factor on the prior odds is clamped between this and its reciprocal.
    min_odds_factor: f64,
}

impl Default for BanditOptions {
    fn default() -> Self {
        Self {
            window_size: 30,
            min_result_count: 5,
            tail_fraction: 0.25,
            min_tail_size: 2,
            min_odds_factor: 0.12,
        }
    }
}

impl BanditOptions {
    /// Estimates the probability of a violation from the samples with `sample_indices`, by extending the lower
    /// tail of their `robustness` to 0 as a generalised Pareto distribution.
    fn estimate_tail_probability(&self, sample_indices: &[usize], robustness: &[f64]) -> Option<f64> {
        if sample_indices.len() < self.min_result_count {
            return None;
        }
        let recent: Vec<f64> =
            sample_indices.iter().rev().take(self.window_size).map(|&index| robustness[index]).collect();
        let order = sort_indices(recent.iter().copied());
        let tail_size = ((recent.len() as f64 * self.tail_fraction) as usize).max(self.min_tail_size);
        let threshold = recent[order[tail_size]];
        let mean_excess =
            order[..tail_size].iter().map(|&index| threshold - recent[index]).sum::<f64>() / tail_size as f64;
        let scale = f64::from(TAIL_EXPONENT) * mean_excess + MIN_TAIL_SCALE;
        let probability = (1.0 + threshold.max(0.0) / scale).powi(-TAIL_EXPONENT);
        probability.is_normal().then_some(probability)
    }

    /// Adjusts the `prior` share of an operator with the samples `operator_samples`, given those of the surrogate
    /// search.
    fn adjust_share(
        &self,
        prior: f64,
        operator_samples: &[usize],
        baseline_samples: &[usize],
        robustness: &[f64],
    ) -> f64 {
        let odds_factor = self
            .estimate_tail_probability(operator_samples, robustness)
            .zip(self.estimate_tail_probability(baseline_samples, robustness))
            .map_or(1.0, |(probability, baseline_probability)| probability / baseline_probability);
        let weight = prior * odds_factor.clamp(self.min_odds_factor, 1.0 / self.min_odds_factor);
        weight / (weight + (1.0 - prior))
    }
}

pub struct OperatorSelector {
    options: BanditOptions,
    /// One for each row of the registry.
    operators: Vec<ConfiguredOperator>,
    surrogate_search: SurrogateSearch,
    /// For each operator index, the samples that it proposed.
    samples_by_operator: Vec<Vec<usize>>,
}

struct ConfiguredOperator {
    operator: Box<dyn ProposalOperator>,
    share: f64,
}

impl OperatorSelector {
    /// Creates all operators. Unless `enables_all_operators`, the default of every share is 0.
    pub fn new(
        reader: &mut OptionReader,
        enables_all_operators: bool,
        custom_surrogate: Option<SharedSurrogate>,
    ) -> Result<Self> {
        let surrogate_search = SurrogateSearch::new(reader, custom_surrogate)?;
        let mut operators = Vec::new();
        for entry in OPERATORS {
            let default_share = if enables_all_operators { entry.default_share } else { 0.0 };
            let share = reader.read_in_range(entry.share_option, default_share, 0.0..=1.0)?;
            operators.push(ConfiguredOperator { operator: (entry.create)(reader)?, share });
        }
        let samples_by_operator = vec![Vec::new(); SURROGATE_SEARCH_INDEX + 1];
        Ok(Self { options: BanditOptions::default(), operators, surrogate_search, samples_by_operator })
    }

    /// Selects an operator, and returns its index and its proposal.
    pub fn propose_candidate(
        &mut self,
        request: &ProposalRequest,
        rng: &mut Rng,
    ) -> Option<(usize, Proposal)> {
        let operator_index = (0..self.operators.len())
            .find(|&index| {
                self.compute_probability(index, &request.context).is_some_and(|share| rng.random_bool(share))
            })
            .unwrap_or(SURROGATE_SEARCH_INDEX);
        Some((operator_index, self.get_operator_mut(operator_index).propose_candidate(request, rng)?))
    }

    fn compute_probability(&self, operator_index: usize, context: &RefinementContext) -> Option<f64> {
        let ConfiguredOperator { operator, share } = &self.operators[operator_index];
        match operator.compute_share(context, *share) {
            OperatorShare::Inactive => None,
            OperatorShare::Fixed(probability) => Some(probability),
            OperatorShare::Adaptive(prior) => Some(self.options.adjust_share(
                prior,
                &self.samples_by_operator[operator_index],
                &self.samples_by_operator[SURROGATE_SEARCH_INDEX],
                context.samples.normalized_robustness(),
            )),
        }
    }

    /// Passes the newest sample to all operators. `origin` is its operator's index and its proposal, if this
    /// search proposed it.
    pub fn observe_sample(&mut self, context: &RefinementContext, origin: Option<(usize, &Proposal)>) {
        if let Some((operator_index, _)) = origin {
            self.samples_by_operator[operator_index].push(context.sample_count() - 1);
        }
        for index in 0..=SURROGATE_SEARCH_INDEX {
            let own_proposal =
                origin.and_then(|(origin_index, proposal)| (origin_index == index).then_some(proposal));
            self.get_operator_mut(index).observe_sample(context, own_proposal);
        }
    }

    pub fn reset_episode(&mut self) {
        for index in 0..=SURROGATE_SEARCH_INDEX {
            self.get_operator_mut(index).reset_episode();
        }
    }

    pub fn forecast_points(
        &mut self,
        context: &RefinementContext,
        points: &[Vec<f64>],
        rng: &mut Rng,
    ) -> Option<Vec<Forecast>> {
        self.surrogate_search.forecast_points(context, points, rng)
    }

    fn get_operator_mut(&mut self, operator_index: usize) -> &mut dyn ProposalOperator {
        match self.operators.get_mut(operator_index) {
            Some(configured) => &mut *configured.operator,
            None => &mut self.surrogate_search,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OPERATOR_SAMPLES: [usize; 5] = [0, 1, 2, 3, 4];
    const BASELINE_SAMPLES: [usize; 5] = [5, 6, 7, 8, 9];

    #[test]
    fn tail_probability_matches_closed_form() {
        // The threshold is 4, and the mean excess of the two values below it is 2.
        let probability =
            BanditOptions::default().estimate_tail_probability(&OPERATOR_SAMPLES, &[9.0, 3.0, 4.0, 1.0, 7.0]);
        assert!((probability.unwrap() - 16.0 / 81.0).abs() < 1e-9);
    }

    #[test]
    fn adaptive_share_is_prior_without_enough_results() {
        let robustness = [1.0, 2.0, 3.0, 4.0, 5.0, 50.0, 51.0, 52.0, 53.0, 54.0];
        let share = BanditOptions::default().adjust_share(
            0.25,
            &OPERATOR_SAMPLES[..4],
            &BASELINE_SAMPLES,
            &robustness,
        );
        assert_eq!(share, 0.25);
    }

    #[test]
    fn adaptive_share_favors_lower_tail_up_to_limit() {
        let options = BanditOptions::default();
        let robustness = [1.0, 2.0, 3.0, 4.0, 5.0, 50.0, 51.0, 52.0, 53.0, 54.0];
        let better_share = options.adjust_share(0.5, &OPERATOR_SAMPLES, &BASELINE_SAMPLES, &robustness);
        let worse_share = options.adjust_share(0.5, &BASELINE_SAMPLES, &OPERATOR_SAMPLES, &robustness);
        assert!((better_share - 1.0 / 1.12).abs() < 1e-9);
        assert!((worse_share - 0.12 / 1.12).abs() < 1e-9);
    }
}
