//! Boxes in the unit cube of decision variables.

use falsum_core::signal::Range;

/// An axis-aligned box of decision vectors.
#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    /// The lower bound of each variable.
    pub low: Vec<f64>,
    /// The upper bound of each variable.
    pub high: Vec<f64>,
}

impl Region {
    /// Creates the unit cube.
    pub fn unit_cube(dimension: usize) -> Self {
        Self { low: vec![0.0; dimension], high: vec![1.0; dimension] }
    }

    /// Creates the part of the unit cube within `radius` of `center` in every variable.
    pub fn from_center(center: &[f64], radius: f64) -> Self {
        let shift_center =
            |offset: f64| center.iter().map(|value| (value + offset).clamp(0.0, 1.0)).collect();
        Self { low: shift_center(-radius), high: shift_center(radius) }
    }

    /// The number of variables.
    pub fn dimension(&self) -> usize {
        self.low.len()
    }

    /// Returns the point of this box that is nearest to `point`.
    pub fn clamp_point(&self, point: &[f64]) -> Vec<f64> {
        let bounds = self.low.iter().zip(&self.high);
        point.iter().zip(bounds).map(|(value, (&low, &high))| value.clamp(low, high)).collect()
    }

    /// Returns the projection of `other` onto this box: their intersection, if they have one.
    pub fn clamp_region(&self, other: &Self) -> Self {
        Self { low: self.clamp_point(&other.low), high: self.clamp_point(&other.high) }
    }

    /// Maps a point of the unit cube into this box.
    pub fn denormalize_point(&self, normalized_point: impl IntoIterator<Item = f64>) -> Vec<f64> {
        let bounds = self.low.iter().zip(&self.high);
        bounds
            .zip(normalized_point)
            .map(|((&low, &high), fraction)| Range { low, high }.denormalize(fraction))
            .collect()
    }
}
