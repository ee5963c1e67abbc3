//! Random sampling, the baseline of the ARCH-COMP falsification category.

use rand::RngExt;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::{Options, Rng, Round, Strategy, options};
use falsum_core::history::History;
use falsum_stl::error::Result;

#[derive(Serialize, Deserialize)]
struct RandomOptions {
    sampling: SamplingMethod,
    /// The number of samples in each Latin hypercube.
    #[serde(rename = "strata")]
    stratum_count: usize,
}

const DEFAULT_OPTIONS: RandomOptions = RandomOptions { sampling: SamplingMethod::Uniform, stratum_count: 20 };

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum SamplingMethod {
    Uniform,
    Latin,
    Corners,
}

struct RandomSearch {
    method: SamplingMethod,
    latin_hypercube: LatinHypercube,
}

pub(super) fn create_strategy(overrides: &Options, history: &History) -> Result<Box<dyn Strategy>> {
    let options = options::apply_overrides(DEFAULT_OPTIONS, overrides)?;
    options::check_range("strata", options.stratum_count, 1, 10_000)?;
    let latin_hypercube = LatinHypercube::new(history.task.space.dimension(), options.stratum_count);
    Ok(Box::new(RandomSearch { method: options.sampling, latin_hypercube }))
}

impl Strategy for RandomSearch {
    fn propose(&mut self, Round { history, rng, .. }: &mut Round) -> Vec<f64> {
        let dimension = history.task.space.dimension();
        match self.method {
            SamplingMethod::Uniform => sample_uniform(dimension, rng),
            SamplingMethod::Corners => (0..dimension).map(|_| f64::from(rng.random::<bool>())).collect(),
            SamplingMethod::Latin => self.latin_hypercube.sample_point(rng),
        }
    }
}

/// Returns a uniform random point of the unit cube.
pub(super) fn sample_uniform(dimension: usize, rng: &mut Rng) -> Vec<f64> {
    (0..dimension).map(|_| rng.random()).collect()
}

/// A sampler of the unit cube. Each `stratum_count` consecutive points form a Latin hypercube.
pub(super) struct LatinHypercube {
    stratum_count: usize,
    /// For each decision, the strata that the current hypercube has not used.
    unused_strata: Vec<Vec<usize>>,
}

impl LatinHypercube {
    pub fn new(dimension: usize, stratum_count: usize) -> Self {
        Self { stratum_count, unused_strata: vec![Vec::new(); dimension] }
    }

    pub fn sample_point(&mut self, rng: &mut Rng) -> Vec<f64> {
        let sample_decision = |unused_strata: &mut Vec<usize>| {
            if unused_strata.is_empty() {
                unused_strata.extend(0..self.stratum_count);
                unused_strata.shuffle(rng);
            }
            let stratum = unused_strata.pop().expect("`stratum_count` is positive");
            (stratum as f64 + rng.random::<f64>()) / self.stratum_count as f64
        };
        self.unused_strata.iter_mut().map(sample_decision).collect()
    }
}
