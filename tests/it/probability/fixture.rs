//! Problems whose output is a random constant, and shorthands for `estimate`.

use std::path::Path;

use falsum::api::{self, Control, EstimateOptions};
use falsum::problem::Problem;
use falsum::report::estimate::{EstimateResult, ProbabilityEstimate};
use falsum::signal::{Stimulus, Trace};
use falsum::system::{Fault, Function, Noise, System};

/// A system whose only output `y` is constant in time.
struct ConstantSystem<F> {
    compute_output: F,
    noise: Noise,
}

impl<F: FnMut(&Stimulus, &mut Noise) -> Result<f64, Fault> + Send> System for ConstantSystem<F> {
    fn simulate(&mut self, stimulus: &Stimulus, seed: u64) -> Result<Trace, Fault> {
        self.noise.start(seed);
        let output = (self.compute_output)(stimulus, &mut self.noise)?;
        Ok(Trace::new(stimulus.time.clone(), [("y", vec![output; 2])])?)
    }

    fn noise(&mut self) -> Option<&mut Noise> {
        Some(&mut self.noise)
    }
}

/// A problem with the TOML `tables`, whose `y` is the result of `compute_output`.
pub fn create_problem(
    tables: &str,
    compute_output: impl FnMut(&Stimulus, &mut Noise) -> Result<f64, Fault> + Clone + Send + Sync + 'static,
) -> Problem {
    let text = format!("system = {{ horizon = 1, step = 1, outputs = ['y'], noisy = true }}\n{tables}");
    let function = Function::new("model", move |_, _| {
        Box::new(ConstantSystem { compute_output: compute_output.clone(), noise: Noise::default() })
    });
    Problem::parse("test", &text, Path::new(".")).unwrap().with_function(&function).unwrap()
}

/// A problem whose `y` is a standard normal variate.
pub fn create_normal_problem(requirement: &str) -> Problem {
    create_problem(&format!("requirements.r = '{requirement}'"), |_, noise| Ok(noise.normal()))
}

/// `options` is TOML, with semicolons between its lines.
pub fn parse_options(options: &str, seed: u64) -> EstimateOptions {
    EstimateOptions { seed, ..toml::from_str(&options.replace("; ", "\n")).unwrap() }
}

pub fn run_estimate(problem: &Problem, options: &str, seed: u64) -> EstimateResult {
    api::estimate(problem, &parse_options(options, seed), &Control::default()).unwrap()
}

pub fn estimate_first_requirement(problem: &Problem, options: &str, seed: u64) -> ProbabilityEstimate {
    run_estimate(problem, options, seed).requirements.remove(0)
}

pub fn interval_contains(estimate: &ProbabilityEstimate, probability: f64) -> bool {
    let [low, high] = estimate.violation_probability;
    (low..=high).contains(&probability)
}

pub fn compute_width(estimate: &ProbabilityEstimate) -> f64 {
    let [low, high] = estimate.violation_probability;
    high - low
}

pub fn compute_relative_error(estimate: &ProbabilityEstimate, expected: f64) -> f64 {
    (estimate.estimate.unwrap() / expected - 1.0).abs()
}
