//! A strategy's results other than counterexamples.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// The results of a strategy other than counterexamples.
#[derive(Clone, Debug, Default)]
pub struct ByProducts {
    /// One estimate for each requirement, or none if the strategy does not estimate volumes.
    pub volumes: Vec<ViolatingVolume>,
    /// The name and contents of each file to write to the run directory.
    pub files: Vec<(&'static str, String)>,
}

/// An estimate of the fraction of uniform random inputs that violate a requirement.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ViolatingVolume {
    /// The point estimate.
    pub estimate: f64,
    /// The lower confidence bound.
    pub low: f64,
    /// The upper confidence bound.
    pub high: f64,
    /// The confidence level of the bounds, if the strategy's model of robustness is correct.
    pub confidence: f64,
    /// The boxes that partition the search space.
    #[serde(rename = "parts")]
    pub subregions: Vec<Subregion>,
}

/// One box of a partition of the search space.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subregion {
    /// Its classification.
    pub class: SubregionClass,
    /// One digit for each bisection that led to it: 0 for the lower half, 1 for the upper half.
    pub path: String,
    /// The bounds of each bisected variable in physical units, in the order of their first bisection.
    pub ranges: IndexMap<String, [f64; 2]>,
    /// The number of samples in it.
    #[serde(rename = "samples")]
    pub sample_count: usize,
    /// The estimated fraction of it that violates the requirement.
    #[serde(rename = "violating")]
    pub violating_fraction: f64,
}

/// The classification of a subregion, at the confidence level of its estimate.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SubregionClass {
    /// No input in it violates the requirement.
    Safe,
    /// Every input in it violates the requirement.
    Violating,
    /// Neither has been established.
    Open,
}

impl Subregion {
    /// Returns its volume as a fraction of the search space.
    pub fn compute_volume(&self) -> f64 {
        0.5f64.powi(self.path.len() as i32)
    }
}

impl ViolatingVolume {
    /// Returns the fraction of the search space that lies in subregions of this `class`.
    pub fn compute_class_volume(&self, class: SubregionClass) -> f64 {
        let subregions = self.subregions.iter().filter(|subregion| subregion.class == class);
        // An empty `sum` is -0, which would be printed with its sign.
        subregions.fold(0.0, |total, subregion| total + subregion.compute_volume())
    }
}
