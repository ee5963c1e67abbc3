//! Affine functions of numbered variables.

/// A sum that is below this fraction of its first operand is rounding error, and becomes 0.
const CANCELLATION_TOLERANCE: f64 = 1e-14;

/// A constant plus a weighted sum of variables.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Affine {
    /// The value where all variables are 0.
    pub constant: f64,
    /// The index and weight of each variable whose weight is not 0, sorted by index.
    pub weights: Vec<(usize, f64)>,
}

impl Affine {
    /// The function with the value `constant`.
    pub fn constant(constant: f64) -> Self {
        Self { constant, weights: Vec::new() }
    }

    /// The function that returns the variable `index`.
    pub fn variable(index: usize) -> Self {
        Self { constant: 0.0, weights: vec![(index, 1.0)] }
    }

    /// `self + factor * other`.
    pub fn add_scaled(mut self, factor: f64, other: &Self) -> Self {
        self.constant = add_with_cancellation(self.constant, factor * other.constant);
        for &(variable, weight) in &other.weights {
            match self.weights.binary_search_by_key(&variable, |&(variable, _)| variable) {
                Ok(position) => {
                    let (_, sum) = &mut self.weights[position];
                    *sum = add_with_cancellation(*sum, factor * weight);
                }
                Err(position) => self.weights.insert(position, (variable, factor * weight)),
            }
        }
        self.weights.retain(|&(_, weight)| weight != 0.0);
        self
    }

    /// The value for these values of the variables.
    pub fn evaluate_at(&self, variables: &[f64]) -> f64 {
        self.weights.iter().fold(self.constant, |sum, &(index, weight)| sum + weight * variables[index])
    }

    /// Applies `function` to the constant and to each weight. Returns `None` if a result is not finite.
    pub(super) fn map_coefficients(mut self, function: impl Fn(f64) -> f64) -> Option<Self> {
        self.constant = function(self.constant);
        for (_, weight) in &mut self.weights {
            *weight = function(*weight);
        }
        self.weights.retain(|&(_, weight)| weight != 0.0);
        let is_finite =
            self.constant.is_finite() && self.weights.iter().all(|(_, weight)| weight.is_finite());
        is_finite.then_some(self)
    }
}

fn add_with_cancellation(left: f64, right: f64) -> f64 {
    let sum = left + right;
    if sum.abs() < CANCELLATION_TOLERANCE * left.abs() { 0.0 } else { sum }
}
