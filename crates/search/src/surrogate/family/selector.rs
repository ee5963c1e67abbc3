//! Chooses the surrogate family, and the model, of each round.

use std::ops::Range;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::custom::CustomFamily;
use super::registry::FAMILIES;
use super::{FitRequest, PoolHyperparameters, SharedSurrogate, SurrogateFamily};
use crate::OptionReader;
use crate::parallel::map_parallel;
use crate::surrogate::{Rng, SurrogateModel};
use falsum_core::history::History;
use falsum_stl::error::Result;

/// The value of the option `surrogate` that selects the pool of all families.
const POOL_NAME: &str = "mixed";

struct FamilySelectorOptions {
    /// `drift`: the probability that a round's models have a separate intercept for each step.
    time_varying_intercept_probability: f64,
    /// A named family's model is unstable if its free-run error on its training traces, in variances of the
    /// outputs, is not below this.
    max_free_run_error: f64,
    /// The number of candidate models that the pool fits in each round.
    candidate_count: usize,
    /// The decimal logarithm of a candidate's length scale is uniform from 0 to this.
    max_log_length_scale: f64,
    /// The decimal logarithm of a candidate's ridge penalty is uniform in this range.
    log_ridge_range: Range<f64>,
    /// A candidate's feature count is one of these.
    feature_counts: &'static [usize],
    /// With fewer samples, which cannot distinguish a nonlinearity from chance, the feature count is 0.
    min_sample_count_for_features: usize,
    /// A candidate's feature gain is log-uniform from this to 1.
    min_feature_gain: f64,
}

impl FamilySelectorOptions {
    fn read(reader: &mut OptionReader) -> Result<Self> {
        Ok(Self {
            time_varying_intercept_probability: reader.read_in_range("drift", 0.3, 0.0..=1.0)?,
            max_free_run_error: 1e4,
            candidate_count: (4.0 * reader.read_compute_scale()?.sqrt()).ceil() as usize,
            max_log_length_scale: 1.0,
            log_ridge_range: -4.5..-1.5,
            feature_counts: &[0, 12, 24, 48],
            min_sample_count_for_features: 5,
            min_feature_gain: 0.02,
        })
    }

    fn sample_hyperparameters(&self, sample_count: usize, rng: &mut Rng) -> PoolHyperparameters {
        let length_scale = 10f64.powf(self.max_log_length_scale * rng.random::<f64>());
        let ridge = 10f64.powf(rng.random_range(self.log_ridge_range.clone()));
        let feature_count = if sample_count < self.min_sample_count_for_features {
            0
        } else {
            *self.feature_counts.choose(rng).expect("`feature_counts` is not empty")
        };
        let feature_gain = self.min_feature_gain.powf(rng.random());
        PoolHyperparameters { length_scale, ridge, feature_count, feature_gain }
    }
}

/// Fits one model in each round, from a named family, a user's surrogate or a pool of families.
pub(crate) struct FamilySelector {
    options: FamilySelectorOptions,
    source: ModelSource,
}

enum ModelSource {
    Named(Box<dyn SurrogateFamily>),
    Custom(CustomFamily),
    Pool(Vec<PoolMember>),
}

struct PoolMember {
    family: Box<dyn SurrogateFamily>,
    weight: f64,
}

/// A model that the pool is about to fit.
struct PoolCandidate {
    member_index: usize,
    hyperparameters: PoolHyperparameters,
    rng: Rng,
}

/// Returns a model's error on validation samples.
type Validator<'a> = dyn Fn(&SurrogateModel) -> f32 + Sync + 'a;

