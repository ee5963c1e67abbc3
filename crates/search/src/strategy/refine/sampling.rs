//! Random inputs that excite a system more than uniform ones do.

use rand::RngExt;

use crate::OptionReader;
use crate::strategy::random::sample_uniform;
use crate::surrogate::Rng;
use falsum_core::signal::Space;
use falsum_stl::error::Result;

/// An input of a probe with several pieces is a square wave with probability one over this.
const SQUARE_WAVE_ODDS: u32 = 4;

/// Draws the input that starts an episode, or replaces a proposal that failed.
pub(super) struct InitialSampler {
    /// `probes`: whether it favours extreme inputs. Otherwise all are uniform.
    uses_probes: bool,
}

impl InitialSampler {
    pub fn new(reader: &mut OptionReader) -> Result<Self> {
        Ok(Self { uses_probes: reader.read("probes", true)? })
    }

    /// Returns a point of the unit cube. `is_first` says whether it is the first of the run.
    pub fn sample_point(&self, space: &Space, is_first: bool, rng: &mut Rng) -> Vec<f64> {
        if self.uses_probes && is_first {
            sample_boundary_biased(space.dimension(), rng)
        } else if self.uses_probes && rng.random() {
            sample_probe(space, rng)
        } else {
            sample_uniform(space.dimension(), rng)
        }
    }
}

/// Draws independent variables, each of which is uniform or, with probability one half, on a bound.
fn sample_boundary_biased(dimension: usize, rng: &mut Rng) -> Vec<f64> {
    (0..dimension).map(|_| rng.random_range(-0.5..1.5f64).clamp(0.0, 1.0)).collect()
}

/// Draws piecewise constant inputs with few levels, which are often on a bound and sometimes alternate.
pub(super) fn sample_probe(space: &Space, rng: &mut Rng) -> Vec<f64> {
    let mut point = vec![0.0; space.dimension()];
    let bound_probability = if rng.random() { 1.0 } else { rng.random() };
    for block in space.iter_decision_blocks() {
        let values = &mut point[block];
        let piece_count = ((values.len() + 1) as f64).powf(rng.random()).floor();
        let mut level = sample_level(bound_probability, rng);
        if piece_count > 1.0 && rng.random_ratio(1, SQUARE_WAVE_ODDS) {
            let piece_length = values.len() as f64 / piece_count;
            let phase = rng.random::<f64>();
            for (index, value) in values.iter_mut().enumerate() {
                *value = if (index as f64 / piece_length + phase) % 2.0 < 1.0 { level } else { 1.0 - level };
            }
        } else {
            let change_probability = ((piece_count - 1.0) / (values.len().max(2) - 1) as f64).min(1.0);
            for value in values {
                *value = level;
                if rng.random_bool(change_probability) {
                    level = sample_level(bound_probability, rng);
                }
            }
        }
    }
    point
}

fn sample_level(bound_probability: f64, rng: &mut Rng) -> f64 {
    if rng.random_bool(bound_probability) { f64::from(rng.random::<bool>()) } else { rng.random() }
}
