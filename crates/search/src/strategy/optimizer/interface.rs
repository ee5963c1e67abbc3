//! The ask-and-tell interface of a black-box optimiser.

use crate::strategy::Rng;

/// A minimiser that is driven one point at a time. The result of an `ask` may be told late, out of order,
/// or never.
pub trait Optimizer: Send {
    /// The objective value. It is infinite for a failed simulation.
    type Value: Copy + Send;

    /// Returns the next point to evaluate, which need not be feasible.
    fn ask(&mut self, rng: &mut Rng) -> Vec<f64>;

    /// Reports a `point` that `ask` returned. `value` is that of its projection onto the feasible set.
    fn tell(&mut self, point: Vec<f64>, value: Self::Value, rng: &mut Rng);

    /// Reports a `point` that `ask` did not return.
    fn inject(&mut self, point: &[f64], value: Self::Value);
}

/// A point and its objective value.
pub struct ScoredPoint<V = f64> {
    pub point: Vec<f64>,
    pub value: V,
}