impl FamilySelector {
    /// Reads the options of the selector and of every family. `custom_surrogate` overrides `surrogate`.
    pub fn new(reader: &mut OptionReader, custom_surrogate: Option<SharedSurrogate>) -> Result<Self> {
        let names: Vec<&str> = FAMILIES.iter().map(|entry| entry.name).chain([POOL_NAME]).collect();
        let selected_index = reader.read_choice("surrogate", POOL_NAME, &names)?;
        let mut members = Vec::new();
        for entry in FAMILIES {
            members.push(PoolMember { family: (entry.create)(reader)?, weight: entry.pool_weight });
        }
        let source = if let Some(surrogate) = custom_surrogate {
            ModelSource::Custom(CustomFamily::new(surrogate))
        } else if names[selected_index] == POOL_NAME {
            members.retain(|member| member.weight > 0.0);
            ModelSource::Pool(members)
        } else {
            ModelSource::Named(members.swap_remove(selected_index).family)
        };
        Ok(Self { options: FamilySelectorOptions::read(reader)?, source })
    }

    /// Passes the newest sample of `history` to every family in use.
    pub fn observe_sample(&mut self, history: &History) {
        match &mut self.source {
            ModelSource::Named(family) => family.observe_sample(history),
            ModelSource::Custom(family) => family.observe_sample(history),
            ModelSource::Pool(members) => {
                members.iter_mut().for_each(|member| member.family.observe_sample(history));
            }
        }
    }

    /// Fits this round's model. Returns `None` if the fit fails or the model is unstable.
    pub fn fit_model(
        &mut self,
        mut request: FitRequest,
        compute_validation_error: &Validator,
        rng: &mut Rng,
    ) -> Option<SurrogateModel> {
        let options = &self.options;
        if !matches!(self.source, ModelSource::Custom(_)) {
            request.has_time_varying_intercept = rng.random_bool(options.time_varying_intercept_probability);
        }
        match &mut self.source {
            ModelSource::Custom(family) => family.fit_model(&request, rng),
            ModelSource::Named(family) => {
                family.prepare_round(&request, rng);
                let model = family.fit_model(&request, rng)?;
                let is_stable = model.dynamics.as_deref().is_none_or(|dynamics| {
                    request.training.compute_free_run_error(dynamics) < options.max_free_run_error
                });
                is_stable.then_some(model)
            }
            ModelSource::Pool(members) => fit_pool(members, options, request, compute_validation_error, rng),
        }
    }
}

/// Fits candidate models with random families and hyperparameters, and returns the one with the lowest
/// validation error. The randomness makes the search explore.
fn fit_pool(
    members: &mut [PoolMember],
    options: &FamilySelectorOptions,
    request: FitRequest,
    compute_validation_error: &Validator,
    rng: &mut Rng,
) -> Option<SurrogateModel> {
    let weights: Vec<f64> = members
        .iter()
        .map(|member| if member.family.is_applicable(&request) { member.weight } else { 0.0 })
        .collect();
    let mut candidates = Vec::new();
    for _ in 0..options.candidate_count {
        let mut rng = Rng::seed_from_u64(rng.random());
        let hyperparameters = options.sample_hyperparameters(request.history.samples.len(), &mut rng);
        let member_index = sample_weighted_index(&weights, &mut rng)?;
        candidates.push(PoolCandidate { member_index, hyperparameters, rng });
    }
    for (member_index, member) in members.iter_mut().enumerate() {
        if candidates.iter().any(|candidate| candidate.member_index == member_index) {
            member.family.prepare_round(&request, rng);
        }
    }
    let scored_models = map_parallel(candidates.len(), |index| {
        let candidate = &candidates[index];
        let request = FitRequest { pool_hyperparameters: Some(candidate.hyperparameters), ..request };
        let model = members[candidate.member_index].family.fit_model(&request, &mut candidate.rng.clone())?;
        Some((compute_validation_error(&model), model))
    });
    scored_models.into_iter().flatten().min_by(|lhs, rhs| lhs.0.total_cmp(&rhs.0)).map(|(_, model)| model)
}

/// Draws an index with probability proportional to its weight, by one Bernoulli trial for each index. Returns
/// `None` if all `weights` are 0.
fn sample_weighted_index(weights: &[f64], rng: &mut Rng) -> Option<usize> {
    (0..weights.len()).find(|&index| {
        weights[index] > 0.0 && rng.random_bool(weights[index] / weights[index..].iter().sum::<f64>())
    })
}

#[cfg(test)]
mod tests;
