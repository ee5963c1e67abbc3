//! The shape of one input signal: values at a few knots, interpolated over time.
//!
//! `pchip` is the monotone cubic of Fritsch and Butland, "A method for constructing local monotone
//! piecewise cubic interpolants", SIAM J. Sci. Stat. Comput. 5(2), 1984, with three-point end derivatives.

use falsum_stl::signal::Range;
use serde::{Deserialize, Serialize};

/// A time within this relative distance of a segment boundary lies on it.
const BOUNDARY_TOLERANCE: f64 = 1e-12;

/// How an input varies within a segment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Interpolation {
    /// It has one value in each segment.
    #[default]
    Constant,
    /// It is linear between the boundaries.
    Linear,
    /// It is a monotone cubic between the boundaries.
    Pchip,
}

/// An input signal, parametrised by one decision for each knot.
#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    /// The feasible values.
    pub range: Range,
    /// The boundaries of the segments, increasing from 0. After the last one, the last value holds.
    pub boundaries: Vec<f64>,
    /// How it varies within a segment.
    pub interpolation: Interpolation,
}

impl Input {
    /// An input of `segment_count` equal segments that cover `span` seconds.
    pub fn from_segment_count(
        range: Range,
        segment_count: usize,
        span: f64,
        interpolation: Interpolation,
    ) -> Self {
        let boundaries =
            (0..=segment_count).map(|index| span * index as f64 / segment_count as f64).collect();
        Self { range, boundaries, interpolation }
    }

    /// An input with segments of `duration` seconds that cover `span` seconds. The last may be shorter.
    pub fn from_segment_duration(
        range: Range,
        duration: f64,
        span: f64,
        interpolation: Interpolation,
    ) -> Self {
        let segment_count = (span / duration * (1.0 - BOUNDARY_TOLERANCE)).ceil() as usize;
        let boundaries = (0..segment_count).map(|index| index as f64 * duration).chain([span]).collect();
        Self { range, boundaries, interpolation }
    }

    /// The time of each decision: the start of its segment if the input is piecewise constant, or else a boundary.
    pub fn knots(&self) -> &[f64] {
        match self.interpolation {
            Interpolation::Constant => &self.boundaries[..self.boundaries.len() - 1],
            Interpolation::Linear | Interpolation::Pchip => &self.boundaries,
        }
    }

    /// The index of the segment that contains `time`, and the fraction of that segment before `time`.
    pub fn locate_segment(&self, time: f64) -> (usize, f64) {
        let inner_boundaries = &self.boundaries[1..self.boundaries.len() - 1];
        let segment_index =
            inner_boundaries.partition_point(|&start| start <= time * (1.0 + BOUNDARY_TOLERANCE));
        let start = self.boundaries[segment_index];
        let end = self.boundaries[segment_index + 1];
        (segment_index, ((time - start) / (end - start)).clamp(0.0, 1.0))
    }

    /// The signal at the `timestamps`, given one decision in [0, 1] for each knot.
    pub fn sample_values(&self, decisions: &[f64], timestamps: &[f64]) -> Vec<f64> {
        let derivatives = match self.interpolation {
            Interpolation::Pchip => compute_pchip_derivatives(&self.boundaries, decisions),
            Interpolation::Constant | Interpolation::Linear => Vec::new(),
        };
        let normalized_values =
            timestamps.iter().map(|&time| self.interpolate(decisions, &derivatives, time));
        normalized_values.map(|normalized_value| self.range.denormalize(normalized_value)).collect()
    }

    /// The interpolant of the `decisions` at `time`. Only `pchip` reads the `derivatives`.
    fn interpolate(&self, decisions: &[f64], derivatives: &[f64], time: f64) -> f64 {
        let (index, fraction) = self.locate_segment(time);
        let remainder = 1.0 - fraction;
        match self.interpolation {
            Interpolation::Constant => decisions[index],
            Interpolation::Linear => decisions[index] * remainder + decisions[index + 1] * fraction,
            Interpolation::Pchip => {
                let duration = self.boundaries[index + 1] - self.boundaries[index];
                let weight = fraction * fraction * (3.0 - 2.0 * fraction);
                let derivative_term = fraction
                    * remainder
                    * (derivatives[index] * remainder - derivatives[index + 1] * fraction);
                decisions[index] * (1.0 - weight) + decisions[index + 1] * weight + duration * derivative_term
            }
        }
    }
}

/// The signal, at the increasing `timestamps`, that takes the `values` in turn and changes at the `switch_times`.
pub(super) fn sample_piecewise_constant(
    values: impl Iterator<Item = f64>,
    switch_times: impl Iterator<Item = f64>,
    timestamps: &[f64],
) -> Vec<f64> {
    let mut signal = Vec::with_capacity(timestamps.len());
    for (value, end) in values.zip(switch_times.chain([f64::INFINITY])) {
        let sample_count =
            timestamps[signal.len()..].partition_point(|time| time * (1.0 + BOUNDARY_TOLERANCE) < end);
        signal.resize(signal.len() + sample_count, value);
    }
    signal
}

/// The straight line between two consecutive knots.
#[derive(Clone, Copy)]
struct Secant {
    duration: f64,
    slope: f64,
}

/// The derivative at each of the `knots`.
fn compute_pchip_derivatives(knots: &[f64], values: &[f64]) -> Vec<f64> {
    let get_secant = |index: usize| {
        let duration = knots[index + 1] - knots[index];
        Secant { duration, slope: (values[index + 1] - values[index]) / duration }
    };
    let segment_count = knots.len() - 1;
    if segment_count == 1 {
        return vec![get_secant(0).slope; 2];
    }
    let first = compute_end_derivative(get_secant(0), get_secant(1));
    let inner =
        (1..segment_count).map(|index| compute_inner_derivative(get_secant(index - 1), get_secant(index)));
    let last = compute_end_derivative(get_secant(segment_count - 1), get_secant(segment_count - 2));
    [first].into_iter().chain(inner).chain([last]).collect()
}

/// The three-point estimate from the `outer` segment and its neighbour, limited to keep the cubic monotone.
fn compute_end_derivative(outer: Secant, neighbour: Secant) -> f64 {
    let weight = outer.duration / (outer.duration + neighbour.duration);
    let derivative = outer.slope + weight * (outer.slope - neighbour.slope);
    let limit = 3.0 * outer.slope;
    derivative.clamp(limit.min(0.0), limit.max(0.0))
}

/// The weighted harmonic mean of the two slopes, or 0 at an extremum.
fn compute_inner_derivative(left: Secant, right: Secant) -> f64 {
    if left.slope * right.slope <= 0.0 {
        return 0.0;
    }
    let left_weight = 2.0 * right.duration + left.duration;
    let right_weight = right.duration + 2.0 * left.duration;
    (left_weight + right_weight) / (left_weight / left.slope + right_weight / right.slope)
}
