//! A model's random values.
//!
//! Each is a monotone function of one standard normal variate, so importance sampling can shift any of them.

use std::f64::consts::FRAC_1_SQRT_2;

use falsum_stl::expr::Expr;

/// An exponential delay at rate 0: longer than any horizon, but finite.
const MAX_DELAY: f64 = 1e300;

/// A family of distributions that a model can draw from.
#[derive(Clone, Copy, Debug)]
pub enum DistributionFamily {
    /// `normal(mean, deviation)`
    Normal,
    /// `uniform(low, high)`
    Uniform,
    /// `exponential(rate)`
    Exponential,
    /// `bernoulli(probability)`
    Bernoulli,
}

/// An argument outside the domain of its distribution.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum DistributionError {
    /// The standard deviation of `normal`.
    #[error("the standard deviation of `normal` must not be negative, got {0}")]
    NegativeDeviation(f64),
    /// The bounds of `uniform`.
    #[error("the lower bound of `uniform` must come first, got {0} and {1}")]
    ReversedBounds(f64, f64),
    /// The rate of `exponential`.
    #[error("the rate of `exponential` must not be negative, got {0}")]
    NegativeRate(f64),
    /// The probability of `bernoulli`.
    #[error("the probability of `bernoulli` must be in [0, 1], got {0}")]
    InvalidProbability(f64),
}

/// A random value that is stored in a temporary slot.
#[derive(Clone, Debug)]
pub struct RandomDraw {
    /// The slot that receives the value.
    pub slot: usize,
    /// The distribution that it is drawn from.
    pub family: DistributionFamily,
    /// The parameters of the distribution, in terms of slots.
    pub arguments: Vec<Expr>,
}

impl DistributionFamily {
    /// Every family, in the order of [`Self::FUNCTIONS`].
    pub const ALL: [Self; 4] = [Self::Normal, Self::Uniform, Self::Exponential, Self::Bernoulli];

    /// The name and arity of each family's function in a model file.
    pub const FUNCTIONS: &[(&str, usize)] =
        &[("normal", 2), ("uniform", 2), ("exponential", 1), ("bernoulli", 1)];

    /// The value at the same quantile as the standard normal `variate`.
    pub fn transform_variate(self, arguments: [f64; 2], variate: f64) -> Result<f64, DistributionError> {
        match (self, arguments) {
            (Self::Normal, [mean, deviation]) if deviation >= 0.0 => Ok(mean + deviation * variate),
            (Self::Normal, [_, deviation]) => Err(DistributionError::NegativeDeviation(deviation)),
            (Self::Uniform, [low, high]) if low <= high => {
                Ok((low + (high - low) * compute_upper_tail(-variate)).min(high))
            }
            (Self::Uniform, [low, high]) => Err(DistributionError::ReversedBounds(low, high)),
            (Self::Exponential, [rate, _]) if rate >= 0.0 => {
                Ok((compute_upper_tail(variate).ln() / rate).abs().min(MAX_DELAY))
            }
            (Self::Exponential, [rate, _]) => Err(DistributionError::NegativeRate(rate)),
            (Self::Bernoulli, [probability, _]) if (0.0..=1.0).contains(&probability) => {
                Ok(f64::from(probability == 1.0 || compute_upper_tail(variate) < probability))
            }
            (Self::Bernoulli, [probability, _]) => Err(DistributionError::InvalidProbability(probability)),
        }
    }
}

impl RandomDraw {
    /// The values of the arguments. The second is 0 for a distribution with one parameter.
    pub fn evaluate_arguments(&self, slots: &[f64]) -> [f64; 2] {
        [0, 1].map(|index| self.arguments.get(index).map_or(0.0, |argument| argument.evaluate_at(slots)))
    }
}

/// The probability that a standard normal variable exceeds `variate`.
fn compute_upper_tail(variate: f64) -> f64 {
    0.5 * libm::erfc(variate * FRAC_1_SQRT_2)
}
