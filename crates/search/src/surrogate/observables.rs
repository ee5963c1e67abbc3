//! The functions `g` that lift outputs `y` to a Koopman state `z = (y, g(y))`.

use std::f32::consts::TAU;

use rand::RngExt;
use rand_distr::StandardNormal;
use serde::Deserialize;

use super::{Rng, SignalBatch};
use falsum_stl::expr::{F32x16, Numeric};

/// The kind of observables: the option `observables`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lifting {
    /// The state is the outputs alone.
    None,
    /// Random Fourier features.
    Fourier,
    /// Monomials of degrees 2 and 3.
    Polynomial,
    /// Earlier outputs.
    Delay,
}

/// A set of observables.
#[derive(Clone, Debug)]
pub enum Observables {
    /// The empty set.
    None,
    /// Random Fourier features.
    Fourier(Vec<FourierFeature>),
    /// For each monomial, the indices of the outputs that it multiplies.
    Polynomial(Vec<Vec<usize>>),
    /// The outputs at this many earlier steps.
    Delay(usize),
}

/// The observable `cos(frequencies . y + phase)`.
#[derive(Clone, Debug)]
pub struct FourierFeature {
    frequencies: Vec<f32>,
    phase: f32,
}

impl FourierFeature {
    fn compute_angle(&self, outputs: &[F32x16]) -> F32x16 {
        compute_dot_product(&self.frequencies, outputs) + self.phase
    }
}

impl Observables {
    /// Creates at most `max_count` observables. Fourier features vary over about `length_scale` standard
    /// deviations of the outputs.
    pub fn new(
        lifting: Lifting,
        max_count: usize,
        output_count: usize,
        length_scale: f64,
        rng: &mut Rng,
    ) -> Self {
        match lifting {
            Lifting::None => Self::None,
            Lifting::Delay => Self::Delay(max_count / output_count.max(1)),
            Lifting::Fourier => {
                let scale = (1.0 / (length_scale * (output_count as f64).sqrt())) as f32;
                let features = (0..max_count).map(|_| FourierFeature {
                    frequencies: (0..output_count)
                        .map(|_| scale * rng.sample::<f32, _>(StandardNormal))
                        .collect(),
                    phase: rng.random_range(0.0..TAU),
                });
                Self::Fourier(features.collect())
            }
            Lifting::Polynomial => {
                let pairs = (0..output_count).flat_map(|i| (0..=i).map(move |j| (i, j)));
                let quadratic = pairs.clone().map(|(i, j)| vec![i, j]);
                let cubic = pairs.flat_map(|(i, j)| (0..=j).map(move |k| vec![i, j, k]));
                Self::Polynomial(quadratic.chain(cubic).take(max_count).collect())
            }
        }
    }

    /// Returns the lifted state at `step`. Before step 0, every output has its initial value.
    pub fn lift_outputs(&self, batch: &SignalBatch, step: usize) -> Vec<F32x16> {
        let outputs = batch.outputs(step);
        let mut state = outputs.to_vec();
        match self {
            Self::None => {}
            Self::Fourier(features) => {
                state.extend(
                    features.iter().map(|feature| feature.compute_angle(outputs).map_lanes(f32::cos)),
                );
            }
            Self::Polynomial(monomials) => {
                state.extend(monomials.iter().map(|monomial| evaluate_monomial(monomial, outputs)));
            }
            Self::Delay(delay_count) => {
                for lag in 1..=*delay_count {
                    state.extend_from_slice(batch.outputs(step.saturating_sub(lag)));
                }
            }
        }
        state
    }

    /// Returns the derivative of the initial state along `direction`, at the initial outputs `center`.
    pub fn compute_derivative(&self, center: &[F32x16], direction: &[F32x16]) -> Vec<F32x16> {
        let mut derivative = direction.to_vec();
        match self {
            Self::None => {}
            Self::Fourier(features) => derivative.extend(features.iter().map(|feature| {
                -feature.compute_angle(center).map_lanes(f32::sin)
                    * compute_dot_product(&feature.frequencies, direction)
            })),
            Self::Polynomial(monomials) => derivative
                .extend(monomials.iter().map(|monomial| differentiate_monomial(monomial, center, direction))),
            Self::Delay(delay_count) => derivative.extend(direction.repeat(*delay_count)),
        }
        derivative
    }

    /// Returns a bound on the error of that linearisation, for initial outputs within `radii` of `center`.
    pub fn bound_linearization_error(&self, center: &[F32x16], radii: &[F32x16]) -> Vec<F32x16> {
        let mut bounds = vec![F32x16::ZERO; center.len()];
        match self {
            Self::None => {}
            Self::Fourier(features) => bounds.extend(features.iter().map(|feature| {
                let magnitudes: Vec<f32> =
                    feature.frequencies.iter().map(|frequency| frequency.abs()).collect();
                let max_angle_change = compute_dot_product(&magnitudes, radii);
                (max_angle_change * max_angle_change * 0.5).min(max_angle_change + 2.0)
            })),
            Self::Polynomial(monomials) => {
                let magnitudes: Vec<F32x16> = center.iter().map(|value| value.abs()).collect();
                let max_magnitudes: Vec<F32x16> =
                    magnitudes.iter().zip(radii).map(|(&magnitude, &radius)| magnitude + radius).collect();
                bounds.extend(monomials.iter().map(|monomial| {
                    let change = evaluate_monomial(monomial, &max_magnitudes)
                        - evaluate_monomial(monomial, &magnitudes);
                    (change - differentiate_monomial(monomial, &magnitudes, radii)).abs()
                }));
            }
            Self::Delay(delay_count) => bounds.resize(center.len() * (1 + delay_count), F32x16::ZERO),
        }
        bounds
    }
}

fn compute_dot_product(weights: &[f32], vector: &[F32x16]) -> F32x16 {
    weights.iter().zip(vector).fold(F32x16::ZERO, |sum, (&weight, &value)| sum + value * weight)
}

fn evaluate_monomial(monomial: &[usize], outputs: &[F32x16]) -> F32x16 {
    monomial.iter().fold(F32x16::from_scalar(1.0), |product, &output| product * outputs[output])
}

/// Returns the derivative of `monomial` at `center` along `direction`, by the product rule.
fn differentiate_monomial(monomial: &[usize], center: &[F32x16], direction: &[F32x16]) -> F32x16 {
    let mut sum = F32x16::ZERO;
    for differentiated_index in 0..monomial.len() {
        let mut product = F32x16::from_scalar(1.0);
        for (index, &output) in monomial.iter().enumerate() {
            product =
                product * if index == differentiated_index { direction[output] } else { center[output] };
        }
        sum += product;
    }
    sum
}
