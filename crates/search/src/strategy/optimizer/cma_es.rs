//! CMA-ES with restarts, as an ask-and-tell optimiser: Hansen, "The CMA evolution strategy: a tutorial",
//! arXiv:1604.00772. A generation consists of any λ results, whichever distribution they were sampled from.

use serde::{Deserialize, Serialize};

use super::distribution::SearchDistribution;
use super::interface::{Optimizer, ScoredPoint};
use crate::strategy::random::sample_uniform;
use crate::strategy::{Rng, options};
use falsum_stl::error::Result;

const MAX_POPULATION_SIZE: usize = 1000;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct CmaEsOptions {
    /// The number of samples in a generation until the first restart. 0 selects `4 + floor(3 ln(dimension))`.
    #[serde(rename = "population")]
    pub initial_population_size: usize,
    /// The factor by which each restart multiplies the population size.
    #[serde(rename = "growth")]
    pub population_growth_factor: usize,
    /// The standard deviation after each restart, as a fraction of each decision's range.
    #[serde(rename = "sigma")]
    pub initial_sigma: f64,
}

impl CmaEsOptions {
    pub const DEFAULT: Self =
        Self { initial_population_size: 0, population_growth_factor: 2, initial_sigma: 0.3 };

    pub fn check_ranges(&self) -> Result<()> {
        options::check_range("population", self.initial_population_size, 0, MAX_POPULATION_SIZE)?;
        options::check_range("growth", self.population_growth_factor, 1, 10)?;
        options::check_range("sigma", self.initial_sigma, 0.001, 0.5)
    }
}

/// Counters since the optimiser was created.
#[derive(Clone, Copy, Default)]
pub struct CmaEsProgress {
    pub generation_count: usize,
    pub restart_count: usize,
}

pub struct CmaEs {
    dimension: usize,
    options: CmaEsOptions,
    population_size: usize,
    /// The mean of the first distribution. Without it, and after a restart, the mean is uniform random.
    initial_mean: Option<Vec<f64>>,
    /// `None` until the first `ask`, and from a restart until the next `ask`.
    distribution: Option<SearchDistribution>,
    /// The results of the current generation.
    population: Vec<ScoredPoint>,
    /// An injected point that improved on `min_value`. It joins the next generation, or becomes the mean of
    /// the next distribution.
    injected_point: Option<ScoredPoint>,
    pub min_value: f64,
    pub progress: CmaEsProgress,
}

impl CmaEs {
    pub fn new(dimension: usize, options: CmaEsOptions, initial_mean: Option<Vec<f64>>) -> Self {
        let population_size = match options.initial_population_size {
            0 => 4 + (3.0 * (dimension as f64).ln()) as usize,
            size => size.max(2),
        };
        Self {
            dimension,
            options,
            population_size,
            initial_mean,
            distribution: None,
            population: Vec::new(),
            injected_point: None,
            min_value: f64::INFINITY,
            progress: CmaEsProgress::default(),
        }
    }

    fn schedule_restart(&mut self) {
        self.distribution = None;
        self.progress.restart_count += 1;
        self.population_size =
            (self.population_size * self.options.population_growth_factor).min(MAX_POPULATION_SIZE);
    }
}

impl Optimizer for CmaEs {
    type Value = f64;

    fn ask(&mut self, rng: &mut Rng) -> Vec<f64> {
        let distribution = self.distribution.get_or_insert_with(|| {
            let initial_mean = self.initial_mean.take();
            let injected_point = self.injected_point.take().map(|injected| injected.point);
            let mean = injected_point.or(initial_mean).unwrap_or_else(|| sample_uniform(self.dimension, rng));
            SearchDistribution::new(&mean, self.options.initial_sigma)
        });
        distribution.sample_point(rng)
    }

    fn tell(&mut self, point: Vec<f64>, value: f64, _: &mut Rng) {
        self.min_value = self.min_value.min(value);
        let Some(distribution) = &mut self.distribution else { return };
        self.population.push(ScoredPoint { point, value });
        if self.population.len() < self.population_size {
            return;
        }
        self.progress.generation_count += 1;
        let generation = self.population.drain(..).chain(self.injected_point.take()).collect();
        if distribution.advance_generation(generation).is_break() {
            self.schedule_restart();
        }
    }

    fn inject(&mut self, point: &[f64], value: f64) {
        if value < self.min_value {
            self.min_value = value;
            self.injected_point = Some(ScoredPoint { point: point.to_vec(), value });
        }
    }
}
