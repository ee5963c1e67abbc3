//! The seed and the input of each simulation, as a function of its index.

use std::borrow::Cow;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::measurement::ViolatingInput;
use crate::engine::SampleInput;
use crate::error::{Error, Result};
use crate::signal::{Space, Stimulus};
use crate::strategy::create_round_rng;

/// Searches use the first so many simulator seeds, and measurements the next so many.
const SEED_RANGE_SIZE: u64 = 1 << 30;

/// The randomness of one round of simulations.
#[derive(Clone, Copy, Debug)]
pub(super) struct SeedStream {
    key: u64,
    min_seed: u64,
}

impl SeedStream {
    pub fn for_search(seed: u64, round_index: usize) -> Self {
        Self { key: create_round_rng(seed, 2 * round_index as u64).random(), min_seed: 0 }
    }

    pub fn for_measurement(seed: u64, round_index: usize) -> Self {
        Self { key: create_round_rng(seed, 2 * round_index as u64 + 1).random(), min_seed: SEED_RANGE_SIZE }
    }

    /// The simulator's seed for the simulation at `index`, and a generator for its input.
    pub fn derive_randomness(self, index: usize) -> (u64, Xoshiro256PlusPlus) {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.key.wrapping_add(index as u64));
        (self.min_seed + rng.random_range(0..SEED_RANGE_SIZE), rng)
    }
}

#[derive(Clone, Debug)]
pub(crate) enum InputDistribution {
    Fixed(Stimulus),
    /// Uniform on the feasible set.
    Uniform,
}

impl InputDistribution {
    pub(super) fn sample_input(
        &self,
        space: &Space,
        seed: u64,
        rng: &mut Xoshiro256PlusPlus,
    ) -> Result<SeededInput<'_>> {
        if let Self::Fixed(stimulus) = self {
            return Ok(SeededInput { seed, stimulus: Cow::Borrowed(stimulus), decisions: None });
        }
        let decisions = space.sample_feasible_point(rng).ok_or_else(|| {
            Error::Argument(
                "too few inputs meet the rates and constraints to sample them uniformly; fix the input, or search \
                 the choices for the highest or lowest probability"
                    .into(),
            )
        })?;
        Ok(SeededInput::from_decisions(space, seed, decisions))
    }
}

/// The simulator's seed and the input of one simulation.
pub(super) struct SeededInput<'a> {
    pub seed: u64,
    pub stimulus: Cow<'a, Stimulus>,
    /// `None` if the input is fixed.
    decisions: Option<Vec<f64>>,
}

impl<'a> SeededInput<'a> {
    pub fn from_decisions(space: &Space, seed: u64, decisions: Vec<f64>) -> Self {
        Self { seed, stimulus: Cow::Owned(space.create_stimulus(&decisions)), decisions: Some(decisions) }
    }

    /// A simulation with unshifted noise, which may stop once its verdicts are known.
    pub fn into_verdict_request(self) -> SampleInput<'a> {
        SampleInput { stimulus: self.stimulus, seed: self.seed, noise_means: &[], may_stop: true }
    }
}

impl From<SeededInput<'_>> for ViolatingInput {
    fn from(input: SeededInput) -> Self {
        Self { seed: input.seed, stimulus: input.stimulus.into_owned(), decisions: input.decisions }
    }
}
