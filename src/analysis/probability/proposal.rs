//! The proposal distribution of importance sampling: the normal variates behind the decisions and the noise.

use rand::RngExt;
use rand_distr::StandardNormal;
use statrs::distribution::{ContinuousCDF, Normal};

use super::mixture::NormalMixture;
use super::sampling::{InputDistribution, SeedStream, SeededInput};
use crate::engine::{SampleEvaluation, SampleInput};
use crate::error::Result;
use crate::signal::Space;
use crate::system::Noise;

/// The maximum number of normal variates in one simulation.
pub(super) const MAX_VARIATES: usize = 1_000;

pub(super) struct ProposalDistribution<'a> {
    pub space: &'a Space,
    pub inputs: &'a InputDistribution,
    /// The number of leading variates that determine decisions: the dimension of `space`, or 0.
    pub decision_count: usize,
    pub mixture: NormalMixture,
    pub stream: SeedStream,
}

pub(super) struct ProposalSample<'a> {
    pub input: SeededInput<'a>,
    /// The means of the system's first noise variates.
    pub noise_means: &'a [f64],
    decision_variates: Vec<f64>,
}

impl<'a> ProposalSample<'a> {
    /// A simulation that runs to the horizon, as its robustness is needed.
    pub fn into_request(self) -> SampleInput<'a> {
        SampleInput {
            stimulus: self.input.stimulus,
            seed: self.input.seed,
            noise_means: self.noise_means,
            may_stop: false,
        }
    }
}

impl ProposalDistribution<'_> {
    /// The simulation at `index` of the current `stream`.
    pub fn generate_sample(&self, index: usize) -> Result<ProposalSample<'_>> {
        let (seed, mut rng) = self.stream.derive_randomness(index);
        let means = self.mixture.sample_means(&mut rng);
        let decision_variates: Vec<f64> = (0..self.decision_count)
            .map(|variate_index| {
                rng.sample::<f64, _>(StandardNormal) + means.get(variate_index).unwrap_or(&0.0)
            })
            .collect();
        let input = if decision_variates.is_empty() {
            self.inputs.sample_input(self.space, seed, &mut rng)?
        } else {
            let mut decisions: Vec<f64> =
                decision_variates.iter().map(|&variate| Normal::standard().cdf(variate)).collect();
            self.space.project_to_feasible(&mut decisions);
            SeededInput::from_decisions(self.space, seed, decisions)
        };
        let noise_means = means.get(self.decision_count..).unwrap_or(&[]);
        Ok(ProposalSample { input, noise_means, decision_variates })
    }

    /// All variates of the simulation at `index`, generated again from its seed.
    pub fn regenerate_variates(&self, index: usize, evaluation: &SampleEvaluation) -> Result<Vec<f64>> {
        let sample = self.generate_sample(index)?;
        let mut noise = Noise::default();
        noise.set_means(sample.noise_means);
        noise.start(sample.input.seed);
        let mut variates = sample.decision_variates;
        variates.extend((0..evaluation.variate_count).take(MAX_VARIATES).map(|_| noise.normal()));
        Ok(variates)
    }

    /// The likelihood ratio of the simulation at `index`.
    pub fn compute_weight(&self, index: usize, evaluation: &SampleEvaluation) -> Result<f64> {
        Ok((-self.mixture.compute_log_ratio(&self.regenerate_variates(index, evaluation)?)).exp())
    }
}
