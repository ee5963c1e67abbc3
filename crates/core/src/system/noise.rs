//! A system's randomness, as one stream of standard normal variates.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

/// A stream of normal variates whose means can be shifted.
///
/// If a system draws only from this, and exposes it in `System::noise`, its rare events can be estimated by
/// importance sampling.
#[derive(Clone, Debug)]
pub struct Noise {
    rng: Xoshiro256PlusPlus,
    /// The means of the first variates. The others have mean 0.
    means: Vec<f64>,
    variate_count: usize,
}

impl Default for Noise {
    fn default() -> Self {
        Self { rng: Xoshiro256PlusPlus::seed_from_u64(0), means: Vec::new(), variate_count: 0 }
    }
}

impl Noise {
    /// Restarts the stream for a simulation with this `seed`.
    pub fn start(&mut self, seed: u64) {
        self.rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        self.variate_count = 0;
    }

    /// The next variate, which has variance 1.
    #[inline]
    pub fn normal(&mut self) -> f64 {
        let mean = self.means.get(self.variate_count).unwrap_or(&0.0);
        self.variate_count += 1;
        self.rng.sample::<f64, _>(StandardNormal) + mean
    }

    /// Gives the first variates of every later stream these `means`.
    pub fn set_means(&mut self, means: &[f64]) {
        means.clone_into(&mut self.means);
    }

    /// The number of variates drawn since the stream started.
    pub fn variate_count(&self) -> usize {
        self.variate_count
    }
}
